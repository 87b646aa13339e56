package io.millrace.auth;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.config.UserOptions;
import io.millrace.protocol.Login;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@code verify_and_map}: the certificate, not the CONNECT, names the user. One that has a password still needs it. */
public final class CertificateUsers implements Authenticator {
    private final Authenticator usual;
    private final Map<String, UserOptions> byName = new HashMap<>();
    private final CertificateNames names;
    private final boolean hasKeys;

    private CertificateUsers(Authenticator usual, List<UserOptions> users) {
        this.usual = usual;
        this.hasKeys = users.stream().anyMatch(UserOptions::signs);
        List<UserOptions> named = users.stream().filter(user -> !user.signs()).toList();
        named.forEach(user -> byName.put(user.name(), user));
        this.names = new CertificateNames(named.stream().map(UserOptions::name).toList());
    }

    /** The users are those that {@code usual} knows. Without any, there is nothing to map to. */
    public static Authenticator before(Authenticator usual, List<UserOptions> users) {
        return users.isEmpty() ? usual : new CertificateUsers(usual, users);
    }

    @Override
    public CompletableFuture<Grant> admit(Applicant applicant) {
        return decide(applicant, usual::admit);
    }

    @Override
    public CompletableFuture<Grant> review(Applicant applicant, Grant earlier) {
        return decide(applicant, mapped -> usual.review(mapped, earlier));
    }

    private CompletableFuture<Grant> decide(Applicant applicant, Function<Applicant, CompletableFuture<Grant>> next) {
        if (hasKeys && !applicant.login().nkey().isEmpty()) {
            return next.apply(applicant);
        } else if (applicant.certificates().isEmpty()) {
            return failedFuture(new Refusal("it has shown no certificate"));
        }
        for (String name : names.usersOf(applicant.certificates().get(0))) {
            UserOptions user = byName.get(name);
            if (user != null
                    && (user.connectionTypes().isEmpty()
                            || user.connectionTypes().contains(applicant.type()))) {
                Login login = new Login(name, applicant.login().password(), "");
                return next.apply(new Applicant(
                        applicant.client(), applicant.type(), login, applicant.nonce(), applicant.certificates()));
            }
        }
        return failedFuture(new Refusal("its certificate names no user that may connect by " + applicant.type()));
    }

    @Override
    public @Nullable Grant anonymous() {
        return null;
    }

    @Override
    public boolean asksForCredentials() {
        return usual.asksForCredentials();
    }

    @Override
    public boolean asksForSignature() {
        return usual.asksForSignature();
    }
}
