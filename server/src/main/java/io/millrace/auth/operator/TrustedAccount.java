package io.millrace.auth.operator;

import io.millrace.config.OperatorOptions;
import io.millrace.jwt.AccountClaims;
import io.millrace.jwt.InvalidJwt;
import io.millrace.jwt.Jwt;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.UserClaims;
import io.millrace.subject.Subjects;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An account's JWT that a trusted operator has issued, and that is sound. It never changes. */
final class TrustedAccount {
    private static final Jwt.Type<Activation> ACTIVATION =
            new Jwt.Type<>("activation", Activation.class, List.of(KeyKind.ACCOUNT, KeyKind.OPERATOR));

    /** An exporter's leave for one account to import {@code subject}. */
    record Activation(String subject, String kind, String issuerAccount) {}

    private final Jwt<AccountClaims> jwt;
    private final boolean isStrict;
    private final Map<String, AccountClaims.SigningKey> signingKeys = new HashMap<>();
    private final Map<String, Jwt<Activation>> activations = new HashMap<>();
    private final Set<String> exporters;

    /** Too slow for a shard. Throws {@link InvalidJwt}. */
    TrustedAccount(Jwt<AccountClaims> jwt, OperatorOptions operator) {
        this.jwt = jwt;
        this.isStrict = operator.strictIssuers().contains(jwt.issuer());
        require(KeyKind.ACCOUNT.isKey(jwt.subject()), "its subject is not an account's key");
        require(operator.issuers().contains(jwt.issuer()), "its issuer is not a trusted operator's key");
        claims().signingKeys().forEach(key -> signingKeys.put(key.key(), key));
        checkExports();
        checkImports();
        AccountClaims.Authorization callout = callout();
        require(callout == null || callout.xkey().isEmpty() || KeyKind.CURVE.isKey(callout.xkey()), "invalid xkey");
        this.exporters =
                claims().imports().stream().map(AccountClaims.Import::account).collect(Collectors.toUnmodifiableSet());
    }

    private void checkExports() {
        AccountClaims.Limits limits = claims().allowance();
        require(limits.exports() < 0 || claims().exports().size() <= limits.exports(), "more exports than its limit");
        for (AccountClaims.Export export : claims().exports()) {
            require(isKind(export.type()) && Subjects.isValidFilter(export.subject()), "an export is invalid");
            require(
                    limits.exports() < 0 || limits.wildcards() || !Subjects.hasWildcard(export.subject()),
                    "its limits allow no wildcard exports");
        }
    }

    private void checkImports() {
        long most = claims().allowance().imports();
        require(most < 0 || claims().imports().size() <= most, "more imports than its limit");
        for (AccountClaims.Import wanted : claims().imports()) {
            require(
                    isKind(wanted.type())
                            && KeyKind.ACCOUNT.isKey(wanted.account())
                            && Subjects.isValidFilter(wanted.subject())
                            && (wanted.to().isEmpty() || Subjects.isValidFilter(wanted.to())),
                    "an import is invalid");
            if (!wanted.token().isEmpty()) {
                activations.put(wanted.token(), Jwt.read(wanted.token(), ACTIVATION));
            }
        }
    }

    private static boolean isKind(String type) {
        return type.equals("stream") || type.equals("service");
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new InvalidJwt(otherwise);
        }
    }

    Jwt<AccountClaims> jwt() {
        return jwt;
    }

    String key() {
        return jwt.subject();
    }

    AccountClaims claims() {
        return jwt.claims();
    }

    /** The accounts that it imports from. */
    Set<String> exporters() {
        return exporters;
    }

    boolean signsWith(String issuer) {
        return issuer.equals(key()) || signingKeys.containsKey(issuer);
    }

    boolean issuesUsersWith(String issuer) {
        return issuer.equals(key()) ? !isStrict : signingKeys.containsKey(issuer);
    }

    /** The terms of the users that the key issues, if it is scoped. */
    @Nullable
    UserClaims scopeOf(String issuer) {
        AccountClaims.SigningKey key = signingKeys.get(issuer);
        boolean isScoped = key != null && (!key.kind().isEmpty() || key.template() != null);
        return key != null && isScoped ? Objects.requireNonNullElse(key.template(), UserClaims.NONE) : null;
    }

    AccountClaims.@Nullable Authorization callout() {
        AccountClaims.Authorization given = claims().authorization();
        return given == null || given.authUsers().isEmpty() ? null : given;
    }

    /** Whether the import has a token that the exporter stands by now. */
    boolean isActivated(AccountClaims.Import wanted, String subject, TrustedAccount exporter, Instant now) {
        Jwt<Activation> token = activations.get(wanted.token());
        if (token == null || !Subjects.isValidFilter(token.claims().subject)) {
            return false;
        }
        Activation leave = token.claims();
        return token.isInForce(now)
                && token.subject().equals(key())
                && exporter.signsWith(token.issuer())
                && (leave.issuerAccount.isEmpty() || leave.issuerAccount.equals(exporter.key()))
                && leave.kind.equals(wanted.type())
                && Subjects.isSubset(subject, leave.subject)
                && exporter.claims().exports().stream()
                        .filter(export ->
                                export.type().equals(wanted.type()) && Subjects.overlaps(subject, export.subject()))
                        .noneMatch(export -> AccountClaims.revokes(export.revocations(), token));
    }

    /** The seconds at which one of its activations begins or ends. */
    Stream<Long> turningPoints() {
        return activations.values().stream().flatMap(token -> Stream.of(token.notBefore(), token.expires()));
    }
}
