package io.millrace.auth.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.account.Accounts;
import io.millrace.auth.Applicant;
import io.millrace.auth.Authenticator;
import io.millrace.auth.Callouts;
import io.millrace.auth.Grant;
import io.millrace.auth.Host;
import io.millrace.auth.JwtGrants;
import io.millrace.auth.Recent;
import io.millrace.auth.Refusal;
import io.millrace.auth.Signatures;
import io.millrace.auth.Templates;
import io.millrace.config.OperatorOptions;
import io.millrace.io.Sha256;
import io.millrace.jwt.AccountClaims;
import io.millrace.jwt.InvalidJwt;
import io.millrace.jwt.Jwt;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.UserClaims;
import io.millrace.protocol.Violation;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Admits the users whose JWTs lead back to a trusted operator. */
final class JwtUsers implements Authenticator {
    private static final int MOST_REMEMBERED = 8192;

    /** What outlasts a reload. */
    record Parts(
            Accounts accounts,
            TrustedAccounts trusted,
            Lookups lookups,
            Signatures signatures,
            Callouts callouts,
            Host host) {}

    private final OperatorOptions options;
    private final Duration timeout;
    private final Parts parts;
    private final JwtGrants grants = new JwtGrants();
    /** By digest, those that have been admitted. Only their signatures are taken as checked. */
    private final Recent<String, Jwt<UserClaims>> verified = new Recent<>(MOST_REMEMBERED);

    JwtUsers(OperatorOptions options, Duration timeout, Parts parts) {
        this.options = options;
        this.timeout = timeout;
        this.parts = parts;
    }

    @Override
    public CompletableFuture<Grant> admit(Applicant applicant) {
        String text = applicant.login().jwt().isEmpty()
                ? options.sentinel()
                : applicant.login().jwt();
        if (text.isEmpty()) {
            return failedFuture(new Refusal("it has no JWT"));
        }
        return parts.signatures.beginOffShard(() -> admit(applicant, text));
    }

    private CompletableFuture<Grant> admit(Applicant applicant, String text) {
        String digest = HexFormat.of().formatHex(Sha256.newDigest().digest(text.getBytes(UTF_8)));
        Jwt<UserClaims> known = verified.get(digest);
        Jwt<UserClaims> user = known != null ? known : read(text);
        return withAccountOf(user, account -> {
            Grant grant = judgeAtTheDoor(applicant, user, account, false);
            if (!termsOf(user, account).bearerToken()) {
                parts.signatures.requireProof(applicant, user.subject());
            }
            verified.put(digest, user);
            return isDelegated(user, account) ? callOut(applicant, user, account) : completedFuture(grant);
        });
    }

    private static Jwt<UserClaims> read(String text) {
        try {
            return Jwt.read(text, UserClaims.TYPE);
        } catch (InvalidJwt e) {
            throw new Refusal("its JWT is invalid: " + e.getMessage());
        }
    }

    /** Goes on off the shards, if it is called there. */
    private CompletableFuture<Grant> withAccountOf(
            Jwt<UserClaims> user, Function<TrustedAccount, CompletableFuture<Grant>> then) {
        String key = accountKey(user);
        if (!KeyKind.ACCOUNT.isKey(key) || !KeyKind.USER.isKey(user.subject())) {
            throw new Refusal("its JWT names an invalid key");
        }
        requirePinned(key);
        TrustedAccount held = parts.trusted.find(key);
        if (held != null) {
            return then.apply(held);
        }
        return parts.lookups
                .forClient(key)
                .thenCompose(done -> parts.signatures.beginOffShard(() -> {
                    TrustedAccount found = parts.trusted.find(key);
                    if (found == null) {
                        throw new Refusal("its account " + key + " is unknown");
                    }
                    return then.apply(found);
                }));
    }

    private CompletableFuture<Grant> callOut(Applicant applicant, Jwt<UserClaims> user, TrustedAccount account) {
        AccountClaims.Authorization callout = Objects.requireNonNull(account.callout());
        var service = new Callouts.Service(
                parts.accounts.open(account.key()), account.key(), callout.xkey(), account::signsWith);
        return parts.callouts.ask(service, applicant, user.subject(), timeout).thenCompose(made -> {
            String target = accountKey(made);
            if (!target.equals(account.key())
                    && !callout.allowedAccounts().contains(target)
                    && !callout.allowedAccounts().contains("*")) {
                throw new Refusal("the callout's user is of an account that is not among its allowed_accounts");
            }
            return withAccountOf(made, home -> completedFuture(judgeAtTheDoor(applicant, made, home, true)));
        });
    }

