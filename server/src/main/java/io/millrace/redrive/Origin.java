package io.millrace.redrive;

import io.millrace.client.Api;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.DiscardPolicy;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.RetentionPolicy;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A stream that copies go to, as last seen. It foresees where an acknowledged copy would be lost or do harm. */
final class Origin {
    /** No less than a stream counts for a message besides its subject, headers and payload. */
    private static final int RECORD_OVERHEAD = 34;

    private final List<String> interests = new ArrayList<>();
    private StreamInfo info;
    private Addresses addresses;
    private long messages;
    private long bytes;

    Origin(StreamInfo info) {
        this.info = info;
        this.addresses = new Addresses(info.config());
    }

    /** @param keepCounts for a dry run, whose copies the stream does not show */
    void refresh(Api api, StreamInfo current, boolean keepCounts) {
        info = current;
        addresses = new Addresses(current.config());
        RetentionPolicy retention = current.config().retention();
        // Under limits, old messages are meant to make way, so only this run's copies count as being in the way.
        if (retention != RetentionPolicy.LIMITS && !(keepCounts && messages > 0)) {
            messages = current.state().messages();
            bytes = current.state().bytes();
        }
        interests.clear();
        if (retention == RetentionPolicy.INTEREST) {
            String name = current.config().name();
            api.names("CONSUMER.NAMES." + name).stream()
                    .map(consumer -> api.ask("CONSUMER.INFO." + name + "." + consumer))
                    .toList()
                    .stream()
                    .map(call -> call.readUnless(ErrorCode.CONSUMER_NOT_FOUND, ConsumerInfo.class))
                    .filter(Objects::nonNull)
                    .map(consumer -> consumer.config().filters())
                    .forEach(filters -> interests.addAll(filters.isEmpty() ? List.of(">") : filters));
        }
    }

    StreamInfo info() {
        return info;
    }

    /** Why it takes no copy at all, or null. */
    @Nullable
    String obstacle() {
        StreamConfig config = info.config();
        if (config.mirror() != null) {
            return "is a mirror, which takes no publishes";
        }
        if (config.sealed()) {
            return "is sealed";
        }
        if (config.noAck()) {
            return "has no_ack, so it would not confirm a copy";
        }
        if (config.allowMsgCounter()) {
            return "holds counters, and a copy would count twice";
        }
        if (config.subjects().isEmpty()) {
            return "captures no subject: it only has sources";
        }
        return config.duplicateWindow() <= 0 ? "has no duplicate_window, so a copy could be stored twice" : null;
    }

    @Nullable
    String addressOf(String subject) {
        return addresses.leadingTo(subject);
    }

    boolean wouldDrop(String subject) {
        return info.config().retention() == RetentionPolicy.INTEREST
                && interests.stream().noneMatch(filter -> Subjects.matches(filter, subject));
    }

    /** False if the stream would make room by discarding work. One that discards new messages answers for itself. */
    boolean reserve(int size) {
        StreamConfig config = info.config();
        boolean isFull = (config.maxMsgs() > 0 && messages >= config.maxMsgs())
                || (config.maxBytes() > 0 && bytes + size + RECORD_OVERHEAD > config.maxBytes());
        if (isFull && config.discard() == DiscardPolicy.OLD) {
            return false;
        }
        messages++;
        bytes += size + RECORD_OVERHEAD;
        return true;
    }
}
