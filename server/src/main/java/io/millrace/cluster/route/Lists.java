package io.millrace.cluster.route;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** A list in a frame: a count, then the items. */
final class Lists {
    private Lists() {}

    static <T> List<T> read(ByteSource in, Function<ByteSource, T> item) {
        List<T> items = new ArrayList<>();
        for (long left = in.getVarint(); left > 0; left--) {
            items.add(item.apply(in));
        }
        return items;
    }

    static <T> ByteSink write(ByteSink out, List<T> items, Consumer<T> item) {
        out.putVarint(items.size());
        items.forEach(item);
        return out;
    }
}
