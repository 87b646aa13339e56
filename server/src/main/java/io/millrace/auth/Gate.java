package io.millrace.auth;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The rules of entry that are in force, which a reload replaces. Any thread may use it. */
public final class Gate {
    private final List<Runnable> reviewers = new CopyOnWriteArrayList<>();
    private volatile Authenticator authenticator;
    private volatile Duration timeout;

    public Gate(Authenticator authenticator, Duration timeout) {
        this.authenticator = authenticator;
        this.timeout = timeout;
    }

    public Authenticator authenticator() {
        return authenticator;
    }

    /** How long a connection has to get in. */
    public Duration timeout() {
        return timeout;
    }

    public void replace(Authenticator next, Duration nextTimeout) {
        authenticator = next;
        timeout = nextTimeout;
        reviewAll();
    }

    /** Has every connection decided on anew, as after a revocation. */
    public void reviewAll() {
        reviewers.forEach(Runnable::run);
    }

    /** The task must only pass word to the shards of its connections. */
    public void onReview(Runnable task) {
        reviewers.add(task);
    }
}