    private Grant judgeAtTheDoor(
            Applicant applicant, Jwt<UserClaims> user, TrustedAccount account, boolean isCalledOut) {
        try {
            return judge(applicant, user, account, isCalledOut);
        } catch (Refusal refusal) {
            throw refusal.atTheDoor();
        }
    }

    private Grant judge(Applicant applicant, Jwt<UserClaims> user, TrustedAccount account, boolean isCalledOut) {
        Instant now = parts.host.now();
        AccountClaims claims = account.claims();
        UserClaims scope = account.scopeOf(user.issuer());
        if (!account.issuesUsersWith(user.issuer())) {
            throw new Refusal("its JWT is not issued with a key that account " + account.key() + " may use");
        } else if (!account.jwt().isInForce(now)) {
            throw new Refusal(Violation.ACCOUNT_EXPIRED, "the JWT of account " + account.key() + " is not in force");
        } else if (AccountClaims.revokes(claims.revocations(), user)) {
            throw new Refusal(Violation.USER_REVOKED, "user " + user.subject() + " is revoked");
        } else if (scope != null && user.claims().givesTerms()) {
            throw new Refusal("its JWT has permissions or limits, though its issuer is scoped");
        } else if (!isCalledOut
                && termsOf(user, account).bearerToken()
                && claims.allowance().disallowBearer()) {
            throw new Refusal("its account takes no bearer tokens");
        }
        var place = new JwtGrants.Place(
                parts.accounts.open(account.key()),
                scope,
                claims.defaultPermissions(),
                account.jwt().expiry(),
                isCalledOut && account.callout() != null,
                new Templates(user, account.key(), account.jwt().name(), claims.tags()));
        return grants.grant(applicant, new Grant.Voucher(user, isCalledOut, account.jwt()), place, now);
    }

    @Override
    public CompletableFuture<Grant> review(Applicant applicant, Grant earlier) {
        try {
            return completedFuture(judgeAgain(applicant, earlier));
        } catch (Refusal refusal) {
            return failedFuture(refusal);
        }
    }

    private Grant judgeAgain(Applicant applicant, Grant earlier) {
        Grant.Voucher voucher = Objects.requireNonNull(earlier.terms().voucher());
        Jwt<UserClaims> user = voucher.jwt();
        TrustedAccount account = parts.trusted.find(earlier.account().name());
        if (account == null) {
            throw new Refusal(Violation.ACCOUNT_EXPIRED, "its account has been deleted");
        }
        requirePinned(account.key());
        boolean cameBySentinel =
                !voucher.isCalledOut() && applicant.login().jwt().isEmpty();
        if (cameBySentinel && !user.text().equals(options.sentinel())) {
            throw new Refusal("the default_sentinel that let it in is gone");
        }
        Jwt<AccountClaims> before = Objects.requireNonNull(voucher.account());
        if (before.text().equals(account.jwt().text())) {
            return earlier;
        } else if (!voucher.isCalledOut() && isDelegated(user, account)) {
            throw new Refusal("a callout service now decides on its user");
        } else if (!voucher.isCalledOut()
                && wasBearerByScope(user, before)
                && !termsOf(user, account).bearerToken()) {
            throw new Refusal("its JWT is no longer a bearer token");
        }
        return judge(applicant, user, account, voucher.isCalledOut());
    }

    private static boolean wasBearerByScope(Jwt<UserClaims> user, Jwt<AccountClaims> account) {
        return account.claims().signingKeys().stream()
                .filter(key -> key.key().equals(user.issuer()))
                .map(AccountClaims.SigningKey::template)
                .anyMatch(template -> template != null && template.bearerToken());
    }

    private void requirePinned(String account) {
        if (!options.pinned().isEmpty() && !options.pinned().contains(account) && !parts.trusted.isSystem(account)) {
            throw new Refusal("its account " + account + " is not among resolver_pinned_accounts");
        }
    }

    private static String accountKey(Jwt<UserClaims> user) {
        return user.claims().issuerAccount().isEmpty()
                ? user.issuer()
                : user.claims().issuerAccount();
    }

    private static UserClaims termsOf(Jwt<UserClaims> user, TrustedAccount account) {
        return Objects.requireNonNullElse(account.scopeOf(user.issuer()), user.claims());
    }

    private static boolean isDelegated(Jwt<UserClaims> user, TrustedAccount account) {
        AccountClaims.Authorization callout = account.callout();
        return callout != null && !callout.authUsers().contains(user.subject());
    }

    @Override
    public @Nullable Grant anonymous() {
        return null;
    }

    @Override
    public boolean asksForCredentials() {
        return true;
    }

    @Override
    public boolean asksForSignature() {
        return true;
    }

    /** For a lookup and a callout. */
    @Override
    public Duration timeToConsult() {
        return options.resolver().timeout().plus(timeout);
    }
}
