package io.millrace.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WithOfficialClient;
import io.nats.client.ConsumerContext;
import io.nats.client.Message;
import io.nats.client.MessageConsumer;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.impl.Headers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OrderByKeyClientTest extends WithOfficialClient {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @Test
    void workersThatNakNowAndThenNeverShareAKeyAndFinishEachInOrder() throws Exception {
        ConsumerContext consumer = orderedBy("header:Customer");
        for (int i = 0; i < 200; i++) {
            js.publish("orders.new", new Headers().put("Customer", "c" + i % 10), bytes(String.valueOf(i / 10)));
        }
        Set<String> inHand = ConcurrentHashMap.newKeySet();
        List<String> shared = new CopyOnWriteArrayList<>();
        Map<String, List<Integer>> finished = new ConcurrentHashMap<>();
        CountDownLatch left = new CountDownLatch(200);
        List<MessageConsumer> workers = new ArrayList<>();
        for (int worker = 0; worker < 4; worker++) {
            workers.add(nats.getConsumerContext("ORDERS", consumer.getConsumerName())
                    .consume(message -> {
                        String key = message.getHeaders().getFirst("Customer");
                        if (!inHand.add(key)) {
                            shared.add(key);
                        }
                        boolean fails = message.metaData().streamSequence() % 7 == 0
                                && message.metaData().deliveredCount() == 1;
                        if (!fails) {
                            finished.computeIfAbsent(key, none -> new CopyOnWriteArrayList<>())
                                    .add(Integer.parseInt(text(message)));
                            left.countDown();
                        }
                        inHand.remove(key);
                        if (fails) {
                            message.nak();
                        } else {
                            message.ack();
                        }
                    }));
        }
        left.await();
        workers.forEach(MessageConsumer::stop);

        assertThat(shared).isEmpty();
        assertThat(finished.values())
                .hasSize(10)
                .containsOnly(IntStream.range(0, 20).boxed().toList());
    }

    @Test
    void aKeyWaitsOutADelayedNakAndARestartWhileOthersGoOn() throws Exception {
        ConsumerContext consumer = orderedBy("token:2");
        publish("orders.ann.placed", "ann placed");
        publish("orders.ann.paid", "ann paid");
        publish("orders.bob.placed", "bob placed");
        consumer.next(PATIENCE).nakWithDelay(Duration.ofSeconds(10));
        Message other = consumer.next(PATIENCE);
        assertThat(text(other)).isEqualTo("bob placed");
        other.ackSync(PATIENCE);

        restart();
        consumer = js.getConsumerContext("ORDERS", "workers");
        clock.advance(Duration.ofSeconds(11));
        Message again = consumer.next(PATIENCE);
        assertThat(text(again)).isEqualTo("ann placed");
        again.term();
        assertThat(text(consumer.next(PATIENCE))).isEqualTo("ann paid");
    }

    private ConsumerContext orderedBy(String key) throws Exception {
        admin.addStream(orders().build());
        admin.createConsumer(
                "ORDERS",
                ConsumerConfiguration.builder()
                        .durable("workers")
                        .metadata(Map.of("millrace.order_by", key))
                        .build());
        return js.getConsumerContext("ORDERS", "workers");
    }
}
