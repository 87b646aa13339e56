package io.millrace.jetstream.model;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The bodies of API requests, for {@link Json#read}. */
public final class Requests {
    private Requests() {}

    /** Creates or updates a stream. On the wire, {@code pedantic} sits among the members of the config. */
    public record StreamCreate(StreamConfig config, boolean pedantic) {}

    /** The options of a stream info request. */
    public record StreamDetails(long offset, boolean deletedDetails, String subjectsFilter) {}

    /** Asks for a page of stream names or infos. */
    public record StreamList(long offset, String subject) {}

    public record Purge(
            @Unsigned long seq, String filter, @Unsigned long keep) {}

    /** A get through the API, or a direct get. */
    public record MessageGet(
            @Unsigned long seq,
            String lastBySubj,
            String nextBySubj,
            long batch,
            long maxBytes,
            @Nullable Timestamp startTime,
            List<String> multiLast,
            @Unsigned long upToSeq,
            @Nullable Timestamp upToTime,
            boolean noHdr) {}

    public record MessageDelete(@Unsigned long seq, boolean noErase) {}

    public record Snapshot(String deliverSubject, boolean noConsumers, long chunkSize, long windowSize, boolean jsck) {}

    public record Restore(StreamConfig config, StreamState state) {
        public Restore {
            config = Objects.requireNonNullElse(config, StreamConfig.EMPTY);
            state = Objects.requireNonNullElse(state, StreamState.EMPTY);
        }
    }

    /** Creates or updates a consumer. */
    public record ConsumerCreate(String streamName, ConsumerConfig config, ConsumerAction action, boolean pedantic) {
        public ConsumerCreate {
            config = Objects.requireNonNullElse(config, ConsumerConfig.EMPTY);
        }
    }

    /** Asks for a page of consumer names or infos. */
    public record ConsumerList(long offset) {}

    public record Pause(@Nullable Timestamp pauseUntil) {}

    public record Unpin(String group) {}

    public record Reset(@Unsigned long seq) {}

    public record Pull(
            long expires,
            long batch,
            long maxBytes,
            boolean noWait,
            long idleHeartbeat,
            String group,
            long minPending,
            long minAckPending,
            String id,
            long priority) {}

    /** What may follow {@code -NAK}. */
    public record NakDelay(long delay) {}
}
