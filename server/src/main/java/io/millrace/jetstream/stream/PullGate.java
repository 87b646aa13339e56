package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import java.util.ArrayDeque;

/**
 * Lets a pull in only once it is certain that no other leader had confirmed an ack before it was sent. A busy leader
 * always knows that, and an idle one has to ask its followers first.
 */
final class PullGate {
    private static final int MOST_HELD = 4096;

    private record Held(long number, Slice reply, Slice body) {}

    private final Consumer consumer;
    private final Stream stream;
    private final PullQueue queue;
    private final ArrayDeque<Held> held = new ArrayDeque<>(0);
    private long arrivals;

    PullGate(Consumer consumer, Stream stream, PullQueue queue) {
        this.consumer = consumer;
        this.stream = stream;
        this.queue = queue;
    }

    void request(Slice reply, Slice body) {
        if (stream.machine.log.isUnrivalled()) {
            admitThrough(arrivals);
            queue.request(reply, body);
        } else if (held.size() >= MOST_HELD) {
            consumer.statuses.send(reply, 409, "Exceeded MaxWaiting");
        } else {
            long number = ++arrivals;
            held.add(new Held(number, reply.copy(), body.copy()));
            stream.afterCommit(() -> stream.guard(() -> admitThrough(number)));
        }
    }

    private void admitThrough(long number) {
        while (!held.isEmpty() && held.element().number <= number) {
            Held pull = held.remove();
            queue.request(pull.reply, pull.body);
        }
    }

    void close(String reason) {
        held.forEach(pull -> consumer.statuses.send(pull.reply, 409, reason));
        held.clear();
    }
}
