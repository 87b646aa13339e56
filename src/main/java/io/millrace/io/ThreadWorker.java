package io.millrace.io;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker on a real thread, which starts with the first task. Tasks given after {@link #close} are dropped. */
public final class ThreadWorker implements Worker, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ThreadWorker.class);

    private final ScheduledThreadPoolExecutor thread;

    public ThreadWorker(String name) {
        thread = new ScheduledThreadPoolExecutor(
                1, task -> new Thread(task, name), new ThreadPoolExecutor.DiscardPolicy());
        thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    @Override
    public void execute(Runnable task) {
        executeAfter(0, task);
    }

    @Override
    public void executeAfter(long delayNanos, Runnable task) {
        var unused = thread.schedule(() -> runGuarded(task), delayNanos, TimeUnit.NANOSECONDS);
    }

    private static void runGuarded(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            LOG.error("Internal error", e);
        }
    }

    /** Waits for the tasks that are due. */
    @Override
    public void close() {
        thread.shutdown();
        try {
            thread.awaitTermination(1, TimeUnit.MINUTES);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
