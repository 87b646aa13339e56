package io.millrace.store.tier;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import io.millrace.io.Clock;
import io.millrace.io.Worker;
import io.millrace.jetstream.model.ObjectStoreStatus;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Counts a bucket's requests and keeps what is wrong with it. It also probes, so that a trouble shows before a stream
 * needs the bucket, and ends though none does. A probe only reads, so it can leave no object behind.
 */
public final class WatchedBucket implements Bucket {
    private static final long REVIEW_NANOS = Duration.ofSeconds(5).toNanos();
    private static final long IDLE_PROBE_NANOS = Duration.ofMinutes(1).toNanos();
    /** No stream's folder, so its listing is empty. */
    private static final String PROBED_FOLDER = "probe/";

    private interface Request<T> {
        T send() throws BucketException;
    }

    private final Bucket bucket;
    private final Worker worker;
    private final Clock clock;
    private final BucketMeters meters = new BucketMeters();
    private final BucketTroubles troubles;
    /** One object may be unreadable while others are not, so the probe asks for the one that failed. */
    private volatile @Nullable String unreadKey;

    private volatile long askedNanos;
    private volatile boolean probing;
    private volatile boolean stopped;

    public WatchedBucket(Tiering tiering, Clock clock) {
        this.bucket = tiering.bucket();
        this.worker = tiering.worker();
        this.clock = clock;
        this.troubles = new BucketTroubles(clock);
    }

    public BucketMeters meters() {
        return meters;
    }

    public ObjectStoreStatus status() {
        return new ObjectStoreStatus(place(), troubles.all());
    }

    /** Returns at once. */
    public void startProbing() {
        askedNanos = clock.monotonicNanos() - IDLE_PROBE_NANOS;
        worker.execute(this::review);
    }

    /** The server is stopping, so what fails from now on says nothing about the bucket. */
    public void stopWatching() {
        stopped = true;
    }

    private void review() {
        if (stopped) {
            return;
        }
        worker.executeAfter(REVIEW_NANOS, this::review);
        troubles.review();
        if (!probing && (!troubles.all().isEmpty() || clock.monotonicNanos() - askedNanos >= IDLE_PROBE_NANOS)) {
            probing = true;
            worker.sideBySide().execute(() -> {
                try {
                    probe();
                } finally {
                    probing = false;
                }
            });
        }
    }

    /** Waits for the bucket. What it finds is in {@link #status}. */
    public void probe() {
        String key = unreadKey;
        if (key != null && troubles.concern(BucketOperation.GET)) {
            tryOut(() -> {
                try (Download download = get(key, 0, 1)) {
                    return download.read(new byte[1], 0, 1);
                }
            });
        }
        tryOut(() -> list(PROBED_FOLDER, ""));
    }

    private static void tryOut(Request<?> request) {
        try {
            request.send();
        } catch (BucketException e) {
            // It has been noted like any other.
        }
    }

    @Override
    public String place() {
        return bucket.place();
    }

    @Override
    public boolean put(String key, byte[] bytes, int length) throws BucketException {
        boolean isProved = watch(BucketOperation.PUT, key, () -> bucket.put(key, bytes, length));
        meters.uploaded.add(length);
        return isProved;
    }

    @Override
    public Download get(String key, long position, int length) throws BucketException {
        Download download = watch(BucketOperation.GET, key, () -> bucket.get(key, position, length));
        return new Download() {
            @Override
            public int read(byte[] into, int from, int wanted) throws BucketException {
                try {
                    int count = download.read(into, from, wanted);
                    meters.downloaded.add(count);
                    return count;
                } catch (BucketException e) {
                    failed(BucketOperation.GET, key, e);
                    throw e;
                }
            }

            @Override
            public void close() {
                download.close();
            }
        };
    }

    @Override
    public void delete(String key) throws BucketException {
        watch(BucketOperation.DELETE, key, () -> {
            bucket.delete(key);
            return key;
        });
    }

    @Override
    public List<String> list(String folder, String after) throws BucketException {
        return watch(BucketOperation.LIST, folder, () -> bucket.list(folder, after));
    }

    @Override
    public BucketException blame(BucketException finding) {
        failed(BucketOperation.CHECK, "", finding);
        return finding;
    }

    @Override
    public void close() {
        stopWatching();
        bucket.close();
    }

    private <T> T watch(BucketOperation operation, String key, Request<T> request) throws BucketException {
        meters.countRequest(operation);
        askedNanos = clock.monotonicNanos();
        troubles.began(operation);
        try {
            T answer = request.send();
            troubles.answered(operation);
            return answer;
        } catch (BucketException e) {
            failed(operation, key, e);
            throw e;
        } finally {
            troubles.ended(operation);
        }
    }

    private void failed(BucketOperation operation, String key, BucketException failure) {
        if (operation == BucketOperation.GET && failure.fault() == Fault.MISSING_OBJECT) {
            // It may have been deleted rightly. Only its stream can tell.
            troubles.answered(operation);
        } else if (!stopped) {
            if (operation == BucketOperation.GET) {
                unreadKey = key;
            }
            meters.countFailure(operation, failure.fault());
            troubles.failed(operation, failure);
        }
    }
}
