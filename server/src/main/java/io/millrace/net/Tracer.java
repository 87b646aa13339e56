package io.millrace.net;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.config.AccountOptions;
import io.millrace.config.ClientOptions;
import io.millrace.config.Export;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import io.millrace.protocol.Trace;
import io.millrace.protocol.TracingHeaders;
import io.millrace.subject.Subjects;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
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

    /** The trace that the account asks for on behalf of a message with those headers, if any. */
    static @Nullable Trace sampled(Account account, Slice headers) {
        AccountOptions options = account.options();
        AccountOptions.MessageTrace wish = options == null ? null : options.messageTrace();
        return wish != null
                        && TracingHeaders.hasSampledParent(headers)
                        && !Trace.isDisabledIn(headers)
                        && ThreadLocalRandom.current().nextInt(100) < wish.samplingPercent()
                ? new Trace(Slice.of(wish.destination()), false, new CompletableFuture<>())
                : null;
    }

    /** Returns whether anyone took the message, or would have. It was sent to {@code unmapped}. */
    boolean publish(Account account, Slice unmapped, Message message, Trace trace, Router router, Shard shard) {
        TraceReport report = begin(account, unmapped, message, shard, null);
        // The original is the parser's, and must not keep the trace for the next message.
        Message traced = message.copy();
        traced.trace(trace);
        List<Router.Reached> reached = router.publishTraced(traced, trace.only());
        if (describe(reached, null, report, shard)) {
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
        return reached.stream().anyMatch(each -> takes(each, trace));
    }

    /** Returns whether a stream will say what it made of the message. The account is null in the sender's own. */
    private static boolean describe(
            List<Router.Reached> all, @Nullable String account, TraceReport report, Shard shard) {
        boolean reachedStream = false;
        for (Router.Reached reached : all) {
            Receiver receiver = reached.subscription().receiver();
            ClientIdentity client = receiver.identity();
            Router.Hop hop = reached.hop();
            if (hop != null) {
                boolean isService = hop.kind() == Export.Kind.SERVICE;
                List<Router.Reached> beyond = hop.beyond();
                if (isService || beyond != null) {
                    report.hop(now(shard), hop);
                }
                // The trace travels on with a request, but not with a stream's message.
                reachedStream |= beyond != null && describe(beyond, hop.account(), report, shard) && isService;
            } else if (client != null) {
                report.egress(
                        now(shard), client, account, reached.subscription(), reached.passedOver() ? NO_ECHO : null);
            } else {
                reachedStream |= receiver.isStream();
            }
        }
        return reachedStream;
    }

    private static boolean takes(Router.Reached reached, Trace trace) {
        Receiver receiver = reached.subscription().receiver();
        if (reached.hop() != null) {
            return !reached.passedOver() && reached.hop().taken();
        }
        return !reached.passedOver()
                && (!trace.only()
                        || receiver.identity() != null
                        || receiver.isStream()
                        || reached.subscription().isRemote());
    }

    void refused(Account account, Slice unmapped, Message message, Trace trace, Shard shard, String error) {
        send(account, begin(account, unmapped, message, shard, error), trace, shard);
    }

    private TraceReport begin(Account account, Slice unmapped, Message message, Shard shard, @Nullable String error) {
        TraceReport report = new TraceReport(message);
        report.ingress(now(shard), Objects.requireNonNull(message.sender()), account.name(), unmapped, error);
        if (!unmapped.contentEquals(message.subject())) {
            report.mapped(now(shard), message.subject());
        }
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
