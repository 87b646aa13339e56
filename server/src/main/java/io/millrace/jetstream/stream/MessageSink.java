package io.millrace.jetstream.stream;

import io.millrace.io.Slice;

/** Takes a stream's stored messages in ascending order. The slices are valid only during the call. */
public interface MessageSink {
    void accept(long sequence, long timeNanos, Slice subject, Slice headers, Slice payload);
}
