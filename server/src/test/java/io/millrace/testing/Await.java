package io.millrace.testing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** Waits for what other threads must bring about. Only a failing test waits long. */
public final class Await {
    private Await() {}

    /** Repeats the assertions until they hold. */
    public static void untilAsserted(Runnable assertions) {
        long deadline = System.nanoTime() + TestServer.PATIENCE.toNanos();
        while (true) {
            try {
                assertions.run();
                return;
            } catch (AssertionError notYet) {
                if (System.nanoTime() - deadline > 0) {
                    throw notYet;
                }
                LockSupport.parkNanos(MILLISECONDS.toNanos(2));
            }
        }
    }

    public static <T> T result(CompletableFuture<T> future) {
        return future.orTimeout(TestServer.PATIENCE.toSeconds(), SECONDS).join();
    }
}
