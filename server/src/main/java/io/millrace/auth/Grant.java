package io.millrace.auth;

import io.millrace.account.Account;
import io.millrace.config.AccountOptions;
import io.millrace.jwt.AccountClaims;
import io.millrace.jwt.Jwt;
import io.millrace.jwt.UserClaims;
import io.millrace.protocol.Violation;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a connection has been admitted as.
 *
 * @param user as monitoring shows it; never a secret
 * @param expiry when the connection is to be closed
 */
public record Grant(
        Account account,
        String user,
        Rulebook rules,
        @Nullable Instant expiry,
        Terms terms) {

    public Grant(Account account, String user, Rulebook rules, @Nullable Instant expiry) {
        this(account, user, rules, expiry, Terms.NONE);
    }

    /**
     * What a user's NKey or JWT adds. The limits hold besides the account's and the server's.
     *
     * @param key the public NKey that the connection was admitted by, or empty
     * @param issuer the key that signed the JWT, or empty
     * @param atExpiry what the connection is told then
     */
    public record Terms(
            String key,
            String issuer,
            String name,
            List<String> tags,
            long subscriptions,
            long payloadBytes,
            Violation atExpiry,
            @Nullable Voucher voucher) {
        public static final Terms NONE = ofKey("");

        static Terms ofKey(String key) {
            return new Terms(
                    key,
                    "",
                    "",
                    List.of(),
                    AccountOptions.NO_LIMIT,
                    AccountOptions.NO_LIMIT,
                    Violation.USER_EXPIRED,
                    null);
        }
    }

    /**
     * The JWT that a connection was admitted by, for deciding on it anew.
     *
     * @param isCalledOut a callout service made it
     * @param account the JWT of its account at the time, in operator mode
     */
    public record Voucher(
            Jwt<UserClaims> jwt,
            boolean isCalledOut,
            @Nullable Jwt<AccountClaims> account) {}
}
