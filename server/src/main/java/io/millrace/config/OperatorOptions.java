package io.millrace.config;

import io.millrace.jwt.AccountClaims;
import io.millrace.jwt.Jwt;
import io.millrace.jwt.OperatorClaims;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Operator mode, in which JWTs describe the accounts and their users.
 *
 * @param issuers the keys that may issue accounts
 * @param strictIssuers those of them whose accounts must issue users with signing keys
 * @param preload by the account's key
 * @param pinned the only accounts whose users may connect; empty for all
 * @param sentinel the JWT of clients that bring none, or empty
 */
public record OperatorOptions(
        List<Jwt<OperatorClaims>> operators,
        Set<String> issuers,
        Set<String> strictIssuers,
        ResolverOptions resolver,
        Map<String, Jwt<AccountClaims>> preload,
        Set<String> pinned,
        String sentinel) {

    @Override
    public String toString() {
        return "OperatorOptions[issuers=" + issuers + ", resolver=" + resolver + "]";
    }
}
