package io.millrace.jetstream.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.io.Futures;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ApiLevel;
import io.millrace.jetstream.model.ClientInfo;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.stream.Bus;
import io.millrace.jetstream.stream.Host;
import io.millrace.protocol.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What every API call has in common: the API level, the reply or error, the counts and the audit. On the first shard. */
final class Dispatcher {
    static final String PREFIX = "$JS.API.";

    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
    private static final Slice AUDIT_SUBJECT = Slice.of(Advisory.API_SUBJECT);
    /** Beyond this, callers wait. */
    private static final int MAX_IN_FLIGHT = 256;

    private final Host host;
    private final Bus bus;
    private final Bus.Outlet audits;
    private final Identity identity;
    private final boolean strict;
    private final List<Bus.Registration> registrations = new ArrayList<>();
    private long total;
    private long errors;
    private volatile int inFlight;

    /** Who answers. */
    record Identity(String account, String server) {}

    Dispatcher(Host host, Bus bus, Identity identity, boolean strict) {
        this.host = host;
        this.bus = bus;
        this.audits = bus.newOutlet();
        this.identity = identity;
        this.strict = strict;
    }

    void serve(List<Route> routes) {
        for (Route route : routes) {
            String subject = PREFIX + route.pattern();
            int arguments =
                    (int) subject.chars().filter(c -> c == '*' || c == '>').count();
            int fixedLength = subject.length() - (2 * arguments - 1);
            registrations.add(bus.listen(
                    subject,
                    null,
                    message -> dispatch(route, new ApiRequest(message, fixedLength, arguments, strict)),
                    () -> inFlight > MAX_IN_FLIGHT));
        }
    }

    void close() {
        registrations.forEach(Bus.Registration::cancel);
    }

    long total() {
        return total;
    }

    long errors() {
        return errors;
    }

    ClientInfo clientOf(Message message) {
        return message.sender() == null
                ? ClientInfo.ofServer(identity.account, identity.server)
                : ClientInfo.of(message.sender(), identity.account, identity.server);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // only this shard writes it
    private void dispatch(Route route, ApiRequest request) {
        inFlight++;
        var unused = CompletableFuture.completedFuture(request)
                .thenCompose(checked -> {
                    if (!ApiLevel.permits(checked.message().headers())) {
                        throw ErrorCode.REQUIRED_API_LEVEL.exception();
                    }
                    return route.handler().handle(checked);
                })
                .whenCompleteAsync(
                        (parts, failure) -> {
                            inFlight--;
                            request.answered().complete(null);
                            respond(route.type(), request, parts, failure);
                        },
                        host.shard());
    }

    private void respond(ResponseType type, ApiRequest call, List<Object> parts, @Nullable Throwable failure) {
        Message request = call.message();
        errors += failure == null ? 0 : 1;
        byte[] response = failure == null ? type.render(parts.toArray()) : type.renderError(errorOf(failure, request));
        if (!request.reply().isEmpty()) {
            host.send(request.reply(), call.replyHeaders(), Slice.of(response));
        }
        boolean isAudited =
                failure != null || (type != ResponseType.STREAM_MSG_GET && type != ResponseType.CONSUMER_RESET);
        total += isAudited ? 1 : 0;
        if (isAudited && audits.hasInterest(AUDIT_SUBJECT)) {
            host.advise(
                    Advisory.apiAudit(
                            identity.server,
                            clientOf(request),
                            request.subject().toString(),
                            request.payload().toString(),
                            new String(response, UTF_8)),
                    0);
        }
    }

    static ApiError errorOf(Throwable failure, Message request) {
        Throwable cause = Futures.causeOf(failure);
        if (cause instanceof ApiException refusal) {
            return refusal.error();
        }
        LOG.error("Could not answer {}", request.subject(), cause);
        return ErrorCode.STREAM_GENERAL.error(String.valueOf(cause.getMessage()));
    }
}
