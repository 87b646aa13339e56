package io.millrace.monitor;

import java.util.List;
import java.util.stream.Stream;

/** The part of a long list that a query asks for. */
record Page(long offset, long limit) {
    private static final int DEFAULT_LIMIT = 1024;

    static Page of(Query query) {
        long limit = query.number("limit");
        return new Page(Math.max(0, query.number("offset")), limit > 0 ? limit : DEFAULT_LIMIT);
    }

    <T> Stream<T> from(List<T> all) {
        return all.stream().skip(offset).limit(limit);
    }
}
