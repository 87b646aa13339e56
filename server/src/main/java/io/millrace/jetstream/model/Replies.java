package io.millrace.jetstream.model;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The parts of replies that have no type of their own, for {@link ResponseType#render}. */
public final class Replies {
    public static final Success SUCCESS = new Success(true);

    /** Follows the {@link StreamInfo} of a create reply, also when the same stream was there already. */
    public static final Created DID_CREATE = new Created(true);

    public static final Initiated INITIATED = new Initiated(true);

    private Replies() {}

    public record Success(boolean success) {}

    public record Created(boolean didCreate) {}

    /** Comes first in a reply of names, of a list, and of stream info. */
    public record Page(long total, long offset, long limit) {
        public static final int NAMES_LIMIT = 1024;
        public static final int LIST_LIMIT = 256;
        public static final int SUBJECTS_LIMIT = 100_000;

        /** For stream info that lists no subjects. */
        public static final Page NONE = new Page(0, 0, 0);
    }

    /** An empty page is null on the wire. */
    public record StreamNames(@Nullable List<String> streams) {
        public StreamNames {
            streams = streams == null || streams.isEmpty() ? null : streams;
        }
    }

    public record StreamInfos(List<StreamInfo> streams) {}

    public record ConsumerNames(List<String> consumers) {}

    public record ConsumerInfos(List<ConsumerInfo> consumers) {}

    public record Purged(boolean success, long purged) {
        public Purged(long purged) {
            this(true, purged);
        }
    }

    public record Got(StoredMessage message) {}

    public record Paused(
            boolean paused, Timestamp pauseUntil, @OmitEmpty long pauseRemaining) {}

    /** Follows the {@link ConsumerInfo} of a reset reply. */
    public record Reset(long resetSeq) {}

    public record Snapshot(StreamConfig config, StreamState state) {}

    public record Restore(String deliverSubject) {}

    /** The purge of an account has begun. */
    public record Initiated(boolean initiated) {}

    /** Follows a page of infos, naming those whose servers did not answer. */
    public record Missing(@OmitEmpty List<String> missing) {}

    /** Follows {@link Missing}, with the reasons of those that cannot be served. */
    public record Offline(@OmitEmpty Map<String, String> offline) {}

    /** One server's answer to a rescue. A refusal names the server too, with both quorums zero. */
    public record Rescue(
            String server,
            String serverId,
            @OmitEmpty int prevQuorum,
            @OmitEmpty int newQuorum) {}
}
