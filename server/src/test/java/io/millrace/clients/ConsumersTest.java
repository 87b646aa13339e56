package io.millrace.clients;

import static io.millrace.testing.TestServer.PATIENCE;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WithOfficialClient;
import io.nats.client.ConsumeOptions;
import io.nats.client.ConsumerContext;
import io.nats.client.FetchConsumeOptions;
import io.nats.client.FetchConsumer;
import io.nats.client.IterableConsumer;
import io.nats.client.JetStreamSubscription;
import io.nats.client.Message;
import io.nats.client.OrderedConsumerContext;
import io.nats.client.PullSubscribeOptions;
import io.nats.client.PushSubscribeOptions;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.OrderedConsumerConfiguration;
import io.nats.client.api.RetentionPolicy;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConsumersTest extends WithOfficialClient {
    private static ConsumerConfiguration.Builder packer() {
        return ConsumerConfiguration.builder().durable("packer").ackWait(ofSeconds(30));
    }

    private JetStreamSubscription pullAsPacker() throws Exception {
        return js.subscribe(null, PullSubscribeOptions.bind("ORDERS", "packer"));
    }

    @Test
    void aPulledMessageComesBackAfterAckWaitUnlessItWasAcknowledged() throws Exception {
        admin.addStream(orders().build());
        admin.createConsumer("ORDERS", packer().build());
        publish("orders.new", "one", "two");
        JetStreamSubscription pulls = pullAsPacker();
        pulls.fetch(2, PATIENCE).get(0).ackSync(PATIENCE);

        clock.advance(ofSeconds(31));

        Message again = pulls.fetch(1, PATIENCE).get(0);
        assertThat(text(again)).isEqualTo("two");
        assertThat(again.metaData().deliveredCount()).isEqualTo(2);
    }

    @Test
    void aDurableConsumerGoesOnWhereItWasAfterARestart() throws Exception {
        admin.addStream(orders().build());
        admin.createConsumer("ORDERS", packer().filterSubject("orders.eu").build());
        publish("orders.eu", "eu 1");
        publish("orders.us", "us 1");
        publish("orders.eu", "eu 2");
        pullAsPacker().fetch(1, PATIENCE).get(0).ackSync(PATIENCE);

        restart();

        assertThat(texts(pullAsPacker().fetch(1, PATIENCE))).containsExactly("eu 2");
    }

    @Test
    void aPushConsumerWaitsAtMaxAckPendingAndANakBringsAMessageBack() throws Exception {
        admin.addStream(orders().retentionPolicy(RetentionPolicy.WorkQueue).build());
        publish("orders.new", "one", "two");
        JetStreamSubscription pushed =
                js.subscribe("orders.>", packer().maxAckPending(1).buildPushSubscribeOptions());

        pushed.nextMessage(PATIENCE).nak();
        Message again = pushed.nextMessage(PATIENCE);
        assertThat(text(again)).isEqualTo("one");
        again.ackSync(PATIENCE);

        assertThat(text(pushed.nextMessage(PATIENCE))).isEqualTo("two");
        assertThat(storedOrders()).isOne();
    }

    @Test
    void anOrderedConsumerGetsEverythingInOrderUnderFlowControl() throws Exception {
        admin.addStream(orders().build());
        int count = 200;
        for (int sent = 0; sent < count; sent++) {
            nats.publish("orders.new", new byte[32 << 10]);
        }

        JetStreamSubscription ordered = js.subscribe(
                "orders.>", PushSubscribeOptions.builder().ordered(true).build());

        for (long sequence = 1; sequence <= count; sequence++) {
            assertThat(ordered.nextMessage(PATIENCE).metaData().streamSequence())
                    .isEqualTo(sequence);
        }
    }

    @Test
    void theSimplifiedApiTakesOneFetchesAFewAndThenConsumesWhatArrives() throws Exception {
        admin.addStream(orders().build());
        publish("orders.new", "one", "two");
        ConsumerContext consumer = js.getStreamContext("ORDERS").createOrUpdateConsumer(packer().build());

        assertThat(text(consumer.next(PATIENCE))).isEqualTo("one");
        try (FetchConsumer fetch = consumer.fetch(
                FetchConsumeOptions.builder().maxMessages(5).noWait().build())) {
            assertThat(text(fetch.nextMessage())).isEqualTo("two");
            assertThat(fetch.nextMessage()).isNull();
        }
        try (IterableConsumer endless =
                consumer.iterate(ConsumeOptions.builder().batchSize(2).build())) {
            for (String order : List.of("three", "four", "five")) {
                publish("orders.new", order);
                assertThat(text(endless.nextMessage(PATIENCE))).isEqualTo(order);
            }
        }
    }

    @Test
    void aSimplifiedOrderedConsumerFollowsSeveralFilters() throws Exception {
        admin.addStream(orders().build());
        for (String region : List.of("eu", "us", "asia")) {
            publish("orders." + region, region);
        }
        OrderedConsumerContext ordered = js.getStreamContext("ORDERS")
                .createOrderedConsumer(new OrderedConsumerConfiguration().filterSubjects("orders.eu", "orders.asia"));

        assertThat(texts(List.of(ordered.next(PATIENCE), ordered.next(PATIENCE))))
                .containsExactly("eu", "asia");
    }
}
