package io.millrace.client;

import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import org.jspecify.annotations.Nullable;

/** Why a command cannot go on, in words for the operator. It holds no secret. */
public final class ClientException extends RuntimeException {
    private final @Nullable ApiError refusal;
    private final String reason;

    public ClientException(String message) {
        this(message, null, message);
    }

    ClientException(String message, @Nullable ApiError refusal, String reason) {
        super(message);
        this.refusal = refusal;
        this.reason = reason;
    }

    /** Null unless a server answered with an error. */
    public @Nullable ApiError refusal() {
        return refusal;
    }

    /** Of a refusal, the server's words and hint alone. */
    public String reason() {
        return reason;
    }

    /** Whether a server answered with that error. */
    public boolean is(ErrorCode kind) {
        return refusal != null && refusal.is(kind);
    }
}
