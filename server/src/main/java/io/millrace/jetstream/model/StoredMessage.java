package io.millrace.jetstream.model;

/** A message in the reply to a get request. */
@SuppressWarnings("ArrayRecordComponent") // only ever rendered
public record StoredMessage(
        String subject,
        long seq,
        @OmitEmpty byte[] hdrs,
        @OmitEmpty byte[] data,
        Timestamp time) {}
