package io.millrace.jetstream.backup;

import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamState;
import io.millrace.jetstream.stream.SavedConsumer;
import io.millrace.jetstream.stream.StreamSnapshot;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Compares what was read from nats-server's files with what our store gives back. */
public final class ImportCheck {
    private ImportCheck() {}

    /** Throws at the first difference. */
    public static void compare(
            MessageTally.Total read, Remainder rest, MessageTally.Total written, StreamSnapshot result)
            throws IOException {
        same("the messages", read, written);
        StreamState state = result.state();
        same("the message count", read.count(), state.messages());
        if (result.config().storage() == StorageType.FILE) {
            same("the bytes", read.bytes(), state.bytes());
        }
        if (rest.lastSequence() > 0) {
            same("the last sequence", rest.lastSequence(), state.lastSeq());
        }
        for (Map.Entry<String, SavedConsumer> source : rest.consumers().entrySet()) {
            SavedConsumer copy = result.consumers().get(source.getKey());
            if (copy != null) {
                compare("consumer " + source.getKey(), source.getValue().state(), copy.state(), result);
            } else if (!source.getValue().config().direct()) {
                throw new IOException("the check failed: consumer " + source.getKey() + " is missing");
            }
        }
    }

    private static void compare(
            String name, SavedConsumer.State source, SavedConsumer.State copy, StreamSnapshot result)
            throws IOException {
        same("the position of " + name, source.delivered(), copy.delivered());
        Set<Long> pending =
                source.pending().keySet().stream().filter(result::contains).collect(Collectors.toSet());
        same("the pending messages of " + name, pending.size(), copy.pending().size());
        for (long sequence : pending) {
            same(
                    "pending message " + sequence + " of " + name,
                    true,
                    copy.pending().containsKey(sequence));
        }
        // Letting go of a pending message that the stream no longer has may raise the floor.
        if (pending.size() == source.pending().size()) {
            same("the ack floor of " + name, source.ackFloor(), copy.ackFloor());
        }
    }

    private static <T> void same(String what, T expected, T actual) throws IOException {
        if (!expected.equals(actual)) {
            throw new IOException("the check of " + what + " failed: expected " + expected + ", found " + actual);
        }
    }
}
