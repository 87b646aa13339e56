package io.millrace.jetstream.api;

import io.millrace.jetstream.model.Replies;
import java.util.Collection;
import java.util.List;

/** One page of a listing. */
public record Paged<T>(Replies.Page page, List<T> items) {
    public static <T> Paged<T> of(Collection<T> all, long offset, int limit) {
        long from = Math.min(Math.max(0, offset), all.size());
        return new Paged<>(
                new Replies.Page(all.size(), from, limit),
                List.copyOf(all).subList((int) from, (int) Math.min(from + limit, all.size())));
    }
}
