package io.millrace.cluster.peer;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Questions to other servers, and to this one in the same way. It belongs to the first shard, where answers come too.
 * A call that fails with {@link ErrorCode#CLUSTER_NOT_LEADER} has had no effect and may be made again; after
 * {@link ErrorCode#CLUSTER_NOT_AVAIL}, nobody knows.
 */
public final class Calls implements Links.Watcher {
    private static final Logger LOG = LoggerFactory.getLogger(Calls.class);
    private static final Operation.Codec<ApiError.Relayed> ERROR = Operation.Codec.json(ApiError.Relayed.class);
    /** An erasure copies a segment and takes checkpoints. A server that falls silent is given up much sooner. */
    private static final long PATIENCE_NANOS = Duration.ofSeconds(60).toNanos();

    private static final int QUESTION = 0;
    private static final int ANSWER = 1;
    private static final int REFUSAL = 2;
    private static final long NO_ANSWER_WANTED = 0;

    /** It refuses by throwing {@link ApiException}, and may complete on any thread. */
    public interface Handler<Q, A> {
        CompletableFuture<A> answer(String from, Q question);
    }

    private record Service<Q, A>(Operation<Q, A> operation, Handler<Q, A> handler) {
        CompletableFuture<A> answer(String from, Q question) {
            return CompletableFuture.completedFuture(question).thenCompose(asked -> handler.answer(from, asked));
        }

        CompletableFuture<Slice> answerBytes(String from, Slice question) {
            return CompletableFuture.completedFuture(question)
                    .thenCompose(
                            bytes -> answer(from, operation.question().read().apply(bytes)))
                    .thenApply(operation.answer().write());
        }
    }

    private record Call(String server, long madeNanos, CompletableFuture<Slice> answer) {}

    private final Links links;
    private final Shard shard;
    private final Timer expiry;
    private final Map<String, Service<?, ?>> services = new HashMap<>();
    private final Map<Long, Call> open = new LinkedHashMap<>();
    private long lastId;

    /** {@code firstId} differs from start to start, so that no late answer is taken for another's. */
    public Calls(Links links, Shard shard, long firstId) {
        this.links = links;
        this.shard = shard;
        this.lastId = firstId >>> 2;
        this.expiry = shard.newTimer(this::expire);
        links.serve(Links.Channel.CALLS, (server, frame) -> shard.execute(() -> receive(server, frame)));
        links.watch(this);
    }

    public static boolean mayRetry(Throwable failure) {
        return Futures.causeOf(failure) instanceof ApiException refusal
                && refusal.error().is(ErrorCode.CLUSTER_NOT_LEADER);
    }

    public <Q, A> void serve(Operation<Q, A> operation, Handler<Q, A> handler) {
        services.put(operation.name(), new Service<>(operation, handler));
    }

    @SuppressWarnings("unchecked") // a service is filed under its operation
    public <Q, A> CompletableFuture<A> call(String server, Operation<Q, A> operation, Q question) {
        if (server.equals(links.self())) {
            Service<Q, A> service = (Service<Q, A>) services.get(operation.name());
            return service == null
                    ? CompletableFuture.failedFuture(ErrorCode.CLUSTER_NOT_LEADER.exception())
                    : service.answer(server, question).whenCompleteAsync((answer, failure) -> {}, shard);
        }
        if (!send(server, ++lastId, operation, question)) {
            return CompletableFuture.failedFuture(ErrorCode.CLUSTER_NOT_LEADER.exception());
        }
        Call call = new Call(server, shard.clock().monotonicNanos(), new CompletableFuture<>());
        open.put(lastId, call);
        expiry.startWithin(PATIENCE_NANOS);
        return call.answer.thenApply(operation.answer().read());
    }

    /** Tells another server, if it can be reached. */
    public <Q> void tell(String server, Operation<Q, Operation.Nothing> operation, Q news) {
        send(server, NO_ANSWER_WANTED, operation, news);
    }

    private <Q> boolean send(String server, long id, Operation<Q, ?> operation, Q question) {
        ByteSink head = begin(QUESTION, id).putSized(operation.name());
        return send(server, head, operation.question().write().apply(question));
    }

    private static ByteSink begin(int kind, long id) {
        return new ByteSink(48).putCode(Links.Channel.CALLS).putByte(kind).putLong(id);
    }

    private boolean send(String server, ByteSink head, Slice body) {
        return links.send(shard, server, List.of(head.viewIn(new Slice()), body));
    }

    private void receive(String server, byte[] frame) {
        ByteSource in = new ByteSource(frame, 1, frame.length - 1);
        int kind = in.getByte();
        long id = in.getLong();
        if (kind == QUESTION) {
            answer(server, id, services.get(in.getSizedText()), in.getRest(new Slice()));
            return;
        }
        Call call = open.remove(id);
        Slice body = in.getRest(new Slice());
        if (call != null && kind == ANSWER) {
            call.answer.complete(body);
        } else if (call != null) {
            call.answer.completeExceptionally(
                    new ApiException(ERROR.read().apply(body).error()));
        }
    }

    private void answer(String server, long id, @Nullable Service<?, ?> service, Slice question) {
        CompletableFuture<Slice> answer = service == null
                ? CompletableFuture.failedFuture(ErrorCode.CLUSTER_NOT_LEADER.exception())
                : service.answerBytes(server, question);
        var unused = answer.whenCompleteAsync(
                (body, failure) -> {
                    Slice bytes = failure == null
                            ? body
                            : ERROR.write().apply(errorOf(failure, server).relayed());
                    if (id != NO_ANSWER_WANTED) {
                        send(server, begin(failure == null ? ANSWER : REFUSAL, id), bytes);
                    }
                },
                shard);
    }

    private static ApiError errorOf(Throwable failure, String server) {
        if (Futures.causeOf(failure) instanceof ApiException refusal) {
            return refusal.error();
        }
        LOG.error("Could not answer server {}", server, failure);
        return ErrorCode.CLUSTER_NOT_AVAIL.error();
    }

    private void expire() {
        long now = shard.clock().monotonicNanos();
        giveUp(call -> now - call.madeNanos >= PATIENCE_NANOS);
        if (!open.isEmpty()) {
            expiry.restart(PATIENCE_NANOS / 10);
        }
    }

    private void giveUp(Predicate<Call> which) {
        List<Call> hopeless = open.values().stream().filter(which).toList();
        open.values().removeIf(which);
        hopeless.forEach(call -> call.answer.completeExceptionally(ErrorCode.CLUSTER_NOT_AVAIL.exception()));
    }

    @Override
    public void found(String server) {}

    @Override
    public void lost(String server) {
        giveUp(call -> call.server.equals(server));
    }
}
