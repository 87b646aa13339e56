package io.millrace.junit;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Bounded waits for what the servers do on their own threads. */
final class Await {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private Await() {}

    static void until(String what, BooleanSupplier condition) {
        present(what, () -> Optional.of(condition.getAsBoolean()).filter(met -> met));
    }

    static <T> T present(String what, Supplier<Optional<T>> look) {
        long began = System.nanoTime();
        for (Optional<T> found = look.get(); ; found = look.get()) {
            if (found.isPresent()) {
                return found.get();
            }
            if (System.nanoTime() - began > PATIENCE.toNanos()) {
                throw gaveUp(what);
            }
            try {
                Thread.sleep(1);
            } catch (InterruptedException e) {
                throw interrupted(e);
            }
        }
    }

    static <T> T result(CompletableFuture<T> answer) {
        try {
            return answer.get(PATIENCE.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            throw interrupted(e);
        } catch (ExecutionException e) {
            throw new IllegalStateException("A server failed to answer", e.getCause());
        } catch (TimeoutException e) {
            throw gaveUp("a server's answer");
        }
    }

    private static IllegalStateException gaveUp(String what) {
        return new IllegalStateException("Waited " + PATIENCE.toSeconds() + " s in vain for " + what);
    }

    private static IllegalStateException interrupted(InterruptedException e) {
        Thread.currentThread().interrupt();
        return new IllegalStateException("Interrupted while waiting for a server", e);
    }
}
