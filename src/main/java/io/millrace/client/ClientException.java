package io.millrace.client;

import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import org.jspecify.annotations.Nullable;

/** Why a command cannot go on, in words for the operator. It holds no secret. */
public final class ClientException extends RuntimeException {
    private final @Nullable ApiError refusal;

    public ClientException(String message) {
        this(message, null);
    }

    ClientException(String message, @Nullable ApiError refusal) {
        super(message);
        this.refusal = refusal;
    }

    /** Whether a server answered with that error. */
    public boolean is(ErrorCode kind) {
        return refusal != null && refusal.is(kind);
    }
}
