package io.millrace.jetstream.model;

/**
 * The {@code error} member of a reply.
 *
 * @param code an HTTP status
 */
public record ApiError(int code, int errCode, String description) {
    public boolean is(ErrorCode kind) {
        return errCode == kind.number();
    }
}
