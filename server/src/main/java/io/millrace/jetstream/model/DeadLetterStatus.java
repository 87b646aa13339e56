package io.millrace.jetstream.model;

import org.jspecify.annotations.Nullable;

/**
 * A consumer's dead letters that their target has yet to confirm.
 *
 * @param oldestSeq the stream sequence of the one that has waited longest, or 0
 * @param oldestSince when that one ran out of deliveries or was terminated
 * @param lastRefusal why they are held up; empty while they move
 * @param dropped how many the stream removed, by a limit or on request, before they had been moved
 */
public record DeadLetterStatus(
        String subject,
        long waiting,
        @OmitEmpty long oldestSeq,
        @OmitEmpty @Nullable Timestamp oldestSince,
        @OmitEmpty String lastRefusal,
        @OmitEmpty long dropped) {}
