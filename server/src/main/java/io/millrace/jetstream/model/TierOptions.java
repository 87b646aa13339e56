package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.STREAM_INVALID_CONFIG;

import io.millrace.config.Sizes;
import io.millrace.io.GoDuration;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How much of a stream stays on disk, by its metadata. With neither limit, all of it does. */
public record TierOptions(OptionalLong localBytes, OptionalLong localAgeNanos) {
    public static final String BYTES_KEY = "millrace.local_bytes";
    public static final String AGE_KEY = "millrace.local_age";
    public static final TierOptions NONE = new TierOptions(OptionalLong.empty(), OptionalLong.empty());

    private static final Pattern DAYS = Pattern.compile("([0-9.]+)d([0-9].*)?");

    /** A smaller number without a unit was meant as seconds, and would send everything to the bucket. */
    private static final long LEAST_BARE_NANOS = 100_000_000;

    /** What {@link #check} would refuse sets nothing: a store may hold it from before these keys had a meaning. */
    public static TierOptions of(StreamConfig config) {
        return config.storage() == StorageType.FILE && !config.allowMsgCounter() ? of(config.metadata()) : NONE;
    }

    public static TierOptions of(Map<String, String> metadata) {
        return new TierOptions(
                read(metadata.get(BYTES_KEY), text -> Sizes.parse(text, true)),
                read(metadata.get(AGE_KEY), TierOptions::parseAge));
    }

    /** What a stream sets aside on each of its servers: its {@code max_bytes}, or the part of that which stays local. */
    public static long reservedBytes(StreamConfig config) {
        TierOptions options = of(config);
        long most = Math.max(0, config.maxBytes());
        return options.isSet() ? Math.min(most, options.localBytes.orElse(0)) : most;
    }

    public boolean isSet() {
        return !equals(NONE);
    }

    /** Refuses a bad value, or a stream that cannot have one, by name. */
    static void check(StreamConfig.Draft c) {
        TierOptions options = of(c.metadata);
        checkValue(c, BYTES_KEY, options.localBytes, "a whole number of bytes, or a size such as 256MB or 10Gi");
        checkValue(c, AGE_KEY, options.localAgeNanos, "a duration such as 90s, 1h30m or 7d");
        options.refuseIf(c.storage != StorageType.FILE, "needs file storage");
        options.refuseIf(
                c.allowMsgCounter, "can not be set on a counter stream, whose publishes read earlier messages");
    }

    /**
     * Refuses options that cannot be followed here, unless the stream has them already.
     *
     * @param current null for a new stream
     * @param obstacle null if there is none
     */
    public static void checkChange(StreamConfig next, @Nullable StreamConfig current, @Nullable String obstacle) {
        TierOptions options = of(next);
        if (obstacle != null) {
            options.refuseIf(current == null || !options.equals(of(current)), obstacle);
        }
    }

    private void refuseIf(boolean broken, String reason) {
        STREAM_INVALID_CONFIG.throwIf(
                broken && isSet(), "stream metadata " + (localBytes.isPresent() ? BYTES_KEY : AGE_KEY) + " " + reason);
    }

    private static void checkValue(StreamConfig.Draft c, String key, OptionalLong parsed, String expected) {
        String text = c.metadata.get(key);
        if (text != null && parsed.isEmpty()) {
            throw OptionKeys.STREAM.badValue(key, text, expected);
        }
    }

    private static OptionalLong read(@Nullable String text, ToLongFunction<String> parser) {
        try {
            long value = text == null ? -1 : parser.applyAsLong(text);
            return value < 0 ? OptionalLong.empty() : OptionalLong.of(value);
        } catch (IllegalArgumentException | ArithmeticException unreadable) {
            return OptionalLong.empty();
        }
    }

    /** A Go duration, which may begin with days, or nanoseconds as in the API's other durations. */
    private static long parseAge(String text) {
        if (text.chars().allMatch(c -> c >= '0' && c <= '9')) {
            long nanos = Long.parseLong(text);
            return nanos == 0 || nanos >= LEAST_BARE_NANOS ? nanos : -1;
        }
        Matcher days = DAYS.matcher(text);
        if (!days.matches()) {
            return GoDuration.parseNanos(text);
        }
        return Math.addExact(
                Math.multiplyExact(24, GoDuration.parseNanos(days.group(1) + "h")),
                days.group(2) == null ? 0 : GoDuration.parseNanos(days.group(2)));
    }
}
