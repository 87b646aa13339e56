package io.millrace.auth;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One way of deciding who comes in. It is called on any shard and never waits there: slow work completes the result
 * later, on any thread. It refuses by failing with a {@link Refusal}.
 */
public interface Authenticator {
    CompletableFuture<Grant> admit(Applicant applicant);

    /** Decides on one who must not be taken for a configured user, whatever it claims. Only a callout can admit it. */
    default CompletableFuture<Grant> admitStranger(Applicant applicant, Refusal otherwise) {
        return CompletableFuture.failedFuture(otherwise);
    }

    /** Decides anew on one who is in already, after a change. */
    default CompletableFuture<Grant> review(Applicant applicant, Grant earlier) {
        return admit(applicant);
    }

    /** What a client is that sends no CONNECT at all, if it may do that. */
    @Nullable
    Grant anonymous();

    /** Whether INFO says {@code auth_required}. */
    boolean asksForCredentials();

    /** How long it may wait for others, such as a callout service. That is not counted against the client. */
    default Duration timeToConsult() {
        return Duration.ZERO;
    }

    /** Whether INFO gives a nonce to sign. */
    default boolean asksForSignature() {
        return false;
    }
}
