package io.millrace.jetstream.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one server tells {@code millrace doctor}: facts, of which the command makes findings. Each list of streams or
 * consumers stops at {@link #MOST_LISTED}.
 *
 * @param machine null unless the caller operates the server
 * @param refusal why no message can be stored at the moment, or empty
 * @param syncInterval in nanoseconds; 0 if acks wait for the sync
 * @param streams how many were looked at: those that it leads
 * @param objectStore null if it has none, or that does not concern the caller
 * @param tiered the tiered streams that it leads, and its other copies that have a trouble
 * @param omitted how many entries the lists had no room for
 */
public record Checkup(
        String server,
        boolean jetstream,
        @OmitEmpty @Nullable Machine machine,
        String refusal,
        long syncInterval,
        @OmitEmpty @Nullable MetaClusterInfo meta,
        int streams,
        int consumers,
        List<Limit> limits,
        List<Trouble> troubles,
        List<Unled> unled,
        List<Loss> losses,
        List<Lag> lags,
        List<Turnover> turnovers,
        List<Work> work,
        @OmitEmpty @Nullable ObjectStoreStatus objectStore,
        @OmitEmpty List<Tiered> tiered,
        int omitted) {
    /** After {@code $JS.API.}. The client's own server answers with a {@link Round}. */
    public static final String OPERATION = "MILLRACE.CHECKUP";

    public static final int MOST_LISTED = 500;

    /** How far back changes of leader are counted. */
    public static final int TURNOVER_MINUTES = 10;

    public static Checkup withoutJetStream(String server) {
        return new Checkup(
                server, false, null, "", 0, null, 0, 0, List.of(), List.of(), List.of(), List.of(), List.of(),
                List.of(), List.of(), null, List.of(), 0);
    }

    /**
     * The answers of all servers that gave one.
     *
     * @param account the one that they speak of, or empty for all
     * @param seesEverything the caller operates the server, which has no streams but those
     * @param unanswered how many servers have a route to it, and did not answer
     */
    public record Round(String account, boolean seesEverything, List<Checkup> servers, int unanswered) {}

    /**
     * The store of one server, with the damage that it has found since its start.
     *
     * @param folder null if it was not asked for, or the server can no longer find it
     */
    public record Machine(String path, @Nullable StoreFolder folder, List<Damage> damage) {}

    /** {@code stream} is empty if it concerns the store as a whole. */
    public record Damage(String stream, String problem, boolean mendable) {}

    /** A limit at which publishes are refused. It is the server's without an account, else the account's or a stream's. */
    public record Limit(String account, String stream, String setting, long used, long most) {
        public boolean isNear() {
            return most > 0 && used >= most - most / 10;
        }
    }

    /** A copy that is of no use to clients. Unless it is the one that serves, the stream may be well elsewhere. */
    public record Trouble(StreamName stream, boolean serves, String reason) {}

    public record Unled(StreamName stream, List<String> servers) {}

    /**
     * What damage has cost a stream.
     *
     * @param sequences the first few ranges
     * @param tiered whether the stream has had objects in a bucket, so that the damage may have been there
     */
    public record Loss(
            StreamName stream,
            long messages,
            long bytes,
            String sequences,
            @OmitEmpty boolean tiered) {}

    public record Tiered(StreamName stream, TierStatus tier) {}

    /** A replica that its leader does not count as current. */
    public record Lag(StreamName stream, PeerInfo replica) {}

    /** {@code stream} is null for the metadata. */
    public record Turnover(@Nullable StreamName stream, int changes, int voters) {}

    /**
     * A consumer that has something left to do. Durations are in nanoseconds, and none is longer than its life.
     *
     * @param due how many of the unacknowledged wait to be sent again
     * @param attended a pull waits, or a client listens
     * @param lastAck epoch nanoseconds, or 0
     * @param neglected for how long a message has waited while nothing was delivered and nobody attended
     */
    public record Work(
            StreamName stream,
            String consumer,
            long undelivered,
            long unacknowledged,
            long due,
            long maxAckPending,
            long maxDeliver,
            long ackWait,
            boolean attended,
            boolean paused,
            long delivered,
            long lastAck,
            long sinceAck,
            long neglected,
            @Nullable Oldest oldest,
            @Nullable DeadLetterStatus deadLetters) {}

    /** The first unacknowledged message, and the nanoseconds since it was last sent or said to be in progress. */
    public record Oldest(long seq, int deliveries, long silence) {}
}
