package io.millrace.jetstream.model;

import com.fasterxml.jackson.annotation.JsonIgnore;
import org.jspecify.annotations.Nullable;

/**
 * The {@code error} member of a reply.
 *
 * @param code an HTTP status
 * @param clue what the stream knew of the case. It is not on the wire, since not every caller may be told.
 */
public record ApiError(
        int code,
        int errCode,
        String description,
        @JsonIgnore @Nullable Clue clue) {
    /** A better hint than the table's, and whether it gives the name of a consumer that the caller did not give. */
    public record Clue(String hint, boolean namesConsumer) {}

    /** An error as it goes to another server. An earlier release passes over the clue. */
    public record Relayed(
            int code,
            int errCode,
            String description,
            @OmitEmpty @Nullable Clue clue) {
        public ApiError error() {
            return new ApiError(code, errCode, description, clue);
        }
    }

    public ApiError(int code, int errCode, String description) {
        this(code, errCode, description, null);
    }

    public boolean is(ErrorCode kind) {
        return errCode == kind.number();
    }

    public ApiError with(@Nullable Clue found) {
        return new ApiError(code, errCode, description, found);
    }

    public Relayed relayed() {
        return new Relayed(code, errCode, description, clue);
    }

    /** The hint that anyone may be given. */
    public String fix() {
        return ErrorTable.fixFor(this);
    }
}
