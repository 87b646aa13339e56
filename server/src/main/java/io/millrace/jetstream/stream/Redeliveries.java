package io.millrace.jetstream.stream;

import io.millrace.io.Timer;
import it.unimi.dsi.fastutil.longs.LongArrayFIFOQueue;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.LongConsumer;

/**
 * When pending messages fall due again. First deliveries time out in the order in which they were sent, so watching
 * them costs nothing per message; only those that were redelivered or postponed go into a heap.
 */
final class Redeliveries {
    private static final byte IN_ORDER = 0;
    private static final byte IN_HEAP = 1;
    private static final byte DUE = 2;

    private final ConsumerState state;
    private final PendingAcks pending;
    private final Stream stream;
    private final Timer timer;
    private final Runnable onDue;
    private final LongConsumer onExhausted;
    private final PriorityQueue<Deadline> heap = new PriorityQueue<>(1);
    private final LongArrayFIFOQueue due = new LongArrayFIFOQueue(0);
    private long watchedFrom;

    private record Deadline(long nanos, long sequence) implements Comparable<Deadline> {
        @Override
        public int compareTo(Deadline other) {
            return nanos != other.nanos ? Long.compare(nanos, other.nanos) : Long.compare(sequence, other.sequence);
        }
    }

    /** {@code onExhausted} is given each message that falls due with no deliveries left, while it is still pending. */
    Redeliveries(ConsumerState state, Stream stream, Runnable onDue, LongConsumer onExhausted) {
        this.state = state;
        this.pending = state.pending;
        this.stream = stream;
        this.onDue = onDue;
        this.onExhausted = onExhausted;
        this.timer = stream.newTimer(this::collect);
    }

    /** Works the deadlines out anew, after a start or a change of config. */
    void rebuild() {
        heap.clear();
        due.clear();
        watchedFrom = state.deliveredSequence + 1;
        for (int slot = pending.first(); slot >= 0; slot = pending.next(slot)) {
            pending.setMark(slot, IN_HEAP);
            heap.add(new Deadline(deadline(slot), pending.sequence(slot)));
        }
        timer.stop();
        if (!pending.isEmpty()) {
            timer.restart(0);
        }
    }

    /** First deliveries have been added to the pending ones. */
    void watchNew() {
        if (!pending.isEmpty()) {
            timer.startWithin(waitAfter(1));
        }
    }

    /** The message's wait has begun again. */
    void rearm(long sequence) {
        int slot = pending.find(sequence);
        if (slot < 0) {
            return;
        }
        if (heap.size() + due.size() > 4L * pending.size() + 1024) {
            rebuild();
        }
        long remaining = deadline(slot) - stream.now();
        if (remaining <= 0) {
            fallDue(slot);
        } else {
            pending.setMark(slot, IN_HEAP);
            heap.add(new Deadline(deadline(slot), sequence));
            timer.startWithin(remaining);
        }
    }

    /** Ends the wait of every pending message, to be followed by a {@link #rebuild}. */
    void hastenAll() {
        for (int slot = pending.first(); slot >= 0; slot = pending.next(slot)) {
            state.postpone(pending.sequence(slot), stream.now() - waitAfter(pending.deliveries(slot)));
        }
    }

    /** The next message to deliver again, or 0. */
    long peek() {
        while (!due.isEmpty()) {
            int slot = pending.find(due.firstLong());
            if (slot >= 0 && pending.mark(slot) == DUE) {
                return due.firstLong();
            }
            due.dequeueLong();
        }
        return 0;
    }

    /** At most how many are due. */
    int dueCount() {
        return peek() == 0 ? 0 : due.size();
    }

    /** How long an ack is awaited after that delivery. */
    long waitAfter(int deliveries) {
        List<Long> backoff = state.config.backoff();
        long wait = backoff.isEmpty() ? state.config.ackWait() : backoff.get(Math.min(deliveries, backoff.size()) - 1);
        // A policy without an ack wait never times out. The bound keeps sums with a time from overflowing.
        return wait <= 0 && backoff.isEmpty() ? Consumer.FOREVER_NANOS : Math.min(wait, Consumer.FOREVER_NANOS);
    }

    long deadline(int slot) {
        return pending.sentNanos(slot) + waitAfter(pending.deliveries(slot));
    }

    void stop() {
        timer.stop();
    }

    private void collect() {
        long now = stream.now();
        while (!heap.isEmpty() && heap.peek().nanos <= now) {
            Deadline expired = heap.remove();
            int slot = pending.find(expired.sequence);
            if (slot >= 0 && pending.mark(slot) == IN_HEAP && deadline(slot) == expired.nanos) {
                fallDue(slot);
            }
        }
        int slot = pending.ceiling(watchedFrom);
        for (; slot >= 0 && (pending.mark(slot) != IN_ORDER || deadline(slot) <= now); slot = pending.next(slot)) {
            watchedFrom = pending.sequence(slot) + 1;
            if (pending.mark(slot) == IN_ORDER) {
                fallDue(slot);
            }
        }
        if (slot >= 0) {
            timer.startWithin(deadline(slot) - now);
        }
        if (!heap.isEmpty()) {
            timer.startWithin(heap.peek().nanos - now);
        }
    }

    private void fallDue(int slot) {
        long most = state.config.maxDeliver();
        if (most > 0 && pending.deliveries(slot) >= most) {
            onExhausted.accept(pending.sequence(slot));
        } else if (pending.mark(slot) != DUE) {
            pending.setMark(slot, DUE);
            due.enqueue(pending.sequence(slot));
        }
        onDue.run();
    }
}
