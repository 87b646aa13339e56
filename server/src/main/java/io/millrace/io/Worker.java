package io.millrace.io;

import java.util.concurrent.Executor;

/** A thread for blocking work, which runs its tasks one at a time and in order. */
public interface Worker extends Executor {
    void executeAfter(long delayNanos, Runnable task);

    /** For tasks that need no order and mostly wait for the disk, which serves several at once for the price of one. */
    default Executor sideBySide() {
        return this;
    }
}
