package io.millrace.protocol;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A reusable view of one message. Whoever is handed one may read it during that call, and must copy what it keeps. */
public final class Message {
    private final Slice subject = new Slice();
    private final Slice reply = new Slice();
    private final Slice headers = new Slice();
    private final Slice payload = new Slice();
    private @Nullable ClientIdentity sender;
    private @Nullable Trace trace;
    private int routesCrossed;
    private @Nullable BitSet refusals;
    private @Nullable String leafOrigin;

    /** What tells a requester that nobody listens. */
    public static Message noResponders(Slice reply) {
        Message status = new Message();
        status.subject.wrap(reply);
        Headers.end(Headers.begin(new ByteSink(32), 503, "")).viewIn(status.headers);
        return status;
    }

    public Slice subject() {
        return subject;
    }

    /** Empty when no reply is asked for. */
    public Slice reply() {
        return reply;
    }

    /** The whole block from {@code NATS/1.0} to its blank line, or empty. */
    public Slice headers() {
        return headers;
    }

    public Slice payload() {
        return payload;
    }

    /** The client that published this, or null if the server did. Of routed messages, only API requests have one. */
    public @Nullable ClientIdentity sender() {
        return sender;
    }

    public void sender(@Nullable ClientIdentity sender) {
        this.sender = sender;
    }

    /** Null unless the publisher asked for one. A {@link #copy} has none. */
    public @Nullable Trace trace() {
        return trace;
    }

    public void trace(@Nullable Trace trace) {
        this.trace = trace;
    }

    /** Whether it was sent on another server. Its sender cannot be paused, then. */
    public boolean cameByRoute() {
        return routesCrossed > 0;
    }

    /** Above 1 only if it was passed on because a queue group's member had just left. */
    public int routesCrossed() {
        return routesCrossed;
    }

    public void routesCrossed(int count) {
        routesCrossed = count;
    }

    /** The far side of the leaf connection that brought it into this cluster, to which it must not go back. */
    public @Nullable String leafOrigin() {
        return leafOrigin;
    }

    public void leafOrigin(@Nullable String origin) {
        leafOrigin = origin;
    }

    /** Headers and payload together. */
    public int size() {
        return headers.length() + payload.length();
    }

    /** A message with the same content that stays valid. */
    public Message copy() {
        Message copy = new Message();
        copy.subject.wrap(subject.copy());
        copy.reply.wrap(reply.copy());
        copy.headers.wrap(headers.copy());
        copy.payload.wrap(payload.copy());
        copy.sender = sender;
        copy.routesCrossed = routesCrossed;
        copy.leafOrigin = leafOrigin;
        return copy;
    }

    /** Where the members of a queue group have refused it, while it is passed on to others. A copy has none. */
    public @Nullable BitSet refusals() {
        return refusals;
    }

    public void refusals(@Nullable BitSet refusals) {
        this.refusals = refusals;
    }
}
