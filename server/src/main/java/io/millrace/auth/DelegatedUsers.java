package io.millrace.auth;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.config.AccessOptions;
import io.millrace.config.CalloutOptions;
import io.millrace.config.UserOptions;
import io.millrace.jetstream.model.Json;
import io.millrace.jwt.Jwt;
import io.millrace.jwt.UserClaims;
import io.millrace.protocol.Login;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Admits those whom the config's callout service vouches for, and the configured users that are exempt from it. */
final class DelegatedUsers implements Authenticator {
    private final AccessOptions options;
    private final CalloutOptions callout;
    private final ConfiguredUsers configured;
    private final Accounts accounts;
    private final Callouts callouts;
    private final Callouts.Service service;
    private final Host host;
    private final Set<String> exempt;
    private final JwtGrants grants = new JwtGrants();

    DelegatedUsers(AccessOptions options, ConfiguredUsers configured, Accounts accounts, Callouts callouts, Host host) {
        this.options = options;
        this.callout = Objects.requireNonNull(options.callout());
        this.configured = configured;
        this.accounts = accounts;
        this.callouts = callouts;
        this.host = host;
        this.service = new Callouts.Service(
                accounts.open(callout.account()), callout.issuer(), callout.xkey(), callout.issuer()::equals);
        this.exempt = options.users().stream()
                .filter(callout::exempts)
                .map(UserOptions::name)
                .collect(Collectors.toUnmodifiableSet());
    }

    @Override
    public CompletableFuture<Grant> admit(Applicant applicant) {
        String name = configured.claimedName(applicant);
        if (exempt.contains(name)) {
            return configured.admit(applicant);
        }
        return ask(applicant);
    }

    @Override
    public CompletableFuture<Grant> admitStranger(Applicant applicant, Refusal otherwise) {
        return ask(applicant);
    }

    private CompletableFuture<Grant> ask(Applicant applicant) {
        Login login = applicant.login();
        return callouts.ask(service, applicant, login.nkey().isEmpty() ? login.user() : login.nkey(), options.timeout())
                .thenApply(user -> grant(applicant, user));
    }

    private Grant grant(Applicant applicant, Jwt<UserClaims> user) {
        Account account = accounts.find(user.audience());
        if (!user.issuer().equals(callout.issuer())
                || !user.claims().issuerAccount().isEmpty()) {
            throw new Refusal("the callout's user is not signed by the issuer itself");
        } else if (account == null) {
            throw new Refusal("the callout's user is for the unknown account " + Json.quote(user.audience()));
        }
        Templates templates = new Templates(user, account.name(), account.name(), List.of());
        var place = new JwtGrants.Place(account, null, null, null, account.equals(service.account()), templates);
        try {
            return grants.grant(applicant, new Grant.Voucher(user, true, null), place, host.now());
        } catch (Refusal refusal) {
            throw refusal.atTheDoor();
        }
    }

    /** What the service has granted lasts until it expires. */
    @Override
    public CompletableFuture<Grant> review(Applicant applicant, Grant earlier) {
        if (earlier.terms().voucher() != null) {
            return completedFuture(earlier);
        }
        return exempt.contains(earlier.user())
                ? configured.review(applicant, earlier)
                : CompletableFuture.failedFuture(new Refusal("its user is no longer exempt from the callout"));
    }

    @Override
    public @Nullable Grant anonymous() {
        return options.noAuthUser() != null && exempt.contains(options.noAuthUser()) ? configured.anonymous() : null;
    }

    @Override
    public boolean asksForCredentials() {
        return options.noAuthUser() == null;
    }

    @Override
    public boolean asksForSignature() {
        return true;
    }

    @Override
    public Duration timeToConsult() {
        return options.timeout();
    }
}
