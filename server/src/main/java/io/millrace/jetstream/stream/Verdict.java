package io.millrace.jetstream.stream;

import io.millrace.jetstream.model.ApiError;
import org.jspecify.annotations.Nullable;

/** What became of a message that was offered to a stream. It is reused, and holds until the stream's next offer. */
final class Verdict {
    private @Nullable ApiError error;
    private long sequence;
    private boolean duplicate;

    Verdict admitted(long nextSequence) {
        return set(null, nextSequence, false);
    }

    Verdict duplicateOf(long original) {
        return set(null, original, true);
    }

    Verdict refused(ApiError reason) {
        return set(reason, 0, false);
    }

    private Verdict set(@Nullable ApiError newError, long newSequence, boolean newDuplicate) {
        error = newError;
        sequence = newSequence;
        duplicate = newDuplicate;
        return this;
    }

    boolean isAdmitted() {
        return error == null && !duplicate;
    }

    boolean isDuplicate() {
        return duplicate;
    }

    @Nullable
    ApiError error() {
        return error;
    }

    /** The message's sequence, or its original's if it is a duplicate. */
    long sequence() {
        return sequence;
    }
}
