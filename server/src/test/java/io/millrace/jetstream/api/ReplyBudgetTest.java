package io.millrace.jetstream.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ReplyBudgetTest {
    @Test
    void getsBeyondTheBudgetWaitAndAreServedInOrder() {
        ReplyBudget budget = new ReplyBudget();
        assertThat(budget.take(2 * ReplyBudget.BYTES)).isDone();
        CompletableFuture<Void> large = budget.take(ReplyBudget.BYTES);
        CompletableFuture<Void> small = budget.take(1);
        assertThat(large).isNotDone();
        budget.giveBack(2 * ReplyBudget.BYTES);
        assertThat(large).isDone();
        assertThat(small).isNotDone();
        budget.giveBack(ReplyBudget.BYTES);
        assertThat(small).isDone();
    }
}
