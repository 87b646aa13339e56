package io.millrace.jetstream.backup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.StreamState;
import io.millrace.jetstream.stream.MessageSink;
import io.millrace.jetstream.stream.SavedConsumer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/** Reads a backup in either of nats-server's formats. It blocks, and holds one entry in memory at a time. */
public final class ArchiveReader {
    private final InputStream in;
    private final Slice name = new Slice();
    private final Slice headers = new Slice();
    private final Slice payload = new Slice();
    private long timeNanos;
    private long sequence;

    private ArchiveReader(InputStream in) {
        this.in = in;
    }

    /**
     * Reads up to the archive's end mark.
     *
     * @param spoolFolder where a tar is kept while it is read, since its files come in no useful order
     * @param spoolLimit the most that those files may take
     */
    public static Remainder read(InputStream compressed, Path spoolFolder, long spoolLimit, MessageSink sink)
            throws IOException {
        InputStream in = new S2InputStream(compressed);
        byte[] start = Input.exactly(in, ArchiveWriter.MAGIC.length());
        if (new String(start, US_ASCII).equals(ArchiveWriter.MAGIC)) {
            return new ArchiveReader(in).readEntries(sink);
        }
        try (TarSpool spool = new TarSpool(spoolFolder, spoolLimit)) {
            spool.fill(new SequenceInputStream(new ByteArrayInputStream(start), in));
            return new StoredStream(spool).read(sink);
        }
    }

    private Remainder readEntries(MessageSink sink) throws IOException {
        if (!next() || !name.toString().equals(ArchiveWriter.STATE_ENTRY)) {
            throw new IOException("the archive does not begin with the stream's state");
        }
        StreamState state = Input.json(payload.toBytes(), StreamState.class);
        Map<String, SavedConsumer> consumers = new TreeMap<>();
        long consumerBytes = 0;
        boolean more = next();
        for (; more && sequence == 0; more = next()) {
            consumerBytes = Input.checkedSize(consumerBytes + name.length() + payload.length());
            if (!name.toString().startsWith(ArchiveWriter.CONSUMER_ENTRY)) {
                throw new IOException("the archive has an entry that is neither a consumer nor a message");
            }
            consumers.put(
                    name.toString().substring(ArchiveWriter.CONSUMER_ENTRY.length()),
                    Input.json(payload.toBytes(), SavedConsumer.class));
        }
        for (; more; more = next()) {
            sink.accept(sequence, timeNanos, name, headers, payload);
        }
        return new Remainder(state.lastSeq(), Math.max(0, state.lastTs().epochNanos()), consumers, null);
    }

    /** Returns false at the end mark. */
    private boolean next() throws IOException {
        int nameLength = Input.checkedSize(Input.varint(in));
        long zigzag = Input.varint(in);
        timeNanos = (zigzag >>> 1) ^ -(zigzag & 1);
        sequence = Input.varint(in);
        int headersLength = Input.checkedSize(Input.varint(in));
        int payloadLength = Input.checkedSize(Input.varint(in));
        byte[] entry = Input.exactly(in, (long) nameLength + headersLength + payloadLength);
        name.wrap(entry, 0, nameLength);
        headers.wrap(entry, name.end(), headersLength);
        payload.wrap(entry, headers.end(), payloadLength);
        return entry.length > 0 || sequence != 0;
    }
}
