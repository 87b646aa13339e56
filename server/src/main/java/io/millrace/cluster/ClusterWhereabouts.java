package io.millrace.cluster;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.Directory;
import io.millrace.jetstream.api.Whereabouts;
import io.millrace.jetstream.model.GoneStreams;
import io.millrace.jetstream.model.StreamName;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What the metadata knows for hints. */
record ClusterWhereabouts(Directory directory, boolean hasNewStore, long startedNanos) implements Whereabouts {
    @Override
    public CompletableFuture<GoneStreams.@Nullable Gone> deletionOf(StreamName stream) {
        return CompletableFuture.completedFuture(directory.deletionOf(stream));
    }

    @Override
    public @Nullable String nearest(StreamName stream) {
        return directory.nearest(stream);
    }

    @Override
    public List<String> capturing(String account, String filter) {
        return directory.capturing(account, filter).stream()
                .map(Assignment::name)
                .toList();
    }

    /** A new store explains nothing if it has joined a cluster with a past. */
    @Override
    public boolean beganEmpty() {
        return hasNewStore && !directory.reachesBackTo(startedNanos);
    }
}
