package io.millrace.jetstream.backup;

import io.millrace.io.ByteSink;
import io.millrace.io.Sha256;
import io.millrace.io.Slice;
import io.millrace.jetstream.stream.MessageSink;
import java.security.MessageDigest;
import java.util.HexFormat;

/** Sums up a run of messages, so that two readings can be compared. */
public final class MessageTally implements MessageSink {
    private final MessageDigest digest = Sha256.newDigest();
    private final ByteSink fields = new ByteSink(64);
    private long count;
    private long bytes;
    private long first;
    private long last;

    /** {@code bytes} is the size of the messages in a file stream's accounts. */
    public record Total(long count, long bytes, long first, long last, String digest) {}

    @Override
    public void accept(long sequence, long timeNanos, Slice subject, Slice headers, Slice payload) {
        first = count++ == 0 ? sequence : first;
        last = sequence;
        bytes += BlockReader.lengthOf(subject, headers, payload);
        fields.clear().putLong(sequence).putLong(timeNanos).putSized(subject).putSized(headers);
        digest.update(fields.putInt(payload.length()).array(), 0, fields.size());
        digest.update(payload.array(), payload.offset(), payload.length());
    }

    public long count() {
        return count;
    }

    /** Ends the tally. */
    public Total total() {
        return new Total(count, bytes, first, last, HexFormat.of().formatHex(digest.digest()));
    }
}
