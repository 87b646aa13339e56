package io.millrace.auth;

import io.millrace.io.Futures;
import io.millrace.jwt.Verifier;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Makes and checks signatures on threads of its own. Any thread may use it. */
public final class Signatures implements AutoCloseable {
    private static final int MOST_WAITING = 16_384;
    private static final int MOST_REMEMBERED = 16_384;

    private final Recent<String, Verifier> verifiers = new Recent<>(MOST_REMEMBERED);
    private final ThreadPoolExecutor threads;

    Signatures() {
        int count = Runtime.getRuntime().availableProcessors();
        threads = new ThreadPoolExecutor(
                count,
                count,
                10,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(MOST_WAITING),
                task -> new Thread(task, "millrace-signatures"));
        threads.allowCoreThreadTimeOut(true);
    }

    /** It fails with a {@link Refusal} while too many are waiting. */
    public <T> CompletableFuture<T> offShard(Supplier<T> work) {
        return beginOffShard(() -> CompletableFuture.completedFuture(work.get()));
    }

    /** As {@link #offShard}, for work that goes on elsewhere. */
    public <T> CompletableFuture<T> beginOffShard(Supplier<CompletableFuture<T>> work) {
        return Futures.begin(this::enqueue, work);
    }

    private void enqueue(Runnable task) {
        try {
            threads.execute(task);
        } catch (RejectedExecutionException e) {
            throw new Refusal(null, "too many signatures are waiting to be checked");
        }
    }

    /** A key that has been proved before is checked at once: logins are a fifth faster without the hand-over. */
    <T> CompletableFuture<T> afterProof(Applicant applicant, String publicKey, T result) {
        return Futures.begin(verifiers.get(publicKey) != null ? Runnable::run : this::enqueue, () -> {
            requireProof(applicant, publicKey);
            return CompletableFuture.completedFuture(result);
        });
    }

    /** Refuses an applicant that has not signed its nonce with that key. Not for a shard, if the key is new. */
    public void requireProof(Applicant applicant, String publicKey) {
        Verifier known = verifiers.get(publicKey);
        Verifier verifier = known != null ? known : new Verifier(publicKey);
        // Without a nonce, a signature could be used again.
        if (applicant.nonce().isEmpty()
                || !verifier.hasSigned(applicant.nonce(), applicant.login().signature())) {
            throw new Refusal("wrong or missing signature of " + publicKey);
        } else if (known == null) {
            verifiers.put(publicKey, verifier);
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
