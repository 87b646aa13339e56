package io.millrace.sim;

import io.millrace.io.Worker;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;

/** Makes the requests that a simulated server sends to its bucket hang. */
public final class HeldWorker {
    private final List<Runnable> held = new ArrayList<>();
    private boolean isHolding;

    /** Requests hang from now on. */
    public void hold() {
        isHolding = true;
    }

    /** New requests go through, and those that hang go on hanging. */
    public void letNewOnesPass() {
        isHolding = false;
    }

    public void release() {
        isHolding = false;
        held.forEach(Runnable::run);
        held.clear();
    }

    Worker around(Worker worker) {
        return new Worker() {
            @Override
            public void execute(Runnable task) {
                worker.execute(task);
            }

            @Override
            public void executeAfter(long delayNanos, Runnable task) {
                worker.executeAfter(delayNanos, task);
            }

            @Override
            public Executor sideBySide() {
                Executor helpers = worker.sideBySide();
                return task -> {
                    if (isHolding) {
                        held.add(() -> helpers.execute(task));
                    } else {
                        helpers.execute(task);
                    }
                };
            }
        };
    }
}
