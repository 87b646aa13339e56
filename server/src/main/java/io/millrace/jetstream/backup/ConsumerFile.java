package io.millrace.jetstream.backup;

import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.jetstream.stream.SavedConsumer;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Reads {@code o.dat}, the position of a consumer as nats-server stores it. */
final class ConsumerFile {
    private static final int MAGIC = 0x16;
    private static final int VERSION = 2;
    private static final long NANOS_PER_SECOND = 1_000_000_000;
    /** About how much more an entry takes in a map than in the file. */
    static final int HEAP_PER_BYTE = 16;

    private ConsumerFile() {}

    /** A consumer that has done nothing may have written nothing. */
    static SavedConsumer.State read(byte[] file) throws IOException {
        Map<Long, SavedConsumer.Pending> pending = new HashMap<>();
        Map<Long, Long> redelivered = new HashMap<>();
        if (file.length == 0) {
            SavedConsumer.Position start = new SavedConsumer.Position(0, 0);
            return new SavedConsumer.State(start, start, pending, redelivered, 0, 0);
        }
        ByteSource in = new ByteSource(Slice.of(file));
        if (BlockIndex.versionOf(in, MAGIC, VERSION) != VERSION) {
            throw BlockIndex.unknownFormat();
        }
        SavedConsumer.Position floor = new SavedConsumer.Position(in.getVarint(), in.getVarint());
        SavedConsumer.Position delivered = new SavedConsumer.Position(in.getVarint(), in.getVarint());
        long count = in.getVarint();
        long baseSecond = count > 0 ? in.getSignedVarint() : 0;
        for (; count > 0; count--) {
            long sequence = floor.streamSeq() + in.getVarint();
            long consumerSequence = floor.consumerSeq() + in.getVarint();
            long sentNanos = (baseSecond - in.getSignedVarint()) * NANOS_PER_SECOND;
            pending.put(sequence, new SavedConsumer.Pending(consumerSequence, sentNanos));
        }
        for (count = in.getVarint(); count > 0; count--) {
            redelivered.put(floor.streamSeq() + in.getVarint(), in.getVarint());
        }
        return new SavedConsumer.State(delivered, floor, pending, redelivered, 0, 0);
    }
}
