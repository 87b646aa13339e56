package io.millrace.jetstream.api;

import io.millrace.io.Futures;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ApiLevel;
import io.millrace.jetstream.model.ClientInfo;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.stream.Bus;
import io.millrace.jetstream.stream.Host;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What every API call has in common: the API level, the reply or error, the counts and the audit. On the first shard. */
public final class Dispatcher {
    static final String PREFIX = "$JS.API.";

    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
    private static final Slice AUDIT_SUBJECT = Slice.of(Advisory.API_SUBJECT);
    /** Beyond this, callers wait. */
    private static final int MAX_IN_FLIGHT = 256;

    private final Tenant tenant;
    private final Host host;
    private final Bus bus;
    private final Bus.Outlet audits;
    private final Bus.Outlet replies;
    private final String serverName;
    private final boolean strict;
    private final List<Bus.Registration> registrations = new ArrayList<>();
    private volatile Supplier<String> clusterName = () -> "";
    private volatile Function<StreamName, @Nullable StreamConfig> streams = name -> null;
    private volatile @Nullable Whereabouts whereabouts;
    private volatile long total;
    private volatile long errors;
    private volatile int inFlight;

    Dispatcher(Tenant tenant, Host host, Bus bus, String serverName, boolean strict) {
        this.tenant = tenant;
        this.host = host;
        this.bus = bus;
        this.audits = bus.newOutlet();
        this.replies = bus.newOutlet();
        this.serverName = serverName;
        this.strict = strict;
    }

    /**
     * A reply as it goes to the client. A handler that has one from another server gives it as its only part.
     *
     * @param withClue the error, if it has a clue from which the client's own server may make a better hint
     */
    public record Answer(
            Slice headers,
            Slice body,
            boolean isError,
            String server,
            @Nullable ApiError withClue) {
        public Answer(Slice headers, Slice body, boolean isError, String server) {
            this(headers, body, isError, server, null);
        }
    }

    void joinCluster(Supplier<String> name) {
        clusterName = name;
    }

    /** Has requests about a stream that is being moved here go to its origin, and has hints made from what is known. */
    void findStreamsIn(Function<StreamName, @Nullable StreamConfig> configs, Whereabouts known) {
        whereabouts = known;
        streams = configs;
    }

    /** With a queue, the servers of a cluster share the requests, each taking those of its own clients. Any thread. */
    synchronized void serve(List<Route> routes, @Nullable String queue) {
        for (Route route : routes) {
            registrations.add(bus.listen(
                    PREFIX + route.pattern(),
                    queue,
                    message -> receive(route, message),
                    () -> inFlight > MAX_IN_FLIGHT));
        }
    }

    /** Takes these requests and never answers. */
    synchronized void ignore(List<String> patterns, @Nullable String queue) {
        patterns.forEach(pattern -> registrations.add(bus.listen(PREFIX + pattern, queue, message -> {}, () -> false)));
    }

    synchronized void serveDomain(String domain, @Nullable String queue, BooleanSupplier congested) {
        registrations.add(DomainAlias.serve(bus, domain, queue, congested));
    }

    /** Announces an event in this account. The copies of one event have the same id. */
    public void announce(Advisory advisory, String id) {
        Slice subject = Slice.of(advisory.subject());
        if (audits.hasInterest(subject)) {
            send(
                    audits,
                    subject,
                    new Slice(),
                    Slice.of(advisory.render(id, host.shard().dataNow(), host.domain())));
        }
    }

    synchronized void close() {
        registrations.forEach(Bus.Registration::cancel);
        registrations.clear();
    }

    public int inFlight() {
        return inFlight;
    }

    long total() {
        return total;
    }

    long errors() {
        return errors;
    }

    ClientInfo clientOf(ApiRequest request) {
        ClientIdentity sender = request.message().sender();
        ClientInfo client = sender == null
                ? ClientInfo.ofServer(tenant.name(), request.origin())
                : ClientInfo.of(sender, tenant.name(), request.origin());
        return client.inCluster(clusterName.get());
    }

