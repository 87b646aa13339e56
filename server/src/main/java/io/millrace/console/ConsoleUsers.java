package io.millrace.console;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.auth.Applicant;
import io.millrace.auth.Authenticator;
import io.millrace.auth.Grant;
import io.millrace.auth.Refusal;
import io.millrace.config.AccessOptions;
import io.millrace.config.ConnectionType;
import io.millrace.protocol.Login;
import java.net.InetAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The client port's rules of entry, narrowed for one visitor. Both are read anew, so that a reload holds. */
record ConsoleUsers(
        Supplier<Authenticator> usual,
        Supplier<Entry> entry,
        @Nullable InetAddress webSocketAddress) implements Authenticator {

    @Override
    public CompletableFuture<Grant> admit(Applicant applicant) {
        return decide(applicant, usual.get()::admit);
    }

    @Override
    public CompletableFuture<Grant> review(Applicant applicant, Grant earlier) {
        return decide(applicant, again -> usual.get().review(again, earlier));
    }

    private CompletableFuture<Grant> decide(Applicant applicant, Function<Applicant, CompletableFuture<Grant>> judge) {
        Entry now = entry.get();
        String refusal = now.refusal();
        if (refusal != null) {
            return failedFuture(new Refusal(refusal));
        }
        String guestRefusal = now.guestRefusal();
        // A user who may only come by WebSocket must not get round what that port asks for.
        Applicant judged = now.fallsShortOfWebSocketPort(webSocketAddress) ? asStandard(applicant) : applicant;
        return judge.apply(judged)
                .thenCompose(grant ->
                        guestRefusal == null || tookASecret(now.options().access(), applicant.login(), grant)
                                ? completedFuture(grant)
                                : failedFuture(new Refusal(guestRefusal)));
    }

    /** That a login has a secret proves nothing: a server that asks for none takes any. */
    private static boolean tookASecret(AccessOptions access, Login login, Grant grant) {
        Grant.Voucher voucher = grant.terms().voucher();
        if (voucher != null && voucher.isCalledOut()) {
            return !(login.password() + login.token() + login.jwt() + login.signature()).isEmpty();
        } else if (access.operator() != null) {
            return !login.jwt().isEmpty();
        }
        return !login.equals(Login.NONE)
                && (access.token() != null
                        || access.users().stream()
                                .anyMatch(user -> user.name().equals(grant.user())
                                        && (user.signs() || !user.password().isEmpty())));
    }

    private static Applicant asStandard(Applicant applicant) {
        return new Applicant(
                applicant.client(),
                ConnectionType.STANDARD,
                applicant.login(),
                applicant.nonce(),
                applicant.certificates());
    }

    /** Nobody is in before their CONNECT has been judged. */
    @Override
    public @Nullable Grant anonymous() {
        return null;
    }

    @Override
    public boolean asksForCredentials() {
        return usual.get().asksForCredentials();
    }

    @Override
    public Duration timeToConsult() {
        return usual.get().timeToConsult();
    }

    @Override
    public boolean asksForSignature() {
        return usual.get().asksForSignature();
    }
}
