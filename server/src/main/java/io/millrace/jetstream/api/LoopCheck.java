package io.millrace.jetstream.api;

import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.ConsumerOptions;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.stream.DeadLetterRule;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Refuses a consumer or a stream that would bring dead letters back to the consumer that gave them up. */
final class LoopCheck {
    /** JSON may spell any word so. Many clients escape {@code >}, which this leaves out. */
    private static final Pattern ESCAPED_LETTER = Pattern.compile("\\\\u00[5-7]");

    private LoopCheck() {}

    /** Runs the route's handler unless the request is refused. */
    static CompletableFuture<List<Object>> before(Route route, ApiRequest request, Neighbours neighbours) {
        CompletableFuture<Optional<LoopSearch.Loop>> search;
        try {
            search = switch (route.type()) {
                case CONSUMER_CREATE -> ofConsumer(request, neighbours);
                case STREAM_CREATE -> ofNewStream(request, neighbours);
                case STREAM_UPDATE -> ofUpdate(request, neighbours);
                default -> null;
            };
        } catch (ApiException unreadable) {
            // The handler knows which fault to name first.
            search = null;
        }
        if (search == null) {
            return route.handler().handle(request);
        }
        return search.thenCompose(loop -> {
            if (loop.isPresent()) {
                throw refusal(route.type(), loop.get());
            }
            return route.handler().handle(request);
        });
    }

    private static @Nullable CompletableFuture<Optional<LoopSearch.Loop>> ofConsumer(
            ApiRequest request, Neighbours neighbours) {
        if (!mentions(request, "dead_letter")) {
            return null;
        }
        ConsumerConfig config = request.body(Requests.ConsumerCreate.class).config();
        String subject = ConsumerOptions.of(config).deadLetter();
        String name = config.isDurable() ? config.durableName() : config.name();
        return subject.isEmpty()
                ? null
                : newSearch(request, neighbours)
                        .closedBy(new DeadLetterRule(request.stream(), name, config.filters(), subject));
    }

    /** It has no consumers yet, so few new streams lead anywhere. */
    private static @Nullable CompletableFuture<Optional<LoopSearch.Loop>> ofNewStream(
            ApiRequest request, Neighbours neighbours) {
        boolean leadsOn = mentions(request, "republish")
                || !neighbours.copiersOf(request.streamName()).isEmpty();
        return leadsOn && neighbours.configOf(request.streamName()) == null
                ? newSearch(request, neighbours).closedBy(configIn(request))
                : null;
    }

    private static @Nullable CompletableFuture<Optional<LoopSearch.Loop>> ofUpdate(
            ApiRequest request, Neighbours neighbours) {
        StreamConfig current = neighbours.configOf(request.streamName());
        StreamConfig next = configIn(request);
        return current == null || hasSameWays(current, next)
                ? null
                : newSearch(request, neighbours).closedBy(next);
    }

    private static boolean hasSameWays(StreamConfig current, StreamConfig next) {
        return current.subjects().equals(next.subjects())
                && current.sources().equals(next.sources())
                && Objects.equals(current.mirror(), next.mirror())
                && Objects.equals(current.subjectTransform(), next.subjectTransform())
                && Objects.equals(current.republish(), next.republish());
    }

    private static StreamConfig configIn(ApiRequest request) {
        StreamConfig config = request.body(Requests.StreamCreate.class).config();
        request.checkNameOf(config);
        return config;
    }

    /** It spares most requests a second reading. */
    private static boolean mentions(ApiRequest request, String word) {
        String body = request.message().payload().toString();
        return body.contains(word) || ESCAPED_LETTER.matcher(body).find();
    }

    private static LoopSearch newSearch(ApiRequest request, Neighbours neighbours) {
        Tenant tenant = request.tenant();
        return new LoopSearch(neighbours, tenant.name(), tenant.hosts().get(0).shard());
    }

    /** It names no other stream or consumer, which the caller may have no right to list. */
    private static ApiException refusal(ResponseType type, LoopSearch.Loop loop) {
        String key = ConsumerOptions.DEAD_LETTER_KEY;
        if (type != ResponseType.CONSUMER_CREATE) {
            return ErrorCode.STREAM_INVALID_CONFIG.exception("stream would form a loop with the " + key
                    + " of a consumer, whose dead letters would come back to it");
        }
        int others = loop.streams().size() - 1;
        return ErrorCode.CONSUMER_CREATE.exception("consumer metadata " + key + " forms a loop: what is sent to "
                + Json.quote(loop.rule().subject()) + " comes back to this consumer"
                + (others == 0 ? "" : " by way of " + others + " other stream(s)"));
    }
}
