package io.millrace.jetstream.api;

import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.stream.DeadLetterRule;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The ways by which a message gets from one of an account's streams to another. For the first shard. */
public interface Neighbours {
    @Nullable
    StreamConfig configOf(StreamName stream);

    List<StreamConfig> capturing(String account, String filter);

    /** The streams that mirror or source it. */
    Set<String> copiersOf(StreamName origin);

    /** It fails if the stream cannot be asked. */
    CompletableFuture<List<DeadLetterRule>> deadLetterRulesOf(StreamName stream);
}
