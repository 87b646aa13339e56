package io.millrace.client;

import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StoredMessage;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/**
 * Reads a range of a stream by gets, which change nothing there, whatever the retention. It asks for the next message
 * from each of a run of sequences, and the run is as long as proves useful.
 */
public final class MessageReader {
    /** Answers to the gets under way must fit in what a server buffers for a client, even at the largest size. */
    public static final long BYTES_IN_FLIGHT = 40 << 20;

    public static final int MOST_GETS = 256;

    private final Api api;
    private final String stream;
    private final long through;
    private final int mostGets;
    private long next;
    private int run = 1;

    public MessageReader(Api api, String stream, long from, long through) {
        this.api = api;
        this.stream = stream;
        this.next = Math.max(1, from);
        this.through = through;
        this.mostGets = (int)
                Math.max(1, Math.min(MOST_GETS, BYTES_IN_FLIGHT / api.server().getMaxPayload()));
    }

    /** The answer to a get. */
    public record Got(StoredMessage message) {}

    public boolean hasMore() {
        return next <= through;
    }

    /** The next few messages in order, or none. */
    public List<StoredMessage> read() {
        List<Api.Call> gets = LongStream.rangeClosed(next, Math.min(through, next + run - 1))
                .mapToObj(from -> api.ask("STREAM.MSG.GET." + stream, Map.of("seq", from, "next_by_subj", ">")))
                .toList();
        TreeMap<Long, StoredMessage> found = new TreeMap<>();
        for (Api.Call get : gets) {
            Got got = get.readUnless(ErrorCode.NO_MESSAGE_FOUND, Got.class);
            long sequence = got == null ? through + 1 : got.message.seq();
            if (got != null && sequence <= through) {
                found.put(sequence, got.message);
            }
            next = Math.max(next, sequence + 1);
        }
        run = Math.max(1, Math.min(mostGets, 2 * found.size() - (found.size() < gets.size() ? 1 : 0)));
        return List.copyOf(found.values());
    }
}
