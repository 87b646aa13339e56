package io.millrace.jetstream.api;

import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.stream.Stream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Asks many streams the same question, with one task for each shard rather than several for each stream. */
final class Survey<T, R> {
    private final List<StreamHandle> streams;
    private final Function<Stream, T> query;
    private final Outcome<T, R> outcome;

    /** Each shard sets those of its own streams. */
    private final List<R> results;

    /** Makes a result of a stream's answer, or of why it has none. */
    interface Outcome<T, R> {
        R of(StreamHandle stream, @Nullable T answer, @Nullable Throwable failure);
    }

    private Survey(List<StreamHandle> streams, Function<Stream, T> query, Outcome<T, R> outcome) {
        this.streams = streams;
        this.query = query;
        this.outcome = outcome;
        this.results = new ArrayList<>(Collections.nCopies(streams.size(), null));
    }

    /** The results are in the order of the streams, and show only what is durable, as a read does. */
    static <T, R> CompletableFuture<List<R>> ask(
            List<StreamHandle> streams, Function<Stream, T> query, Outcome<T, R> outcome) {
        Survey<T, R> survey = new Survey<>(streams, query, outcome);
        List<Shard> shards = new ArrayList<>();
        List<CompletableFuture<Void>> parts = new ArrayList<>();
        for (StreamHandle stream : streams) {
            Shard shard = stream.shard();
            if (!shards.contains(shard)) {
                shards.add(shard);
                parts.add(Futures.begin(shard, () -> survey.askOn(shard)));
            }
        }
        return Futures.all(parts).thenApply(done -> survey.results);
    }

    private CompletableFuture<Void> askOn(Shard shard) {
        List<CompletableFuture<?>> waiting = new ArrayList<>();
        for (int i = 0; i < streams.size(); i++) {
            int index = i;
            StreamHandle handle = streams.get(index);
            if (handle.shard() == shard && !askAtOnce(index, handle)) {
                waiting.add(handle.read(query)
                        .handle((answer, failure) -> results.set(index, outcome.of(handle, answer, failure))));
            }
        }
        return CompletableFuture.allOf(waiting.toArray(CompletableFuture<?>[]::new));
    }

    private boolean askAtOnce(int index, StreamHandle handle) {
        Stream stream = handle.ifSettled();
        if (stream != null) {
            try {
                results.set(index, outcome.of(handle, query.apply(stream), null));
            } catch (RuntimeException e) {
                results.set(index, outcome.of(handle, null, StreamHandle.refusalOf(e)));
            }
        }
        return stream != null;
    }
}
