package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import org.jspecify.annotations.Nullable;

/** What a consumer sends besides messages: statuses, heartbeats and flow control. */
final class Statuses {
    private final Stream stream;
    private final ConsumerState state;
    private final Backlog backlog;
    private final Bus.Outlet outlet;

    /** The latest pull that was turned away as faulty. */
    @Nullable
    Refusal lastRefusal;

    record Refusal(String description, long nanos) {}

    Statuses(Stream stream, ConsumerState state, Backlog backlog, Bus.Outlet outlet) {
        this.stream = stream;
        this.state = state;
        this.backlog = backlog;
        this.outlet = outlet;
    }

    void send(Slice to, int status, String description) {
        if (status != 404 && status != 408) {
            lastRefusal = new Refusal(description, stream.now());
        }
        control(to, Headers.begin(new ByteSink(64), status, description), Host.NOTHING);
    }

    /** An unfinished header block for an idle heartbeat. */
    ByteSink heartbeat() {
        ByteSink headers = Headers.begin(new ByteSink(128), 100, "Idle Heartbeat");
        Headers.add(headers, HeaderNames.LAST_CONSUMER, state.deliveredCount);
        return Headers.add(headers, HeaderNames.LAST_STREAM, backlog.passed());
    }

    /** Ends the header block and sends it with no payload, in order with the deliveries. */
    boolean control(Slice to, ByteSink headers, Slice reply) {
        Message message = new Message();
        message.subject().wrap(to);
        message.reply().wrap(reply);
        Headers.end(headers).viewIn(message.headers());
        return outlet.deliver(to, message);
    }
}
