package io.millrace.auth;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.config.UserOptions;
import io.millrace.protocol.Login;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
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
        Applicant mapped = mapped(applicant);
        if (mapped != null) {
            return usual.admit(mapped);
        }
        return applicant.certificates().isEmpty()
                ? failedFuture(new Refusal("it has shown no certificate"))
                : usual.admitStranger(applicant, namesNobody(applicant));
    }

    @Override
    public CompletableFuture<Grant> review(Applicant applicant, Grant earlier) {
        Applicant mapped = earlier.terms().voucher() != null ? applicant : mapped(applicant);
        return mapped == null ? failedFuture(namesNobody(applicant)) : usual.review(mapped, earlier);
    }

    /** With the user that its certificate names, or null. One that proves itself with an NKey is left as it is. */
    private @Nullable Applicant mapped(Applicant applicant) {
        Login given = applicant.login();
        if (applicant.certificates().isEmpty()) {
            return null;
        } else if (hasKeys && !given.nkey().isEmpty()) {
            return applicant;
        }
        for (String name : names.usersOf(applicant.certificates().get(0))) {
            UserOptions user = byName.get(name);
            if (user != null
                    && (user.connectionTypes().isEmpty()
                            || user.connectionTypes().contains(applicant.type()))) {
                Login login = new Login(name, given.password(), given.token());
                return new Applicant(
                        applicant.client(), applicant.type(), login, applicant.nonce(), applicant.certificates());
            }
        }
        return null;
    }

    private static Refusal namesNobody(Applicant applicant) {
        return new Refusal("its certificate names no user that may connect by " + applicant.type());
    }

    @Override
    public Duration timeToConsult() {
        return usual.timeToConsult();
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
