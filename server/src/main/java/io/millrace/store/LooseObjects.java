package io.millrace.store;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.store.tier.Backoff;
import io.millrace.store.tier.ObjectName;
import io.millrace.store.tier.Parcels;
import io.millrace.store.tier.UploadSlots;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Deletes the objects that a stream no longer needs, while this server leads it. A request that was given up may
 * still store one, even after a second has succeeded, so one that is deleted soon after its upload is deleted twice.
 */
final class LooseObjects {
    private static final int NAMES_PER_BATCH = 64;
    private static final int MOST_UNDELETED_PLANS = 256;

    private record Waiter(Set<ObjectName> names, CompletableFuture<Void> done) {}

    private final StreamStorage storage;
    private final Parcels parcels;
    private final Bucket bucket;
    private final UploadSlots slots;
    private final Consumer<Runnable> guard;
    private final Backoff backoff = new Backoff();
    /** Those that an upload is at work on, and for each whether it has been given up. */
    private final Map<ObjectName, Boolean> reserved = new HashMap<>();

    /** When the latest uploads ended, oldest first. */
    private final Map<ObjectName, Long> uploadedNanos = new LinkedHashMap<>();
    /** An earlier leader may have been uploading any object until then. */
    private final long openedNanos;

    private final Set<ObjectName> deletedOnce = new HashSet<>();
    private final List<Waiter> waiters = new ArrayList<>();
    private boolean deleting;

    /** {@code guard} runs work on the stream for as long as this server leads it. */
    LooseObjects(StreamStorage storage, Bucket bucket, UploadSlots slots, Consumer<Runnable> guard) {
        this.storage = storage;
        this.parcels = storage.messages().parcels;
        this.bucket = bucket;
        this.slots = slots;
        this.guard = guard;
        this.openedNanos = storage.home.shard().now();
    }

    void reserve(ObjectName name) {
        reserved.put(name, false);
    }

    /** Its upload has been given up, and is yet to end. */
    void doom(ObjectName name) {
        reserved.put(name, true);
    }

    void release(ObjectName name) {
        long now = storage.home.shard().now();
        reserved.remove(name);
        uploadedNanos.put(name, now);
        var oldest = uploadedNanos.keySet().iterator();
        while (isSettled(oldest.next(), now)) {
            oldest.remove();
        }
    }

    /** Whether so many abandoned uploads await their deletion that no more should begin. */
    boolean isPilingUp() {
        return parcels.loose().entrySet().stream()
                        .filter(entry -> !entry.getValue() && !deletedOnce.contains(entry.getKey()))
                        .count()
                >= MOST_UNDELETED_PLANS;
    }

    /** Completes when that parcel is deleted, and so is every unwanted object that may hold the message. */
    CompletableFuture<Void> whenRidOf(long sequence, @Nullable ObjectName parcel) {
        Waiter waiter = new Waiter(new HashSet<>(), new CompletableFuture<>());
        parcels.loose().keySet().stream()
                .filter(name -> name.spans(sequence) && reserved.getOrDefault(name, true))
                .filter(name -> !deletedOnce.contains(name))
                .forEach(waiter.names::add);
        if (parcel != null) {
            waiter.names.add(parcel);
        }
        if (waiter.names.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        waiters.add(waiter);
        return waiter.done;
    }

    void close() {
        failWaiters(new IOException("the stream has stopped here"));
    }

    void deleteSome() {
        long now = storage.home.shard().now();
        if (deleting || backoff.isWaiting(now)) {
            return;
        }
        List<ObjectName> names = parcels.loose().keySet().stream()
                .filter(name -> !reserved.containsKey(name) && (!deletedOnce.contains(name) || isSettled(name, now)))
                .limit(NAMES_PER_BATCH)
                .toList();
        if (names.isEmpty()) {
            return;
        }
        deleting = true;
        long folder = parcels.folder();
        // After a checkpoint, not even damage to the journal brings back a state that needs them.
        storage.log()
                .afterCommit(() -> storage.later(() -> {
                    var unused = storage.checkpoint().whenComplete((saved, failure) -> {
                        if (failure == null && !storage.isHollow()) {
                            slots.submit(buffer -> delete(folder, names, now));
                        } else {
                            deleting = false;
                        }
                    });
                }));
    }

    /** Whether no request can store it any more. */
    private boolean isSettled(ObjectName name, long now) {
        return now - uploadedNanos.getOrDefault(name, openedNanos) > Bucket.LONGEST_REQUEST.toNanos();
    }

    /** Runs on a worker. */
    private void delete(long folder, List<ObjectName> names, long begunNanos) {
        List<ObjectName> deleted = new ArrayList<>();
        BucketException failure = null;
        try {
            for (ObjectName name : names) {
                bucket.delete(name.keyIn(folder));
                deleted.add(name);
            }
        } catch (BucketException e) {
            failure = e;
        } catch (RuntimeException e) {
            failure = new BucketException(BucketException.Fault.OUTAGE, "a deletion failed: " + e, e);
        }
        BucketException outcome = failure;
        storage.home.shard().execute(() -> guard.accept(() -> ended(deleted, begunNanos, outcome)));
    }

    private void ended(List<ObjectName> deleted, long begunNanos, @Nullable BucketException failure) {
        deleting = false;
        long now = storage.home.shard().now();
        for (ObjectName name : deleted) {
            if (isSettled(name, begunNanos)) {
                deletedOnce.remove(name);
                parcels.forget(name);
            } else {
                deletedOnce.add(name);
            }
            waiters.forEach(waiter -> waiter.names.remove(name));
        }
        List<Waiter> served =
                waiters.stream().filter(waiter -> waiter.names.isEmpty()).toList();
        waiters.removeIf(waiter -> waiter.names.isEmpty());
        served.forEach(waiter -> waiter.done.complete(null));
        if (failure == null) {
            backoff.succeeded();
            deleteSome();
        } else {
            backoff.failed(now);
            failWaiters(failure);
        }
    }

    void failWaiters(IOException cause) {
        List<Waiter> failed = List.copyOf(waiters);
        waiters.clear();
        failed.forEach(waiter -> waiter.done.completeExceptionally(cause));
    }
}
