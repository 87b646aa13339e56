package io.millrace.sim.model;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.random.RandomGenerator;

/**
 * Something a client does to a stream. It changes the model, sends its requests, and completes once the answers have
 * proved to be what the model says. A new feature adds its rule to {@link StreamModel} and its action to a table.
 */
public record Action(String name, int weight, Function<StreamDriver, CompletableFuture<?>> begin) {
    public static Action pick(List<Action> actions, RandomGenerator random) {
        int ticket = random.nextInt(actions.stream().mapToInt(Action::weight).sum());
        int index = 0;
        while ((ticket -= actions.get(index).weight) >= 0) {
            index++;
        }
        return actions.get(index);
    }
}
