package io.millrace.jetstream.model;

import io.millrace.io.GoDuration;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** How much of a stream stays on disk, by its metadata. With neither limit, all of it does. */
public record TierOptions(OptionalLong localBytes, OptionalLong localAgeNanos) {
    public static final String BYTES_KEY = "millrace.local_bytes";
    public static final String AGE_KEY = "millrace.local_age";
    public static final TierOptions NONE = new TierOptions(OptionalLong.empty(), OptionalLong.empty());

    /** For a config that is in force. One stored before these keys had a meaning may have any value, which sets nothing. */
    public static TierOptions of(Map<String, String> metadata) {
        return new TierOptions(bytesOf(metadata.get(BYTES_KEY)), nanosOf(metadata.get(AGE_KEY)));
    }

    private static OptionalLong bytesOf(@Nullable String text) {
        try {
            return text == null ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(text));
        } catch (NumberFormatException e) {
            return OptionalLong.empty();
        }
    }

    private static OptionalLong nanosOf(@Nullable String text) {
        try {
            return text == null ? OptionalLong.empty() : OptionalLong.of(GoDuration.parseNanos(text));
        } catch (IllegalArgumentException e) {
            return OptionalLong.empty();
        }
    }
}
