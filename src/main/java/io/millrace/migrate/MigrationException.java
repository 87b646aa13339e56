package io.millrace.migrate;

import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import org.jspecify.annotations.Nullable;

/** Why a step cannot go on, in words for the operator. It holds no secret. */
public final class MigrationException extends RuntimeException {
    private final @Nullable ApiError refusal;

    MigrationException(String message) {
        this(message, null);
    }

    MigrationException(String message, @Nullable ApiError refusal) {
        super(message);
        this.refusal = refusal;
    }

    /** Whether a server answered with that error. */
    boolean is(ErrorCode kind) {
        return refusal != null && refusal.is(kind);
    }
}
