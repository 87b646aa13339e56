package io.millrace.monitor;

import static io.millrace.jetstream.model.BucketTrouble.nameOf;

import io.millrace.io.BucketException.Fault;
import io.millrace.jetstream.model.BucketTrouble;
import io.millrace.jetstream.model.TierStatus;
import io.millrace.store.tier.BucketMeters;
import io.millrace.store.tier.BucketOperation;
import io.millrace.store.tier.WatchedBucket;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The object store's part of {@link Metrics}. A server with neither a bucket nor a tiered stream has none. */
final class ObjectStoreMetrics {
    private ObjectStoreMetrics() {}

    record Tiered(String account, String stream, boolean isLedHere, TierStatus tier) {}

    static void addTo(Exposition out, @Nullable WatchedBucket bucket, List<Tiered> streams) {
        if (bucket == null && streams.isEmpty()) {
            return;
        }
        List<BucketTrouble> troubles = new ArrayList<>();
        streams.forEach(stream -> troubles.addAll(stream.tier.troubles()));
        if (bucket != null) {
            troubles.addAll(bucket.status().troubles());
            requests(out, bucket.meters());
        }
        out.gauge("object_store_trouble", "1 while the object store has that fault.");
        for (Fault fault : Fault.values()) {
            out.sample(troubles.stream().anyMatch(trouble -> trouble.is(fault)) ? 1 : 0, "fault", nameOf(fault));
        }
        List<Tiered> led = streams.stream().filter(Tiered::isLedHere).toList();
        out.gauge("object_store_objects", "Objects of the streams that this server leads.")
                .sample(sum(led, TierStatus::objects));
        out.gauge("object_store_stored_bytes", "The size of those objects.").sample(sum(led, TierStatus::objectBytes));
        byStream(out, "tiered_bytes", "Bytes that are only in the object store", streams, TierStatus::tieredBytes);
        byStream(out, "local_bytes", "Bytes of tiered streams that are on the disk", streams, TierStatus::localBytes);
    }

    private static void requests(Exposition out, BucketMeters meters) {
        out.counter("object_store_requests", "Requests to the object store, without the client's retries.");
        for (BucketOperation operation : EnumSet.complementOf(EnumSet.of(BucketOperation.CHECK))) {
            out.sample(meters.requests(operation), "operation", nameOf(operation));
        }
        out.counter("object_store_failures", "Requests that failed, and answers that failed a check.");
        for (BucketOperation operation : BucketOperation.values()) {
            for (Fault fault : EnumSet.complementOf(EnumSet.of(Fault.NOT_CONFIGURED))) {
                out.sample(meters.failures(operation, fault), "operation", nameOf(operation), "fault", nameOf(fault));
            }
        }
        out.counter("object_store_losses", "Times that a missing or damaged object cost messages.");
        for (Fault fault : List.of(Fault.MISSING_OBJECT, Fault.DAMAGED_OBJECT)) {
            out.sample(meters.losses(fault), "fault", nameOf(fault));
        }
        out.counter("object_store_uploaded_bytes", "Bytes put into the object store.")
                .sample(meters.uploadedBytes());
        out.counter("object_store_downloaded_bytes", "Bytes read from the object store.")
                .sample(meters.downloadedBytes());
    }

    private static void byStream(
            Exposition out, String name, String help, List<Tiered> streams, ToLongFunction<TierStatus> figure) {
        out.gauge("jetstream_" + name, help + ", in all.").sample(sum(streams, figure));
        out.gauge("stream_" + name, help + ".");
        for (Tiered each : Metrics.largest(streams, stream -> figure.applyAsLong(stream.tier))) {
            out.sample(figure.applyAsLong(each.tier), "account", each.account, "stream", each.stream);
        }
    }

    private static long sum(List<Tiered> streams, ToLongFunction<TierStatus> figure) {
        return streams.stream().map(Tiered::tier).mapToLong(figure).sum();
    }
}
