package io.millrace.auth;

import io.millrace.config.ServerOptions;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * For a listener without {@code verify_and_map} on a server that has one with it. There, a user without a password is
 * proved by its certificate. Here its name, which is no secret, would be all that it takes.
 */
public record UnmappedUsers(Authenticator usual, Set<String> needCertificates) implements Authenticator {
    public static Authenticator before(Authenticator usual, ServerOptions options) {
        Set<String> names = options.usersProvedByCertificate();
        return names.isEmpty() ? usual : new UnmappedUsers(usual, names);
    }

    @Override
    public CompletableFuture<Grant> admit(Applicant applicant) {
        return needsCertificate(applicant) ? usual.admitStranger(applicant, refusal()) : usual.admit(applicant);
    }

    @Override
    public CompletableFuture<Grant> admitStranger(Applicant applicant, Refusal otherwise) {
        return usual.admitStranger(applicant, otherwise);
    }

    @Override
    public CompletableFuture<Grant> review(Applicant applicant, Grant earlier) {
        return needsCertificate(applicant) && earlier.terms().voucher() == null
                ? CompletableFuture.failedFuture(refusal())
                : usual.review(applicant, earlier);
    }

    private boolean needsCertificate(Applicant applicant) {
        return needCertificates.contains(applicant.login().user());
    }

    private static Refusal refusal() {
        return new Refusal("its user has no password, and so may only connect to a listener with verify_and_map");
    }

    @Override
    public @Nullable Grant anonymous() {
        return usual.anonymous();
    }

    @Override
    public boolean asksForCredentials() {
        return usual.asksForCredentials();
    }

    @Override
    public boolean asksForSignature() {
        return usual.asksForSignature();
    }

    @Override
    public Duration timeToConsult() {
        return usual.timeToConsult();
    }
}
