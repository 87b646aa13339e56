package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.jetstream.stream.Publish.Header;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The messages of an atomic batch that are admitted but not yet stored. Admission adds them to the stream's state. */
final class Preceding {
    private final List<Staged> messages = new ArrayList<>();
    private final Set<String> ids = new HashSet<>();
    private final Map<String, OfSubject> bySubject = new HashMap<>();
    private final Slice scratch = new Slice();
    /** Most batches are never asked about a subject, so they are sorted only as far as one is. */
    private int sorted;

    private long bytes;
    private long addedMessages;
    private long addedBytes;

    private record OfSubject(int count, Staged last) {}

    /** Notes by how much the message being admitted makes a stream that discards new messages grow, net of what it displaces. */
    void grow(int messageCount, long byteCount) {
        addedMessages += messageCount;
        addedBytes += byteCount;
    }

    void add(Staged message, Publish view, int accountedBytes) {
        messages.add(message);
        bytes += accountedBytes;
        if (view.has(Header.MSG_ID)) {
            ids.add(view.value(Header.MSG_ID).toKey());
        }
    }

    List<Staged> messages() {
        return messages;
    }

    long bytes() {
        return bytes;
    }

    long addedMessages() {
        return addedMessages;
    }

    long addedBytes() {
        return addedBytes;
    }

    boolean hasId(Slice id) {
        return ids.contains(id.toKey());
    }

    int countOf(Slice subject) {
        OfSubject found = find(subject);
        return found == null ? 0 : found.count;
    }

    @Nullable
    Staged lastOf(Slice subject) {
        OfSubject found = find(subject);
        return found == null ? null : found.last;
    }

    private @Nullable OfSubject find(Slice subject) {
        for (; sorted < messages.size(); sorted++) {
            Staged message = messages.get(sorted);
            bySubject.merge(
                    message.subjectIn(scratch).toKey(),
                    new OfSubject(1, message),
                    (earlier, later) -> new OfSubject(earlier.count + 1, later.last));
        }
        return bySubject.get(subject.toKey());
    }
}