    private void receive(Route route, Message message) {
        if (tenant.leavesToImport(message.subject())) {
            return;
        }
        ApiRequest request = new ApiRequest(tenant, route, message, strict, serverName);
        StreamConfig stream = tenant.isEnabled() ? streams.apply(request.streamName()) : null;
        Route taken = stream != null && stream.isArriving()
                ? Detour.take(route, message, stream, host.domain(), replies)
                : route;
        if (taken != null) {
            dispatch(taken, request);
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // only this shard writes it
    private void dispatch(Route route, ApiRequest request) {
        inFlight++;
        var unused = answer(route, request).whenComplete((answer, failure) -> {
            inFlight--;
            respond(
                    route.type(),
                    request,
                    answer != null ? answer : refusal(route, request, ErrorCode.CLUSTER_NOT_AVAIL.error()));
        });
    }

    /**
     * Answers a request that came to another server, which counts and audits it. It fails only with
     * {@link ErrorCode#CLUSTER_NOT_LEADER}, which means that it may be tried elsewhere.
     */
    public CompletableFuture<Answer> answer(Route route, Message message, String origin) {
        return answer(route, new ApiRequest(tenant, route, message, strict, origin));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the inner future is composed
    private CompletableFuture<Answer> answer(Route route, ApiRequest request) {
        tenant.catchUp();
        return CompletableFuture.completedFuture(request)
                .thenCompose(checked -> {
                    if (!ApiLevel.permits(checked.message().headers())) {
                        throw ErrorCode.REQUIRED_API_LEVEL.exception();
                    }
                    return route.handler().handle(checked);
                })
                .handleAsync((parts, failure) -> conclude(route, request, parts, failure), host.shard())
                .thenCompose(answer -> answer);
    }

    private CompletableFuture<Answer> conclude(
            Route route, ApiRequest request, List<Object> parts, @Nullable Throwable failure) {
        request.answered().complete(null);
        if (failure != null) {
            ApiError error = errorOf(failure, request.message());
            ErrorCode.CLUSTER_NOT_LEADER.throwIf(error.is(ErrorCode.CLUSTER_NOT_LEADER));
            return hinted(route, request, error, request.replyHeaders(), serverName);
        }
        if (parts.size() == 1 && parts.get(0) instanceof Answer ready) {
            // Only this server knows what its client may be told.
            return ready.withClue == null
                    ? CompletableFuture.completedFuture(ready)
                    : hinted(route, request, ready.withClue, ready.headers, ready.server);
        }
        Slice body = Slice.of(route.type().render(parts.toArray()));
        return CompletableFuture.completedFuture(new Answer(request.replyHeaders(), body, false, serverName));
    }

    private CompletableFuture<Answer> hinted(
            Route route, ApiRequest request, ApiError error, Slice headers, String server) {
        Whereabouts known = whereabouts;
        CompletableFuture<String> hint = known == null
                ? CompletableFuture.completedFuture(error.fix())
                : new Hints(known, streams).of(error, route.type(), request);
        return hint.thenApply(text -> new Answer(
                headers,
                Slice.of(route.type().renderError(error, text)),
                true,
                server,
                error.clue() == null ? null : error));
    }

    private Answer refusal(Route route, ApiRequest request, ApiError error) {
        return new Answer(request.replyHeaders(), Slice.of(route.type().renderError(error)), true, serverName);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // only this shard writes them
    private void respond(ResponseType type, ApiRequest call, Answer answer) {
        Message request = call.message();
        errors += answer.isError ? 1 : 0;

        boolean isAudited =
                answer.isError || (type != ResponseType.STREAM_MSG_GET && type != ResponseType.CONSUMER_RESET);
        total += isAudited ? 1 : 0;
        if (!request.reply().isEmpty()) {
            send(replies, request.reply(), answer.headers, answer.body);
        }
        if (isAudited && audits.hasInterest(AUDIT_SUBJECT)) {
            Advisory audit = Advisory.apiAudit(
                    answer.server,
                    clientOf(call),
                    request.subject().toString(),
                    request.payload().toString(),
                    answer.body.toString());
            send(audits, AUDIT_SUBJECT, new Slice(), Slice.of(host.render(audit)));
        }
    }

    private static void send(Bus.Outlet outlet, Slice subject, Slice headers, Slice payload) {
        Message message = new Message();
        message.subject().wrap(subject);
        message.headers().wrap(headers);
        message.payload().wrap(payload);
        outlet.deliver(subject, message);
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
