package io.millrace.jetstream.backup;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.StreamState;
import io.millrace.jetstream.stream.MessageSink;
import io.millrace.jetstream.stream.SavedConsumer;

/** Writes a backup in the format of nats-server 2.15: a state, the consumers, the messages, and an end mark. */
public final class ArchiveWriter implements MessageSink {
    static final String MAGIC = "NATSARC1";
    static final String STATE_ENTRY = "state.json";
    static final String CONSUMER_ENTRY = "consumers/";

    private static final Slice NOTHING = new Slice();

    private final S2Frames frames = new S2Frames();
    private final ByteSink plain = new ByteSink(1024).put(MAGIC);
    private final ByteSink out;
    private final long nowNanos;
    private final long firstSequence;

    /** Each {@link #flush} appends to {@code out}, which the caller may empty at any time. */
    public ArchiveWriter(ByteSink out, StreamState state, long nowNanos) {
        this.out = S2Frames.begin(out);
        this.nowNanos = nowNanos;
        this.firstSequence = state.firstSeq();
        accept(0, nowNanos, Slice.of(STATE_ENTRY), NOTHING, Slice.of(Json.write(state)));
    }

    public void consumer(String name, SavedConsumer consumer) {
        // nats-server starts a consumer over if its ack floor lies before the start of the stream.
        SavedConsumer.State state = consumer.state();
        long floor = Math.max(
                state.ackFloor().streamSeq(),
                Math.min(firstSequence - 1, state.delivered().streamSeq()));
        byte[] json = Json.write(consumer.at(state.delivered().streamSeq(), floor));
        accept(0, nowNanos, Slice.of(CONSUMER_ENTRY + name), NOTHING, Slice.of(json));
    }

    @Override
    public void accept(long sequence, long timeNanos, Slice subject, Slice headers, Slice payload) {
        plain.putVarint(subject.length()).putSignedVarint(timeNanos).putVarint(sequence);
        plain.putVarint(headers.length()).putVarint(payload.length());
        plain.put(subject).put(headers).put(payload);
    }

    public void end() {
        accept(0, 0, NOTHING, NOTHING, NOTHING);
    }

    public void flush() {
        frames.write(plain, out);
        plain.clear();
    }
}
