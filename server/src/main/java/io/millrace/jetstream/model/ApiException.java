package io.millrace.jetstream.model;

/** A refused request. It is an answer and not a fault, so it has no stack trace. */
public final class ApiException extends RuntimeException {
    private final ApiError error;

    public ApiException(ApiError error) {
        super(error.description(), null, false, false);
        this.error = error;
    }

    public ApiError error() {
        return error;
    }
}
