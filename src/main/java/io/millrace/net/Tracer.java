package io.millrace.net;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.config.ClientOptions;
import io.millrace.io.Shard;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import io.millrace.protocol.Trace;
import io.millrace.subject.Subjects;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Publishes the messages that ask for a trace, and then their reports. Each call is made on the sender's shard. */
final class Tracer {
    private static final String NO_ECHO = "Not delivered because of no echo";

    private final ServerInfo server;
    private final String host;
    private final AtomicLong reports = new AtomicLong();

    Tracer(ServerInfo server, ClientOptions options) {
        this.server = server;
        this.host = options.host();
    }

    /** Returns whether anyone took the message, or would have. */
    boolean publish(Account account, Message message, Trace trace, Router router, Shard shard) {
        TraceReport report = begin(account, message, shard, null);
        boolean taken = false;
        boolean reachedStream = false;
        // The original is the parser's, and must not keep the trace for the next message.
        Message traced = message.copy();
        traced.trace(trace);
        for (Router.Reached reached : router.publishTraced(traced, trace.only())) {
            Receiver receiver = reached.subscription().receiver();
            ClientIdentity client = receiver.identity();
            if (client != null) {
                report.egress(now(shard), client, reached.subscription(), reached.passedOver() ? NO_ECHO : null);
            }
            reachedStream |= receiver.isStream();
            taken |= !reached.passedOver()
                    && (!trace.only()
                            || client != null
                            || receiver.isStream()
                            || reached.subscription().isRemote());
        }
        if (reachedStream) {
            var unused = trace.arrival()
                    .thenAcceptAsync(
                            arrival -> {
                                report.stream(now(shard), arrival);
                                send(account, report, trace, shard);
                            },
                            shard);
        } else {
            send(account, report, trace, shard);
        }
        return taken;
    }

    void refused(Account account, Message message, Trace trace, Shard shard, String error) {
        send(account, begin(account, message, shard, error), trace, shard);
    }

    private TraceReport begin(Account account, Message message, Shard shard, @Nullable String error) {
        TraceReport report = new TraceReport(message);
        report.ingress(now(shard), Objects.requireNonNull(message.sender()), account.name(), message.subject(), error);
        return report;
    }

    private void send(Account account, TraceReport report, Trace trace, Shard shard) {
        Router router = account.newRouter(shard);
        // Nobody can be made to wait for a report, so it is dropped where it would pile up.
        if (Subjects.isValidLiteral(trace.destination()) && !router.isCongested(trace.destination())) {
            router.publish(report.finish(now(shard), server, host, reports.incrementAndGet(), trace.destination()));
        }
    }

    private static Instant now(Shard shard) {
        return Instant.EPOCH.plusNanos(shard.now());
    }
}
