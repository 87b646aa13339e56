package io.millrace.config;

import io.millrace.jwt.AccountClaims;
import io.millrace.jwt.Jwt;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An account as the config, or its JWT, describes it.
 *
 * @param jetStream null if the account may not use it
 * @param jwt what the rest was taken from, in operator mode
 */
public record AccountOptions(
        String name,
        Limits limits,
        @Nullable JetStreamLimits jetStream,
        List<Export> exports,
        List<Import> imports,
        List<Mapping> mappings,
        @Nullable MessageTrace messageTrace,
        @Nullable Jwt<AccountClaims> jwt) {
    /** The account of users that are given none. */
    public static final String GLOBAL = "$G";

    /** The system account's name, unless the config gives another. */
    public static final String SYSTEM = "$SYS";

    public static final int NO_LIMIT = -1;

    public AccountOptions(
            String name,
            Limits limits,
            @Nullable JetStreamLimits jetStream,
            List<Export> exports,
            List<Import> imports,
            List<Mapping> mappings) {
        this(name, limits, jetStream, exports, imports, mappings, null, null);
    }

    /** An account that shares nothing. */
    public AccountOptions(String name, Limits limits, @Nullable JetStreamLimits jetStream) {
        this(name, limits, jetStream, List.of(), List.of(), List.of());
    }

    public static AccountOptions plain(String name, @Nullable JetStreamLimits jetStream) {
        return new AccountOptions(name, Limits.NONE, jetStream);
    }

    /** What people call it: the name in its JWT, where {@code name} is a key. */
    public String nameTag() {
        return jwt == null || jwt.name().isEmpty() ? name : jwt.name();
    }

    public AccountOptions withJetStream(@Nullable JetStreamLimits next) {
        return new AccountOptions(name, limits, next, exports, imports, mappings, messageTrace, jwt);
    }

    public AccountOptions withImports(List<Import> next) {
        return new AccountOptions(name, limits, jetStream, exports, next, mappings, messageTrace, jwt);
    }

    public AccountOptions withMappings(List<Mapping> next) {
        return new AccountOptions(name, limits, jetStream, exports, imports, next, messageTrace, jwt);
    }

    /** The export that lets the account have that import: one of the very same subject, or else the first. */
    public @Nullable Export exportFor(String importer, Import wanted) {
        return exports.stream()
                .filter(export -> export.admits(importer, wanted))
                .min(Comparator.comparing(export -> !export.subject().equals(wanted.subject())))
                .orElse(null);
    }

    /** Where reports go for that share of the messages whose {@code traceparent} header says that they are sampled. */
    public record MessageTrace(String destination, int samplingPercent) {}

    /** {@code subscriptions} is for each connection. */
    public record Limits(long connections, long subscriptions, long payloadBytes, long leafNodes) {
        public static final Limits NONE = new Limits(NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT);

        /** Of two limits, either of which may be negative for none. */
        public static long stricter(long one, long other) {
            return one < 0 || other < 0 ? Math.max(one, other) : Math.min(one, other);
        }
    }

    /** Either one set of limits, under the empty name, or one for each number of replicas, under {@code R1} and so on. */
    public record JetStreamLimits(Map<String, Tier> tiers) {
        public static final JetStreamLimits NONE = of(Tier.UNLIMITED);

        public static JetStreamLimits of(Tier only) {
            return new JetStreamLimits(Map.of("", only));
        }
    }

    public record Tier(
            long memoryBytes,
            long fileBytes,
            long streams,
            long consumers,
            long ackPending,
            long memoryBytesPerStream,
            long fileBytesPerStream,
            boolean maxBytesRequired) {
        public static final Tier UNLIMITED =
                new Tier(NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT, false);
    }
}
