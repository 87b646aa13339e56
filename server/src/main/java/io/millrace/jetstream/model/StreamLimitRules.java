package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.PEDANTIC;
import static io.millrace.jetstream.model.ErrorCode.STREAM_INVALID_CONFIG;
import static io.millrace.jetstream.model.StreamConfigRules.exceeds;

import io.millrace.config.JetStreamOptions.Limits;
import io.millrace.io.GoDuration;

/** A stream's limits of count, size and age, and its duplicate window. */
final class StreamLimitRules {
    private static final long SHORTEST_PERIOD = 100_000_000L;
    private static final long DEFAULT_DUPLICATE_WINDOW = 120_000_000_000L;

    private StreamLimitRules() {}

    static void apply(StreamConfig.Draft c, boolean pedantic, Limits limits) {
        c.maxMsgs = limit(c.maxMsgs, "max_msgs", pedantic);
        c.maxMsgsPerSubject = limit(c.maxMsgsPerSubject, "max_msgs_per_subject", pedantic);
        c.maxBytes = limit(c.maxBytes, "max_bytes", pedantic);
        c.maxMsgSize = (int) limit(c.maxMsgSize, "max_msg_size", pedantic);
        c.maxConsumers = limit(c.maxConsumers, "max_consumers", pedantic);
        maxAge(c.maxAge);
        long longestWindow = limits.duplicateWindow().toNanos();
        if (c.duplicateWindow == 0 && c.mirror == null && c.sources.isEmpty()) {
            c.duplicateWindow = defaultWindow(c.maxAge, longestWindow, pedantic);
        }
        duplicateWindow(c.duplicateWindow, c.maxAge, longestWindow);
    }

    /** Spells "no limit" as -1. */
    static long limit(long value, String member, boolean pedantic) {
        PEDANTIC.throwIf(pedantic && value < -1, member + " must be set to -1");
        return value > 0 ? value : -1;
    }

    private static void maxAge(long maxAge) {
        STREAM_INVALID_CONFIG.throwIf(maxAge < 0, "max age can not be negative");
        STREAM_INVALID_CONFIG.throwIf(maxAge > 0 && maxAge < SHORTEST_PERIOD, "max age needs to be >= 100ms");
    }

    private static long defaultWindow(long maxAge, long longestWindow, boolean pedantic) {
        long window = DEFAULT_DUPLICATE_WINDOW;
        if (exceeds(window, longestWindow)) {
            PEDANTIC.throwIf(pedantic, "duplicate window limits are higher than current limits");
            window = longestWindow;
        }
        if (exceeds(window, maxAge)) {
            PEDANTIC.throwIf(pedantic, "duplicate window cannot be bigger than max age");
            window = maxAge;
        }
        return window;
    }

    private static void duplicateWindow(long window, long maxAge, long longestWindow) {
        STREAM_INVALID_CONFIG.throwIf(window < 0, "duplicates window can not be negative");
        STREAM_INVALID_CONFIG.throwIf(exceeds(window, maxAge), "duplicates window can not be larger then max age");
        STREAM_INVALID_CONFIG.throwIf(
                exceeds(window, longestWindow),
                "duplicates window can not be larger then server limit of " + GoDuration.format(longestWindow));
        STREAM_INVALID_CONFIG.throwIf(window > 0 && window < SHORTEST_PERIOD, "duplicates window needs to be >= 100ms");
    }
}
