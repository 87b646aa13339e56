package io.millrace.jwt;

import com.fasterxml.jackson.annotation.JsonCreator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an account's JWT says. Of its limits, -1 is none.
 *
 * @param revocations by a user's key, or {@code *} for all: the last second in which a revoked JWT was issued
 */
public record AccountClaims(
        List<Import> imports,
        List<Export> exports,
        @Nullable Limits limits,
        List<SigningKey> signingKeys,
        Map<String, Long> revocations,
        @Nullable UserClaims defaultPermissions,
        Map<String, List<Destination>> mappings,
        @Nullable Authorization authorization,
        @Nullable Trace trace,
        List<String> tags) {
    public static final Jwt.Type<AccountClaims> TYPE =
            new Jwt.Type<>("account", AccountClaims.class, List.of(KeyKind.OPERATOR, KeyKind.ACCOUNT));

    /**
     * Subjects of another account.
     *
     * @param token an activation
     * @param to from before {@code localSubject}: a stream's prefix, or the exporter's subject for a service
     */
    public record Import(
            String type,
            String account,
            String subject,
            String localSubject,
            String to,
            String token,
            boolean share,
            boolean allowTrace) {}

    /** {@code revocations} are of activations, by the importer's key. {@code responseThreshold} is in nanoseconds. */
    public record Export(
            String type,
            String subject,
            boolean tokenReq,
            Map<String, Long> revocations,
            String responseType,
            long responseThreshold,
            @Nullable Latency serviceLatency,
            int accountTokenPosition,
            boolean allowTrace) {}

    /** {@code sampling} is a percentage, or "headers". */
    public record Latency(String sampling, String results) {}

    /** Each of the {@code tieredLimits} has only the members that concern JetStream. */
    public record Limits(
            long conn,
            long leaf,
            long subs,
            long payload,
            long imports,
            long exports,
            boolean wildcards,
            boolean disallowBearer,
            long memStorage,
            long diskStorage,
            long streams,
            long consumer,
            long maxAckPending,
            long memMaxStreamBytes,
            long diskMaxStreamBytes,
            boolean maxBytesRequired,
            Map<String, Limits> tieredLimits) {
        /** What a JWT without limits allows. */
        public static final Limits NOTHING =
                new Limits(0, 0, 0, 0, 0, 0, false, false, 0, 0, 0, 0, 0, 0, 0, false, Map.of());
    }

    /** A key with a {@code kind} is scoped: its users get the template's terms. */
    public record SigningKey(
            String key, String kind, @Nullable UserClaims template) {
        @JsonCreator(mode = JsonCreator.Mode.PROPERTIES)
        public SigningKey {}

        @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
        public static SigningKey unscoped(String key) {
            return new SigningKey(key, "", null);
        }
    }

    /** {@code sampling} is a percentage; 0 is all. */
    public record Trace(String dest, int sampling) {}

    public record Destination(String subject, int weight, String cluster) {}

    /** With {@code authUsers}, all other users of the account are decided on by a callout. */
    public record Authorization(List<String> authUsers, List<String> allowedAccounts, String xkey) {}

    public Limits allowance() {
        return limits == null ? Limits.NOTHING : limits;
    }

    public static boolean revokes(Map<String, Long> revocations, Jwt<?> jwt) {
        long never = Long.MIN_VALUE;
        long until = Math.max(revocations.getOrDefault(jwt.subject(), never), revocations.getOrDefault("*", never));
        return until != never && until >= jwt.issuedAt();
    }
}
