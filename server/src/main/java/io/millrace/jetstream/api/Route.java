package io.millrace.jetstream.api;

import io.millrace.jetstream.model.ResponseType;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * One row of the API.
 *
 * @param pattern the subject after {@code $JS.API.}, with all its wildcards at the end
 */
public record Route(String pattern, ResponseType type, Handler handler) {
    /** How much of the pattern comes before its wildcards. */
    int fixedLength() {
        int wildcard = pattern.indexOf('*');
        return wildcard >= 0 ? wildcard : pattern.length() - (pattern.endsWith(">") ? 1 : 0);
    }

    /** Runs on the first shard, and gives the parts of the reply. It refuses by throwing {@code ApiException}. */
    public interface Handler {
        CompletableFuture<List<Object>> handle(ApiRequest request);
    }
}
