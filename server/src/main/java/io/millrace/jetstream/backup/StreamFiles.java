package io.millrace.jetstream.backup;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.regex.Pattern;

/** The files of a stream as nats-server stores it, by names such as {@code msgs/1.blk}. */
interface StreamFiles {
    /** The files that matter to us. The group is set for a consumer's, and is its name. */
    Pattern KNOWN = Pattern.compile("meta\\.(?:inf|sum|key)|msgs/(?:index\\.db|[1-9]\\d{0,9}\\.(?:blk|idx))"
            + "|obs/([^/]{1,255})/(?:meta\\.(?:inf|sum)|o\\.dat)");

    /** The size of each known file. */
    Map<String, Long> sizes();

    InputStream open(String name) throws IOException;

    default boolean has(String name) {
        return sizes().containsKey(name);
    }

    default byte[] readAll(String name) throws IOException {
        Long size = sizes().get(name);
        if (size == null) {
            throw new IOException("it is missing");
        }
        try (InputStream in = open(name)) {
            return Input.exactly(in, size);
        }
    }
}
