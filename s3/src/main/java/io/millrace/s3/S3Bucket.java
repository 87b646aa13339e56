package io.millrace.s3;

import io.millrace.config.ObjectStoreOptions;
import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Runs each call on a thread of its own, so that the caller can leave one that cannot be ended: the search for
 * credentials and for an address ignore interrupts. Nothing of the SDK is loaded before the first call.
 */
final class S3Bucket implements Bucket {
    static final int MAX_CALLS = 64;

    interface Opener {
        S3Session open();
    }

    private interface Call<T> {
        T on(S3Session session) throws BucketException;
    }

    private final String place;
    private final Timeouts timeouts;
    private final Opener opener;
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            0, MAX_CALLS, 30, TimeUnit.SECONDS, new SynchronousQueue<>(), task -> daemon(task, "millrace-s3"));
    private final Set<FutureTask<?>> awaited = ConcurrentHashMap.newKeySet();
    private final Object opening = new Object();
    private volatile @Nullable S3Session session;

    S3Bucket(ObjectStoreOptions options, Timeouts timeouts, Opener opener) {
        this.place = options.place();
        this.timeouts = timeouts;
        this.opener = opener;
    }

    static Thread daemon(Runnable task, String name) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        // The SDK finds its parts through this, and an application's thread may have any.
        thread.setContextClassLoader(S3Bucket.class.getClassLoader());
        return thread;
    }

    @Override
    public String place() {
        return place;
    }

    @Override
    public boolean put(String key, byte[] bytes, int length) throws BucketException {
        return run(Action.PUT.on(place, key), s3 -> s3.put(key, bytes, length));
    }

    @Override
    public Download get(String key, long position, int length) throws BucketException {
        return run(Action.GET.on(place, key), s3 -> s3.get(key, position, length));
    }

    @Override
    public void delete(String key) throws BucketException {
        run(Action.DELETE.on(place, key), s3 -> {
            s3.delete(key);
            return key;
        });
    }

    @Override
    public List<String> list(String folder, String after) throws BucketException {
        return run(Action.LIST.on(place, folder), s3 -> s3.list(folder, after));
    }

    private <T> T run(Attempt attempt, Call<T> call) throws BucketException {
        FutureTask<T> task = new FutureTask<>(() -> call.on(session()));
        awaited.add(task);
        try {
            threads.execute(task);
            return task.get(timeouts.whole().toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw threads.isShutdown() ? stopping(attempt) : Failures.of(attempt, e);
        } catch (TimeoutException e) {
            throw attempt.failed(
                    Fault.OUTAGE,
                    "the request was not done after " + timeouts.whole().toSeconds() + " s",
                    "Check the service, and the network's speed");
        } catch (RejectedExecutionException | CancellationException e) {
            throw threads.isShutdown()
                    ? stopping(attempt)
                    : attempt.failed(Fault.OUTAGE, MAX_CALLS + " requests hang", "Check the source of credentials");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw stopping(attempt);
        } finally {
            task.cancel(true);
            awaited.remove(task);
        }
    }

    private static BucketException stopping(Attempt attempt) {
        return attempt.failed(Fault.OUTAGE, "the server is stopping", "It tries again after a start");
    }

    /** One that fails to open is tried again by the next call. */
    private S3Session session() {
        synchronized (opening) {
            S3Session open = session;
            if (open == null) {
                open = opener.open();
                session = open;
                if (threads.isShutdown()) {
                    open.close();
                }
            }
            return open;
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
        awaited.forEach(task -> task.cancel(true));
        S3Session open = session;
        if (open != null) {
            open.close();
        }
        try {
            var unused = threads.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
