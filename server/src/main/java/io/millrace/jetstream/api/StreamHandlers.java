package io.millrace.jetstream.api;

import static io.millrace.jetstream.model.ResponseType.STREAM_CREATE;
import static io.millrace.jetstream.model.ResponseType.STREAM_DELETE;
import static io.millrace.jetstream.model.ResponseType.STREAM_INFO;
import static io.millrace.jetstream.model.ResponseType.STREAM_LIST;
import static io.millrace.jetstream.model.ResponseType.STREAM_MSG_DELETE;
import static io.millrace.jetstream.model.ResponseType.STREAM_MSG_GET;
import static io.millrace.jetstream.model.ResponseType.STREAM_NAMES;
import static io.millrace.jetstream.model.ResponseType.STREAM_PURGE;
import static io.millrace.jetstream.model.ResponseType.STREAM_UPDATE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.BucketException;
import io.millrace.io.Futures;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamConfigRules;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.stream.ApiGet;
import io.millrace.jetstream.stream.BucketWaits;
import io.millrace.jetstream.stream.Stream;
import io.millrace.jetstream.stream.StreamReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The API of streams and their messages. */
final class StreamHandlers {
    private static final Logger LOG = LoggerFactory.getLogger(StreamHandlers.class);

    /** What came from the bucket may be evicted, replaced or found lost before it is read. */
    private static final int MOST_FETCHES_PER_GET = 8;

    private final ReplyBudget replyBudget = new ReplyBudget();
    private final JetStreamOptions.Limits limits;
    private final ClusterInfo cluster;

    StreamHandlers(JetStreamOptions.Limits limits, String serverName) {
        this.limits = limits;
        this.cluster = new ClusterInfo(serverName);
    }

    List<Route> routes() {
        return List.of(
                new Route("STREAM.CREATE.*", STREAM_CREATE, this::create),
                new Route("STREAM.UPDATE.*", STREAM_UPDATE, this::update),
                new Route("STREAM.DELETE.*", STREAM_DELETE, this::delete),
                new Route("STREAM.INFO.*", STREAM_INFO, this::info),
                new Route("STREAM.NAMES", STREAM_NAMES, this::names),
                new Route("STREAM.LIST", STREAM_LIST, this::list),
                new Route("STREAM.PURGE.*", STREAM_PURGE, this::purge),
                new Route("STREAM.MSG.GET.*", STREAM_MSG_GET, this::getMessage),
                new Route("STREAM.MSG.DELETE.*", STREAM_MSG_DELETE, this::deleteMessage));
    }

    private CompletableFuture<List<Object>> create(ApiRequest request) {
        Requests.StreamCreate body = request.body(Requests.StreamCreate.class);
        request.checkNameOf(body.config());
        return request.catalog()
                .inTurn(() -> completedFuture(createOrFind(request, body)))
                .thenCompose(handle -> handle.read(Stream::info))
                .thenApply(info -> List.of(info, Replies.DID_CREATE));
    }

    private StreamHandle createOrFind(ApiRequest request, Requests.StreamCreate body) {
        StreamConfig config =
                StreamConfigRules.forCreate(body.config(), body.pedantic(), limits, request.catalog()::configOf);
        StreamHandle existing = request.catalog().find(config.name());
        if (existing == null) {
            StreamHandle created = request.catalog().create(config);
            LOG.info("Stream '{}' created by {}", request.streamName(), request.caller());
            return created;
        }
        Catalog.refuseIfOffline(existing);
        if (!existing.config().equals(config)) {
            throw ErrorCode.STREAM_NAME_EXIST.exception();
        }
        return existing;
    }

    private CompletableFuture<List<Object>> update(ApiRequest request) {
        Requests.StreamCreate body = request.body(Requests.StreamCreate.class);
        return request.catalog()
                .inTurn(() -> {
                    StreamConfig config = StreamConfigRules.normalize(
                            body.config(), body.pedantic(), limits, request.catalog()::configOf);
                    request.checkNameOf(config);
                    return request.catalog().update(request.catalog().named(request.stream()), config);
                })
                .thenApply(info -> {
                    LOG.info("Stream '{}' updated by {}", request.streamName(), request.caller());
                    return List.of(info);
                });
    }

    private CompletableFuture<List<Object>> delete(ApiRequest request) {
        request.requireNoBody();
        return request.catalog().deleteInTurn(request.stream()).thenApply(deleted -> {
            LOG.info("Stream '{}' deleted by {}", request.streamName(), request.caller());
            return List.of(Replies.SUCCESS);
        });
    }

    private CompletableFuture<List<Object>> info(ApiRequest request) {
        Requests.StreamDetails details =
                request.message().payload().isEmpty() ? Stream.NO_DETAILS : request.body(Requests.StreamDetails.class);
        return request.catalog().named(request.stream()).read(stream -> {
            StreamReport report = stream.report(details);
            return List.of(report.page(), stream.info(report.state(), cluster));
        });
    }

