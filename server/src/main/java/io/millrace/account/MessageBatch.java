package io.millrace.account;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import io.millrace.protocol.Trace;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Copies of messages on their way to one shard. Each is a recipient count, five lengths and the five parts; the
 * recipients themselves are in a list alongside, with an {@link Origin} wherever the sender changes.
 */
final class MessageBatch {
    private static final int SUBJECT_AT = 4;
    private static final int REPLY_AT = 8;
    private static final int HEADERS_AT = 12;
    private static final int PAYLOAD_AT = 16;
    private static final int ADDRESS_AT = 20;
    private static final int PARTS_AT = 24;
    private static final Origin SERVER = new Origin(null, null, null, 0, null, null);

    private record Origin(
            @Nullable ClientIdentity sender,
            @Nullable Receiver excluded,
            @Nullable Trace trace,
            int routesCrossed,
            @Nullable String leaf,
            @Nullable BitSet refusals) {}

    private final ByteSink bytes = new ByteSink(4096);
    private final Message message = new Message();
    private final Slice address = new Slice();
    private List<Object> references = new ArrayList<>();
    private Origin lastOrigin = SERVER;
    private long lastStamp;
    private int lastStart;

    /** Roughly the memory that the content takes. */
    int size() {
        return bytes.size() + references.size() * Integer.BYTES;
    }

    int capacity() {
        return bytes.array().length;
    }

    MessageBatch clear() {
        bytes.clear();
        // Storing into a young list spares the collector's write barrier, which an old one would trip every time.
        references = new ArrayList<>(references.size());
        lastOrigin = SERVER;
        lastStamp = 0;
        return this;
    }

    boolean endsWith(long stamp) {
        return lastStamp == stamp;
    }

    @SuppressWarnings("ReferenceEquality") // A client keeps one identity object, and equals would cost far more.
    void addMessage(Slice to, Message source, @Nullable Receiver excluded, long stamp) {
        if (source.sender() != lastOrigin.sender
                || excluded != lastOrigin.excluded
                || source.trace() != lastOrigin.trace
                || source.routesCrossed() != lastOrigin.routesCrossed
                || source.leafOrigin() != lastOrigin.leaf
                || source.refusals() != lastOrigin.refusals) {
            lastOrigin = new Origin(
                    source.sender(),
                    excluded,
                    source.trace(),
                    source.routesCrossed(),
                    source.leafOrigin(),
                    source.refusals());
            references.add(lastOrigin);
        }
        int start = bytes.size();
        int addressLength = to == source.subject() ? 0 : to.length();
        byte[] array = bytes.reserve(
                PARTS_AT + source.subject().length() + source.reply().length() + source.size() + addressLength);
        Bytes.putInt(array, start, 0);
        int at = putPart(source.subject(), array, start + SUBJECT_AT, start + PARTS_AT);
        at = putPart(source.reply(), array, start + REPLY_AT, at);
        at = putPart(source.headers(), array, start + HEADERS_AT, at);
        at = putPart(source.payload(), array, start + PAYLOAD_AT, at);
        if (addressLength == 0) {
            Bytes.putInt(array, start + ADDRESS_AT, 0);
        } else {
            at = putPart(to, array, start + ADDRESS_AT, at);
        }
        bytes.resize(at);
        lastStart = start;
        lastStamp = stamp;
    }

    void addRecipient(Subscription subscription) {
        Bytes.putInt(bytes.array(), lastStart, Bytes.getInt(bytes.array(), lastStart) + 1);
        references.add(subscription);
    }

    /** Runs on the recipients' shard, whose mailbox this is given. */
    void deliver(Mailbox mailbox) {
        byte[] array = bytes.array();
        Receiver excluded = null;
        Router forwarder = null;
        Account forwarderAccount = null;
        message.sender(null);
        message.trace(null);
        message.routesCrossed(0);
        message.leafOrigin(null);
        message.refusals(null);
        int next = 0;
        for (int start = 0; start < bytes.size(); ) {
            if (references.get(next) instanceof Origin origin) {
                message.sender(origin.sender);
                message.trace(origin.trace);
                message.routesCrossed(origin.routesCrossed);
                message.leafOrigin(origin.leaf);
                message.refusals(origin.refusals);
                excluded = origin.excluded;
                forwarder = null;
                next++;
            }
            int recipientsEnd = next + Bytes.getInt(array, start);
            start = readMessage(array, start);
            Slice to = address.isEmpty() ? message.subject() : address;
            long stamp = mailbox.nextStamp();
            while (next < recipientsEnd) {
                Subscription subscription = (Subscription) references.get(next++);
                if (!subscription.offer(to, message, stamp) && subscription.queue() != null) {
                    if (forwarder == null || forwarderAccount != subscription.account()) {
                        forwarderAccount = subscription.account();
                        forwarder = forwarderAccount.newForwarder(mailbox, excluded, message.cameByRoute());
                    }
                    forwarder.passOnInGroup(Slice.of(subscription.queueBytes()), to, message);
                }
            }
        }
    }

    private int readMessage(byte[] array, int start) {
        int at = getPart(message.subject(), array, start + SUBJECT_AT, start + PARTS_AT);
        at = getPart(message.reply(), array, start + REPLY_AT, at);
        at = getPart(message.headers(), array, start + HEADERS_AT, at);
        at = getPart(message.payload(), array, start + PAYLOAD_AT, at);
        return getPart(address, array, start + ADDRESS_AT, at);
    }

    private static int putPart(Slice part, byte[] array, int lengthAt, int at) {
        Bytes.putInt(array, lengthAt, part.length());
        if (!part.isEmpty()) {
            System.arraycopy(part.array(), part.offset(), array, at, part.length());
        }
        return at + part.length();
    }

    private static int getPart(Slice part, byte[] array, int lengthAt, int at) {
        return part.wrap(array, at, Bytes.getInt(array, lengthAt)).end();
    }
}
