package io.millrace.io;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker on a real thread, which starts with the first task. Tasks given after {@link #close} are dropped. */
public final class ThreadWorker implements Worker, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ThreadWorker.class);

    private static final int MAX_HELPERS = 16;

    private final ScheduledThreadPoolExecutor thread;
    private final ThreadPoolExecutor helpers;

    public ThreadWorker(String name) {
        thread = new ScheduledThreadPoolExecutor(
                1, task -> new Thread(task, name), new ThreadPoolExecutor.DiscardPolicy());
        thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        helpers = new ThreadPoolExecutor(
                MAX_HELPERS,
                MAX_HELPERS,
                10,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                task -> new Thread(task, name + "-helper"),
                new ThreadPoolExecutor.DiscardPolicy());
        helpers.allowCoreThreadTimeOut(true);
    }

    @Override
    public void execute(Runnable task) {
        executeAfter(0, task);
    }

    @Override
    public void executeAfter(long delayNanos, Runnable task) {
        var unused = thread.schedule(() -> runGuarded(task), delayNanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public Executor sideBySide() {
        return task -> helpers.execute(() -> runGuarded(task));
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
        helpers.shutdown();
        try {
            helpers.awaitTermination(1, TimeUnit.MINUTES);
            thread.awaitTermination(1, TimeUnit.MINUTES);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
