package io.millrace.jetstream.model;

import org.jspecify.annotations.Nullable;

/** The answer to a publish. It has no {@code type}. {@code val} is a counter's new total. */
public record PubAck(
        @OmitEmpty @Nullable ApiError error,
        @OmitEmpty String hint,
        String stream,
        @OmitEmpty String domain,
        long seq,
        @OmitEmpty boolean duplicate,
        @OmitEmpty String val,
        @OmitEmpty String batch,
        @OmitEmpty long count) {
    public static PubAck refused(String stream, ApiError error) {
        return new PubAck(error, error.fix(), stream, "", 0, false, "", "", 0);
    }
}
