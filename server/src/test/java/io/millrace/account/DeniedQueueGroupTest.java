package io.millrace.account;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.AccountOptions;
import io.millrace.io.Clock;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.net.Shards;
import io.millrace.protocol.Message;
import io.millrace.testing.Await;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Members of a queue group, on several shards, whose wildcard matches a subject that they are denied. */
class DeniedQueueGroupTest {
    private final Shards shards = new Shards(3, Clock.SYSTEM);
    private final Account account = new Accounts(shards.mailboxes(), AccountOptions.SYSTEM, false).global();
    private final AtomicInteger asked = new AtomicInteger();
    private final AtomicInteger received = new AtomicInteger();

    @AfterEach
    void stop() {
        shards.close();
    }

    private void join(int shard, boolean isAllowed) {
        Receiver member = new Receiver() {
            @Override
            public Shard shard() {
                return shards.all().get(shard);
            }

            @Override
            public boolean admits(Subscription subscription, Slice to, Message message) {
                asked.incrementAndGet();
                return isAllowed;
            }

            @Override
            public void receive(Subscription subscription, Message message) {
                received.incrementAndGet();
            }

            @Override
            public boolean isCongested() {
                return false;
            }
        };
        account.subscribe("jobs.*", "workers", member).setScreened(true);
    }

    private void publish(int count) {
        Shard first = shards.all().get(0);
        Message message = new Message();
        message.subject().wrap(Slice.of("jobs.secret"));
        Router router = account.newRouter(first);
        for (int i = 0; i < count; i++) {
            Await.result(CompletableFuture.supplyAsync(() -> router.publish(message), first));
        }
    }

    @Test
    void aMessageThatAllAreDeniedIsNotPassedRoundForEver() {
        join(1, false);
        join(2, false);

        publish(1);
        Await.untilAsserted(() -> assertThat(asked.get()).isGreaterThanOrEqualTo(2));
        for (int turn = 0; turn < 300; turn++) {
            Await.result(CompletableFuture.supplyAsync(() -> true, shards.all().get(turn % 3)));
        }

        assertThat(asked.get()).isLessThanOrEqualTo(4);
    }

    @Test
    void theOneMemberThatMayHaveThemGetsThemAll() {
        for (int i = 0; i < 9; i++) {
            join(i % 3, i == 4);
        }

        publish(100);

        Await.untilAsserted(() -> assertThat(received).hasValue(100));
    }
}
