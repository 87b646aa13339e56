package io.millrace.auth;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.account.Accounts;
import io.millrace.config.AccessOptions;
import io.millrace.config.Credentials;
import io.millrace.config.Permissions;
import io.millrace.config.UserOptions;
import io.millrace.jetstream.model.Json;
import io.millrace.protocol.Login;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Admits the users, or the token, that the config names. */
public final class ConfiguredUsers implements Authenticator {
    private record Known(UserOptions options, Grant grant) {}

    private final AccessOptions options;
    private final Secrets secrets;
    private final Signatures signatures;
    private final boolean hasKeys;
    private final Map<String, Known> byName = new HashMap<>();
    private final Grant nobody;
    /** What an unknown user's password is compared with, so that the time taken does not tell which users exist. */
    private final String decoy;

    /** The accounts must have been defined. */
    public ConfiguredUsers(AccessOptions options, Accounts accounts, Secrets secrets, Signatures signatures) {
        this.signatures = signatures;
        this.hasKeys = options.users().stream().anyMatch(UserOptions::signs);
        this.options = options;
        this.secrets = secrets;
        this.nobody = new Grant(accounts.global(), "", Rulebook.of(Permissions.ALL), null);
        Map<Permissions, Rulebook> rulebooks = new HashMap<>();
        for (UserOptions user : options.users()) {
            Rulebook rules = rulebooks.computeIfAbsent(user.permissions(), Rulebook::of);
            Grant.Terms terms = user.signs() ? Grant.Terms.ofKey(user.name()) : Grant.Terms.NONE;
            byName.put(
                    user.name(),
                    new Known(user, new Grant(accounts.open(user.account()), user.name(), rules, null, terms)));
        }
        this.decoy = options.users().stream()
                .map(UserOptions::password)
                .filter(Credentials::isBcrypt)
                .findFirst()
                .orElse("");
    }

    @Override
    public CompletableFuture<Grant> admit(Applicant applicant) {
        return decide(applicant, Grant.Terms.NONE);
    }

    /** Which user it says that it is. */
    String claimedName(Applicant applicant) {
        Login login = applicant.login();
        if (login.equals(Login.NONE) && options.noAuthUser() != null) {
            return options.noAuthUser();
        }
        return hasKeys && !login.nkey().isEmpty() ? login.nkey() : login.user();
    }

    /** A key that has proved itself {@code earlier} need not do it again. */
    private CompletableFuture<Grant> decide(Applicant applicant, Grant.Terms earlier) {
        Login login = applicant.login();
        String token = options.token();
        if (token != null) {
            return check(token, login.token(), nobody, "wrong token");
        }
        if (byName.isEmpty() || (login.equals(Login.NONE) && options.noAuthUser() == null && options.isOpen())) {
            return completedFuture(nobody);
        }
        boolean isAnonymous = login.equals(Login.NONE) && options.noAuthUser() != null;
        boolean signs = hasKeys && !login.nkey().isEmpty();
        String name = claimedName(applicant);
        Known user = byName.get(name);
        if (signs && (user == null || !user.options.signs())) {
            // What was sent in place of a public key may be a seed.
            return failedFuture(new Refusal("unknown nkey"));
        }
        // A leaf node gives the token in its URL as its user too.
        String who = !name.isEmpty() && name.equals(login.token()) ? "user or token" : "user " + Json.quote(name);
        if (user == null || (user.options.signs() && !signs && !isAnonymous)) {
            return secrets.matches(decoy, login.password())
                    .thenCompose(any -> failedFuture(new Refusal("unknown " + who)));
        }
        if (!user.options.connectionTypes().isEmpty()
                && !user.options.connectionTypes().contains(applicant.type())) {
            return failedFuture(new Refusal(who + " may not connect by " + applicant.type()));
        }
        if (signs && !earlier.key().equals(name)) {
            return signatures.afterProof(applicant, login.nkey(), user.grant);
        }
        return isAnonymous || signs
                ? completedFuture(user.grant)
                : check(user.options.password(), login.password(), user.grant, "wrong password for " + who);
    }

    private CompletableFuture<Grant> check(String expected, String given, Grant grant, String otherwise) {
        return secrets.matches(expected, given)
                .thenCompose(matches -> matches ? completedFuture(grant) : failedFuture(new Refusal(otherwise)));
    }

    @Override
    public CompletableFuture<Grant> review(Applicant applicant, Grant earlier) {
        boolean isGone = !earlier.user().isEmpty() && !byName.containsKey(earlier.user()) && !byName.isEmpty();
        return isGone
                ? failedFuture(new Refusal(null, "its user has been removed"))
                : decide(applicant, earlier.terms());
    }

    @Override
    public @Nullable Grant anonymous() {
        Known user = byName.get(options.noAuthUser());
        if (user != null) {
            return user.options.connectionTypes().isEmpty() ? user.grant : null;
        }
        return options.isOpen() ? nobody : null;
    }

    @Override
    public boolean asksForSignature() {
        return hasKeys;
    }

    @Override
    public boolean asksForCredentials() {
        return options.noAuthUser() == null && (options.token() != null || !byName.isEmpty());
    }
}