    private CompletableFuture<List<Object>> names(ApiRequest request) {
        Requests.StreamList body = request.body(Requests.StreamList.class);
        Paged<StreamHandle> page =
                Paged.of(request.catalog().capturing(body.subject()), body.offset(), Replies.Page.NAMES_LIMIT);
        List<String> names = page.items().stream().map(StreamHandle::name).toList();
        return completedFuture(List.of(page.page(), new Replies.StreamNames(names)));
    }

    private CompletableFuture<List<Object>> list(ApiRequest request) {
        Requests.StreamList body = request.body(Requests.StreamList.class);
        Paged<StreamHandle> page =
                Paged.of(request.catalog().capturing(body.subject()), body.offset(), Replies.Page.LIST_LIMIT);
        return Survey.ask(page.items(), Stream::info, (handle, info, failure) -> Optional.ofNullable(info))
                .thenApply(answers -> {
                    List<StreamInfo> infos = answers.stream()
                            .filter(Optional::isPresent)
                            .map(Optional::get)
                            .toList();
                    List<Object> parts = new ArrayList<>(List.of(page.page(), new Replies.StreamInfos(infos)));
                    Map<String, String> offline = new TreeMap<>();
                    page.items().forEach(handle -> offline.compute(handle.name(), (name, none) -> handle.failure()));
                    if (!offline.isEmpty()) {
                        parts.add(Map.of("missing", offline.keySet(), "offline", offline));
                    }
                    return parts;
                });
    }

    private CompletableFuture<List<Object>> purge(ApiRequest request) {
        Requests.Purge body = request.body(Requests.Purge.class);
        if (body.seq() > 0 && body.keep() > 0) {
            throw ErrorCode.BAD_REQUEST.exception();
        }
        return request.catalog()
                .named(request.stream())
                .change(stream -> stream.purge(body))
                .thenApply(purged -> {
                    LOG.info(
                            "Stream '{}' purged of {} message(s) by {}",
                            request.streamName(),
                            purged,
                            request.caller());
                    return List.of(new Replies.Purged(purged));
                });
    }

    private CompletableFuture<List<Object>> getMessage(ApiRequest request) {
        Requests.MessageGet body = request.requiredBody(Requests.MessageGet.class);
        boolean last = !body.lastBySubj().isEmpty();
        boolean next = !body.nextBySubj().isEmpty();
        boolean byTime = body.startTime() != null;
        if (body.batch() > 0
                || body.maxBytes() > 0
                || !(body.seq() > 0 || last || next || byTime)
                || (body.seq() > 0 && byTime)
                || (last && (body.seq() > 0 || next || byTime))) {
            throw ErrorCode.BAD_REQUEST.exception();
        }
        return get(request, request.catalog().named(request.stream()), body, MOST_FETCHES_PER_GET);
    }

    private CompletableFuture<List<Object>> get(
            ApiRequest request, StreamHandle handle, Requests.MessageGet body, int fetchesLeft) {
        ErrorCode.STREAM_TOO_MANY_REQUESTS.throwIf(fetchesLeft == 0);
        CompletableFuture<Void> over = new CompletableFuture<>();
        var unused = request.answered().thenRun(() -> over.complete(null));
        return handle.readAfter(
                        stream -> new ApiGet(stream, body).prepare().thenCompose(bytes -> awaitTurn(over, bytes)),
                        stream -> new ApiGet(stream, body).read())
                .thenCompose(message -> {
                    if (message.isPresent()) {
                        return completedFuture(List.of(new Replies.Got(message.get())));
                    }
                    over.complete(null);
                    return get(request, handle, body, fetchesLeft - 1);
                });
    }

    private CompletableFuture<Void> awaitTurn(CompletableFuture<Void> over, int bytes) {
        var unused = over.thenRun(() -> replyBudget.giveBack(bytes));
        return replyBudget.take(bytes);
    }

    private CompletableFuture<List<Object>> deleteMessage(ApiRequest request) {
        Requests.MessageDelete body = request.requiredBody(Requests.MessageDelete.class);
        return request.catalog()
                .named(request.stream())
                .begin(stream -> stream.deleteMessage(body).exceptionally(failure -> {
                    throw ErrorCode.STREAM_MSG_DELETE_FAILED.exception(whyUnerased(Futures.causeOf(failure)));
                }))
                .thenApply(erased -> List.of(Replies.SUCCESS));
    }

    private static String whyUnerased(Throwable cause) {
        return cause instanceof BucketException failure
                ? "the message is deleted, but its bytes are yet to be erased: " + BucketWaits.describe(failure.fault())
                : "the message is deleted, but its bytes could not be erased: " + cause.getMessage();
    }
}
