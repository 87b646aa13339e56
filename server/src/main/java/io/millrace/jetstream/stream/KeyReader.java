package io.millrace.jetstream.stream;

import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.OrderBy;
import io.millrace.protocol.Headers;
import io.millrace.store.Lookahead;
import io.millrace.store.MessageStore;
import io.millrace.store.index.SubjectTable;
import io.millrace.store.record.RecordView;

/**
 * Finds the keys of stored messages, as 64-bit hashes with secret seeds. Two keys that collide only wait for each other.
 * It does so much in a turn, and never waits for a message to come from the disk.
 */
final class KeyReader {
    /** In lookups of a subject. It comes to well under a millisecond. */
    private static final int WORK_PER_SLICE = 8192;

    private static final int WORK_PER_RECORD = 4;
    private static final int RECORD_BYTES_PER_WORK = 256;

    private final Stream stream;
    private final MessageStore messages;
    private final ConsumerState state;
    private final Warming warming;
    private final Lookahead lookahead;
    private final OrderBy orderBy;
    private final byte[] headerName;
    private final long highSeed;
    private final long lowSeed;
    private final Slice text = new Slice();
    private int workLeft;
    private boolean isWarming;
    private boolean metDamage;
    private long key;

    KeyReader(Stream stream, ConsumerState state, OrderBy orderBy, Lookahead lookahead, Runnable wake) {
        this.stream = stream;
        this.messages = stream.machine.messages;
        this.state = state;
        this.warming = new Warming(messages, wake);
        this.lookahead = lookahead;
        this.orderBy = orderBy;
        this.headerName = Slice.of(orderBy instanceof OrderBy.Header header ? header.name() : "")
                .toBytes();
        this.highSeed = stream.host.random.nextLong();
        this.lowSeed = stream.host.random.nextLong();
    }

    /** The message that it waits for may have come, or gone. */
    void beginTurn() {
        isWarming = false;
        beginSlice();
    }

    void beginSlice() {
        workLeft = WORK_PER_SLICE;
        metDamage = false;
    }

    boolean hasWorkLeft() {
        return workLeft > 0 && !isWarming && !metDamage;
    }

    /** Whether it waits for the disk or the bucket, and will wake the consumer. */
    boolean isWarming() {
        return isWarming;
    }

    /** The message that it needs from the bucket, or 0. */
    long lackingFromBucket() {
        return isWarming ? warming.lackingFromBucket() : 0;
    }

    /** Whether a message proved lost in this slice, which may have changed the consumer's state wholesale. */
    boolean metDamage() {
        return metDamage;
    }

    /** The key that was last {@link #read}. */
    long key() {
        return key;
    }

    /** Returns false, and ends the slice, if the key cannot be had now. */
    boolean read(long sequence) {
        int subject = orderBy instanceof OrderBy.Header ? SubjectTable.NONE : messages.subjectOf(sequence);
        if (subject != SubjectTable.NONE) {
            workLeft--;
            narrowToToken(messages.subjects().name(subject, text));
        } else if (!readRecord(sequence)) {
            return false;
        }
        long high = Bytes.hash(highSeed, text.array(), text.offset(), text.length());
        key = high << Integer.SIZE
                | Integer.toUnsignedLong(Bytes.hash(lowSeed, text.array(), text.offset(), text.length()));
        return true;
    }

    private boolean readRecord(long sequence) {
        lookahead.at(sequence);
        if (!warming.isAtHand(sequence)) {
            isWarming = true;
            return false;
        }
        RecordView record = stream.host.record;
        if (!messages.read(sequence, record)) {
            metDamage = true;
            if (!stream.storage().isHollow()) {
                state.forgetLost(sequence);
            }
            return false;
        }
        workLeft -= WORK_PER_RECORD + record.bytes().length() / RECORD_BYTES_PER_WORK;
        if (!(orderBy instanceof OrderBy.Header)) {
            narrowToToken(text.wrap(record.subject()));
        } else if (!Headers.find(record.headers(), headerName, text)) {
            text.clear();
        }
        return true;
    }

    private void narrowToToken(Slice subject) {
        if (orderBy instanceof OrderBy.Token token) {
            byte[] array = subject.array();
            int end = subject.end();
            int from = subject.offset();
            for (int dots = token.index() - 1; dots > 0 && from < end; from++) {
                dots -= array[from] == '.' ? 1 : 0;
            }
            int to = from;
            while (to < end && array[to] != '.') {
                to++;
            }
            subject.wrap(array, from, to - from);
        }
    }
}
