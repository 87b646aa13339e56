package io.millrace.jetstream.api;

import static io.millrace.jetstream.model.ResponseType.CONSUMER_CREATE;
import static io.millrace.jetstream.model.ResponseType.CONSUMER_DELETE;
import static io.millrace.jetstream.model.ResponseType.CONSUMER_EXPLAIN;
import static io.millrace.jetstream.model.ResponseType.CONSUMER_INFO;
import static io.millrace.jetstream.model.ResponseType.CONSUMER_LIST;
import static io.millrace.jetstream.model.ResponseType.CONSUMER_NAMES;
import static io.millrace.jetstream.model.ResponseType.CONSUMER_PAUSE;
import static io.millrace.jetstream.model.ResponseType.CONSUMER_RESET;
import static io.millrace.jetstream.model.ResponseType.CONSUMER_UNPIN;

import io.millrace.io.ByteSink;
import io.millrace.jetstream.model.ConsumerAddress;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.ConsumerConfigRules;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jetstream.model.Topology;
import io.millrace.jetstream.stream.Consumer;
import io.millrace.jetstream.stream.Consumers;
import io.millrace.jetstream.stream.Stream;
import io.millrace.jetstream.stream.origin.StreamIdentity;
import io.millrace.protocol.Headers;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/** The API of consumers. Pulls and acks do not come this way: each consumer listens for its own. */
final class ConsumerHandlers {
    private final Topology topology;

    ConsumerHandlers(Topology topology) {
        this.topology = topology;
    }

    List<Route> routes() {
        return List.of(
                new Route("CONSUMER.CREATE.*", CONSUMER_CREATE, request -> put(request, false)),
                new Route("CONSUMER.CREATE.*.*", CONSUMER_CREATE, request -> put(request, false)),
                new Route("CONSUMER.CREATE.*.*.>", CONSUMER_CREATE, request -> put(request, false)),
                new Route("CONSUMER.DURABLE.CREATE.*.*", CONSUMER_CREATE, request -> put(request, true)),
                new Route("CONSUMER.INFO.*.*", CONSUMER_INFO, this::info),
                new Route("CONSUMER.DELETE.*.*", CONSUMER_DELETE, this::delete),
                new Route("CONSUMER.NAMES.*", CONSUMER_NAMES, this::names),
                new Route("CONSUMER.LIST.*", CONSUMER_LIST, this::list),
                new Route("CONSUMER.PAUSE.*.*", CONSUMER_PAUSE, this::pause),
                new Route("CONSUMER.UNPIN.*.*", CONSUMER_UNPIN, this::unpin),
                new Route("CONSUMER.RESET.*.*", CONSUMER_RESET, this::reset),
                new Route("MILLRACE.EXPLAIN.*.*", CONSUMER_EXPLAIN, request -> ExplainHandler.explain(request)));
    }

    private CompletableFuture<List<Object>> put(ApiRequest request, boolean durable) {
        Requests.ConsumerCreate body = request.body(Requests.ConsumerCreate.class);
        ConsumerConfig config = new ConsumerAddress(request.stream(), request.consumer(), request.argument(2), durable)
                .check(body, topology);
        return request.catalog().named(request.stream()).change(stream -> {
            if (!config.direct() && !config.sourcing()) {
                return List.of(stream.consumers()
                        .put(config, body.action(), body.pedantic())
                        .info());
            }
            String expected = StreamIdentity.in(request.message().headers());
            if (expected != null && !expected.isEmpty() && !expected.equals(stream.identity())) {
                throw ErrorCode.CONSUMER_STREAM_IDENTITY_MISMATCH.exception(stream.identity());
            }
            Consumer consumer = stream.consumers().put(config, body.action(), body.pedantic());
            identify(stream, request);
            return List.of(consumer.info());
        });
    }

    private static void identify(Stream stream, ApiRequest request) {
        request.setReplyHeaders(StreamIdentity.endWith(Headers.begin(new ByteSink(64)), stream.identity()));
    }

    private CompletableFuture<List<Object>> info(ApiRequest request) {
        request.requireNoBody();
        return request.catalog()
                .named(request.stream())
                .read(stream ->
                        List.of(stream.consumers().named(request.consumer()).info()));
    }

    private CompletableFuture<List<Object>> delete(ApiRequest request) {
        request.requireNoBody();
        return change(request, (consumers, consumer) -> {
            consumers.delete(consumer);
            return List.of(Replies.SUCCESS);
        });
    }

    private CompletableFuture<List<Object>> names(ApiRequest request) {
        long offset = request.body(Requests.ConsumerList.class).offset();
        return request.catalog().named(request.stream()).read(stream -> {
            Paged<Consumer> page = Paged.of(stream.consumers().listed(), offset, Replies.Page.NAMES_LIMIT);
            return List.of(
                    page.page(),
                    new Replies.ConsumerNames(
                            page.items().stream().map(Consumer::name).toList()));
        });
    }

    private CompletableFuture<List<Object>> list(ApiRequest request) {
        long offset = request.body(Requests.ConsumerList.class).offset();
        return request.catalog().named(request.stream()).read(stream -> {
            Paged<Consumer> page = Paged.of(stream.consumers().listed(), offset, Replies.Page.LIST_LIMIT);
            return List.of(
                    page.page(),
                    new Replies.ConsumerInfos(
                            page.items().stream().map(Consumer::info).toList()));
        });
    }

    private CompletableFuture<List<Object>> pause(ApiRequest request) {
        Timestamp until = request.body(Requests.Pause.class).pauseUntil();
        return change(request, (consumers, consumer) -> {
            consumers.pause(consumer, until);
            long remaining = consumer.pauseRemaining();
            Timestamp end = Objects.requireNonNullElse(consumer.config().pauseUntil(), Timestamp.ZERO);
            return List.of(new Replies.Paused(remaining > 0, end, remaining));
        });
    }

    private CompletableFuture<List<Object>> unpin(ApiRequest request) {
        Requests.Unpin body = request.lenientBody(Requests.Unpin.class);
        ConsumerConfigRules.checkUnpin(body);
        return change(request, (consumers, consumer) -> {
            consumer.unpin(body.group());
            return List.of();
        });
    }

    private CompletableFuture<List<Object>> reset(ApiRequest request) {
        long sequence = request.lenientBody(Requests.Reset.class).seq();
        return request.catalog().named(request.stream()).change(stream -> {
            Consumer consumer = stream.consumers().named(request.consumer());
            Replies.Reset reset = new Replies.Reset(stream.consumers().reset(consumer, sequence));
            if (StreamIdentity.in(request.message().headers()) != null) {
                identify(stream, request);
            }
            return List.of(consumer.info(), reset);
        });
    }

    private CompletableFuture<List<Object>> change(
            ApiRequest request, BiFunction<Consumers, Consumer, List<Object>> change) {
        return request.catalog()
                .named(request.stream())
                .change(stream ->
                        change.apply(stream.consumers(), stream.consumers().named(request.consumer())));
    }
}
