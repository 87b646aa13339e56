package io.millrace.jetstream.backup;

import io.millrace.jetstream.model.Timestamp;
import io.millrace.jetstream.stream.SavedConsumer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a stored stream holds besides its messages.
 *
 * @param lastSequence the last that was given out, whether or not its message is still there
 */
public record Remainder(
        long lastSequence,
        long lastTimeNanos,
        Map<String, SavedConsumer> consumers,
        @Nullable Timestamp created) {}
