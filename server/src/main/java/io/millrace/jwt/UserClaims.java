package io.millrace.jwt;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a user's JWT says. A scope's template and an account's default permissions have parts of the same form.
 *
 * @param src networks; one item may hold several, with commas between
 * @param issuerAccount empty if the account's identity key is the issuer
 */
public record UserClaims(
        @Nullable Subjects pub,
        @Nullable Subjects sub,
        @Nullable Responses resp,
        List<String> src,
        List<Hours> times,
        String timesLocation,
        @Nullable Long subs,
        @Nullable Long payload,
        boolean bearerToken,
        boolean proxyRequired,
        List<String> allowedConnectionTypes,
        String issuerAccount,
        List<String> tags) {
    public static final Jwt.Type<UserClaims> TYPE = new Jwt.Type<>("user", UserClaims.class, List.of(KeyKind.ACCOUNT));

    public static final UserClaims NONE = new UserClaims(
            null, null, null, List.of(), List.of(), "", null, null, false, false, List.of(), "", List.of());

    /** An empty {@code allow} allows all. */
    public record Subjects(List<String> allow, List<String> deny) {
        public static final Subjects ALL = new Subjects(List.of(), List.of());
    }

    /** {@code ttl} is in nanoseconds. Zero asks for the default. */
    public record Responses(int max, long ttl) {}

    /** Each is HH:MM:SS. */
    public record Hours(String start, String end) {}

    public Subjects publishing() {
        return pub == null ? Subjects.ALL : pub;
    }

    public Subjects subscribing() {
        return sub == null ? Subjects.ALL : sub;
    }

    public boolean givesPermissions() {
        return resp != null
                || !publishing().equals(Subjects.ALL)
                || !subscribing().equals(Subjects.ALL);
    }

    /** Whether it says anything that is a scope's to say. */
    public boolean givesTerms() {
        return givesPermissions()
                || !src.isEmpty()
                || !times.isEmpty()
                || (subs != null && subs != 0)
                || (payload != null && payload != 0)
                || bearerToken
                || proxyRequired
                || !allowedConnectionTypes.isEmpty();
    }
}
