package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import io.millrace.store.JournalLane;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** Holds what the streams on one lane have to say until the batch that it depends on is durable. */
final class Outbox {
    private static final int LENGTHS_BYTES = 3 * Integer.BYTES;
    private static final int MAX_RECYCLED_BYTES = 1 << 20;
    private static final long CROWDED_BYTES = 32 << 20;

    private final JournalLane lane;
    private final Bus.Outlet outlet;
    private final Message message = new Message();
    private final List<Held> held = new ArrayList<>();
    private final ArrayDeque<ByteSink> spare = new ArrayDeque<>();
    private long heldBytes;

    private final class Held implements Runnable {
        final long batch;
        final ByteSink messages;

        Held(long batch, ByteSink messages) {
            this.batch = batch;
            this.messages = messages;
        }

        @Override
        public void run() {
            release(this);
        }
    }

    Outbox(JournalLane lane, Bus.Outlet outlet) {
        this.lane = lane;
        this.outlet = outlet;
    }

    /** Sends the message once the batch has committed; with 0, at once. */
    void send(long batch, Slice subject, Slice headers, Slice payload) {
        if (batch == 0) {
            message.subject().wrap(subject);
            message.headers().wrap(headers);
            message.payload().wrap(payload);
            outlet.deliver(message.subject(), message);
            return;
        }
        ByteSink out = heldFor(batch).messages;
        out.putInt(subject.length())
                .putInt(headers.length())
                .putInt(payload.length())
                .put(subject);
        if (!headers.isEmpty()) {
            out.put(headers);
        }
        out.put(payload);
        heldBytes += LENGTHS_BYTES + subject.length() + headers.length() + payload.length();
    }

    /** Whether so much is held that requests for stored messages should be turned away. */
    boolean isCrowded() {
        return heldBytes > CROWDED_BYTES;
    }

    private Held heldFor(long batch) {
        for (int i = held.size() - 1; i >= 0; i--) {
            if (held.get(i).batch == batch) {
                return held.get(i);
            }
        }
        Held added = new Held(batch, spare.isEmpty() ? new ByteSink(1024) : spare.removeLast());
        held.add(added);
        lane.afterCommit(batch, added);
        return added;
    }

    private void release(Held committed) {
        held.remove(committed);
        byte[] array = committed.messages.array();
        int end = committed.messages.size();
        for (int at = 0; at < end; at = message.payload().end()) {
            message.subject().wrap(array, at + LENGTHS_BYTES, Bytes.getInt(array, at));
            message.headers().wrap(array, message.subject().end(), Bytes.getInt(array, at + Integer.BYTES));
            message.payload().wrap(array, message.headers().end(), Bytes.getInt(array, at + 2 * Integer.BYTES));
            outlet.deliver(message.subject(), message);
        }
        heldBytes -= end;
        if (array.length <= MAX_RECYCLED_BYTES && spare.size() < 8) {
            spare.add(committed.messages.clear());
        }
    }
}
