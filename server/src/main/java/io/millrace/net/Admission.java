package io.millrace.net;

import io.millrace.auth.Applicant;
import io.millrace.auth.Authenticator;
import io.millrace.auth.Gate;
import io.millrace.auth.Grant;
import io.millrace.auth.Refusal;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.protocol.Violation;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Whether one connection is in, and as whom: from its first byte, through reloads, to its expiry. On its shard. */
public final class Admission {
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final int NONCE_BYTES = 11;

    /** The connection. */
    public interface Holder {
        /** It is in, or its grant has changed. */
        void granted(Grant grant);

        void refused(Refusal refusal);

        void internalError(Throwable cause);
    }

    private final Gate gate;
    private final Shard shard;
    private final Holder holder;
    private final Timer deadline;
    private final String nonce;
    private @Nullable Applicant applicant;
    private @Nullable Grant grant;
    /** Only the answer to the latest question counts. */
    private long questions;

    private boolean isDeciding;
    private boolean reviewIsDue;

    public Admission(Gate gate, Shard shard, Holder holder) {
        this.gate = gate;
        this.shard = shard;
        this.holder = holder;
        this.deadline = shard.newTimer(this::expire);
        this.nonce = gate.authenticator().asksForSignature() ? newNonce() : "";
    }

    private static String newNonce() {
        byte[] bytes = new byte[NONCE_BYTES];
        RANDOM.nextBytes(bytes);
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    /** For the connection's INFO; empty if none is asked for. */
    public String nonce() {
        return nonce;
    }

    public @Nullable Grant grant() {
        return grant;
    }

    /** Begins the time that it has to get in. One that needs no credentials is in at once, as {@code unnamed}. */
    public void begin(Applicant unnamed) {
        Grant anonymous = gate.authenticator().anonymous();
        applicant = unnamed;
        if (anonymous != null) {
            take(anonymous);
        } else {
            deadline.restart(gate.timeout().toNanos());
        }
    }

    /** Runs {@code then} if it is admitted. Returns false if that is yet to be decided. */
    public boolean apply(Applicant next, Runnable then) {
        applicant = next;
        CompletableFuture<Grant> decision = gate.authenticator().admit(next);
        boolean isDecided = decision.isDone();
        Duration consulting = gate.authenticator().timeToConsult();
        if (!isDecided && grant == null && !consulting.isZero()) {
            deadline.restart(gate.timeout().plus(consulting).toNanos());
        } else if (!isDecided) {
            deadline.startWithin(gate.timeout().toNanos());
        }
        await(decision, isDecided, granted -> {
            take(granted);
            then.run();
        });
        return isDecided;
    }

    /** The rules have changed. */
    public void review() {
        Grant earlier = grant;
        reviewIsDue = isDeciding;
        if (applicant == null || earlier == null || isDeciding) {
            return;
        }
        Authenticator authenticator = gate.authenticator();
        CompletableFuture<Grant> decision = authenticator.review(applicant, earlier);
        await(decision, decision.isDone(), granted -> {
            if (granted.account().equals(earlier.account())) {
                take(granted);
            } else {
                refuse(new Refusal("its user has moved to another account"));
            }
        });
    }

    public void end() {
        questions++;
        applicant = null;
        deadline.stop();
    }

    private void await(CompletableFuture<Grant> decision, boolean isDecided, Consumer<Grant> onGrant) {
        long question = ++questions;
        isDeciding = true;
        var unused = decision.whenCompleteAsync(
                (granted, failure) -> Shard.runGuarded(() -> {
                    if (question == questions) {
                        isDeciding = false;
                        decided(granted, failure, onGrant);
                    }
                }),
                isDecided ? Runnable::run : shard);
    }

    private void decided(Grant granted, @Nullable Throwable failure, Consumer<Grant> onGrant) {
        if (failure == null && granted.account().isDefined()) {
            onGrant.accept(granted);
            // It may have been judged by rules that were replaced meanwhile.
            if (reviewIsDue) {
                review();
            }
        } else if (failure == null) {
            refuse(new Refusal("its account is no longer there"));
        } else if (Futures.causeOf(failure) instanceof Refusal refusal) {
            refuse(refusal);
        } else {
            holder.internalError(failure);
            refuse(new Refusal("it could not be checked"));
        }
    }

    private void take(Grant granted) {
        grant = granted;
        deadline.stop();
        Instant expiry = granted.expiry();
        if (expiry != null) {
            Instant now = Instant.ofEpochSecond(0, shard.now());
            deadline.restart(TimeUnit.NANOSECONDS.convert(Duration.between(now, expiry)));
        }
        holder.granted(granted);
    }

    private void expire() {
        refuse(
                grant == null || grant.expiry() == null
                        ? new Refusal(Violation.AUTHENTICATION_TIMEOUT, "it did not authenticate in time")
                        : new Refusal(grant.terms().atExpiry(), "its credentials have expired"));
    }

    private void refuse(Refusal refusal) {
        end();
        holder.refused(refusal);
    }
}
