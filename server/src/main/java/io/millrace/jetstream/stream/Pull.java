package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.Requests;

/** A pull request that waits, and what it has yet to get. */
final class Pull {
    static final long NEVER = Long.MAX_VALUE;

    final Slice reply;
    final Requests.Pull request;
    final long expiresNanos;
    final Pace pace = new Pace();
    long messagesLeft;
    long bytesLeft;
    long heartbeatNanos;
    boolean served;
    /** The pin that it came with or has been given, or an empty string. */
    String pinId;

    Pull(Slice reply, Requests.Pull request, long now) {
        this.reply = reply;
        this.request = request;
        this.messagesLeft = Math.max(1, request.batch());
        this.bytesLeft = Math.max(0, request.maxBytes());
        this.expiresNanos = request.expires() == 0 ? NEVER : now + Math.min(request.expires(), Consumer.FOREVER_NANOS);
        this.pinId = request.id();
        putOffHeartbeat(now);
    }

    void putOffHeartbeat(long now) {
        long interval = request.idleHeartbeat();
        heartbeatNanos = interval > 0 ? now + Math.min(Math.max(interval, 1_000_000), Consumer.FOREVER_NANOS) : NEVER;
    }

    /** Whether it would rather hear that there is nothing more than wait for its expiry. */
    boolean endsWhenDrained() {
        return request.noWait() && (served || expiresNanos == NEVER);
    }

    int priority() {
        return (int) request.priority();
    }
}
