package io.millrace.store;

import io.millrace.io.Bucket;
import io.millrace.store.tier.ObjectName;
import io.millrace.store.tier.Tiering;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the objects of deleted streams. An empty file in the store stands for each such folder of the bucket, from
 * before the stream's own files go until no request can store anything there any more. It belongs to the bucket's worker.
 */
final class Sweeper {
    private static final Logger LOG = LoggerFactory.getLogger(Sweeper.class);
    private static final long RETRY_NANOS = Duration.ofSeconds(4).toNanos();
    /** Uploads that were under way have mostly ended after the first wait, and all of them after the second. */
    private static final List<Duration> WAITS = List.of(Duration.ofSeconds(5), Bucket.LONGEST_REQUEST);

    private final StoreLayout layout;
    private final @Nullable Tiering tiering;
    private volatile boolean closed;

    Sweeper(StoreLayout layout, @Nullable Tiering tiering) {
        this.layout = layout;
        this.tiering = tiering;
    }

    /** Takes up what earlier runs have left. */
    void start() {
        later(0, () -> {
            for (String name : layout.disk().list(layout.sweeps())) {
                if (name.matches("[0-9a-f]{16}")) {
                    later(0, () -> sweep(HexFormat.fromHexDigitsToLong(name), 0));
                }
            }
        });
    }

    void close() {
        closed = true;
    }

    /** Any worker may call it. Once it has returned, the folder will be emptied. */
    void add(long folder) throws IOException {
        layout.create(layout.sweeps());
        layout.disk().write(markOf(folder)).close();
        layout.disk().syncFolder(layout.sweeps());
        later(0, () -> sweep(folder, 0));
    }

    private void sweep(long folder, int pass) throws IOException {
        Bucket bucket = Objects.requireNonNull(tiering).bucket();
        String folderKey = ObjectName.folderKey(folder);
        List<String> keys = bucket.list(folderKey, "");
        for (; !keys.isEmpty(); keys = bucket.list(folderKey, keys.get(keys.size() - 1))) {
            for (String key : keys) {
                if (closed) {
                    return;
                } else if (ObjectName.parse(key) != null) {
                    bucket.delete(key);
                }
            }
        }
        if (pass < WAITS.size()) {
            later(WAITS.get(pass).toNanos(), () -> sweep(folder, pass + 1));
        } else {
            layout.disk().delete(markOf(folder));
        }
    }

    private void later(long delayNanos, Blocking.Action work) {
        if (tiering != null) {
            tiering.worker().executeAfter(delayNanos, () -> attempt(work));
        }
    }

    private void attempt(Blocking.Action work) {
        try {
            if (!closed) {
                work.run();
            }
        } catch (IOException e) {
            LOG.debug("The objects of a deleted stream stay for now: {}", Blocking.describe(e));
            later(RETRY_NANOS, work);
        }
    }

    private Path markOf(long folder) {
        return layout.sweeps().resolve(HexFormat.of().toHexDigits(folder));
    }
}
