package io.millrace.jetstream.api;

import io.millrace.jetstream.model.GoneStreams;
import io.millrace.jetstream.model.StreamName;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What hints need to know of a server's streams, or a cluster's. It is asked, and answers, on the first shard. */
public interface Whereabouts {
    /** Null if no deletion of that name is remembered. */
    CompletableFuture<GoneStreams.@Nullable Gone> deletionOf(StreamName stream);

    /** The stream of the same account that was probably meant. */
    @Nullable
    String nearest(StreamName stream);

    /** The names of the account's streams with a subject that overlaps the filter. */
    List<String> capturing(String account, String filter);

    /** Whether nothing was there before this server started. */
    boolean beganEmpty();
}
