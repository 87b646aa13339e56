package io.millrace.jetstream.api;

import io.millrace.io.Futures;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Explanation;
import io.millrace.jetstream.stream.Explainer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Answers {@code MILLRACE.EXPLAIN} on the server that serves the stream. */
final class ExplainHandler {
    private ExplainHandler() {}

    static CompletableFuture<List<Object>> explain(ApiRequest request) {
        request.requireNoBody();
        StreamHandle handle = request.catalog().named(request.stream());
        Explainer.Access access = new Explainer.Access(
                mayAsk(request, "STREAM.INFO." + request.stream()),
                mayAsk(request, "CONSUMER.MSG.NEXT." + request.stream() + "." + request.consumer()));
        return handle.read(stream -> Explainer.explain(stream, request.consumer(), access))
                .exceptionally(ExplainHandler::ifOffline)
                .thenApply(List::of);
    }

    private static boolean mayAsk(ApiRequest request, String operation) {
        return request.tenant().errandsOf(request).stream()
                .allMatch(errands -> errands.mandate().mayPublishAll(Dispatcher.PREFIX + operation));
    }

    private static Explanation ifOffline(Throwable failure) {
        if (Futures.causeOf(failure) instanceof ApiException refusal
                && refusal.error().is(ErrorCode.STREAM_OFFLINE_REASON)) {
            return new Explanation(
                    Explanation.Cause.STREAM_OFFLINE,
                    "The server cannot serve the stream (%s); put right what its log names and restart it, or check the store with `millrace store verify`."
                            .formatted(refusal.error().description()));
        }
        throw new CompletionException(Futures.causeOf(failure));
    }
}
