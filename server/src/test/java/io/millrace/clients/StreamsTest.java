package io.millrace.clients;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WithOfficialClient;
import io.nats.client.PublishOptions;
import io.nats.client.PurgeOptions;
import io.nats.client.api.PublishAck;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class StreamsTest extends WithOfficialClient {
    @Test
    void aStreamIsCreatedFoundUpdatedAndDeleted() throws Exception {
        admin.addStream(orders().build());
        assertThat(admin.getStreamNames("orders.new")).containsExactly("ORDERS");
        assertRefused(10065, () -> admin.addStream(orders().name("RIVAL").build()));
        assertRefused(10058, () -> admin.addStream(orders().maxMessages(5).build()));

        admin.updateStream(orders().addSubjects("returns").build());
        assertThat(js.publish("returns", bytes("a kettle")).getStream()).isEqualTo("ORDERS");
        assertThat(admin.getAccountStatistics().getStorage()).isPositive();

        admin.deleteStream("ORDERS");
        assertThat(admin.getStreamNames()).doesNotContain("ORDERS");
        assertThat(admin.getAccountStatistics().getStorage()).isZero();
    }

    @Test
    void publishesSentWithoutWaitingAreStoredInOrderAndOutliveARestart() throws Exception {
        admin.addStream(orders().build());
        List<CompletableFuture<PublishAck>> acks = IntStream.rangeClosed(1, 500)
                .mapToObj(number -> js.publishAsync("orders.new", bytes("order " + number)))
                .toList();
        assertThat(acks.stream().map(ack -> ack.join().getSeqno()))
                .containsExactlyElementsOf(
                        LongStream.rangeClosed(1, 500).boxed().toList());

        restart();
        assertThat(admin.getMessage("ORDERS", 321).getData()).isEqualTo(bytes("order 321"));
    }

    @Test
    void anIdIsADuplicateUntilItsWindowHasPassed() throws Exception {
        admin.addStream(orders().duplicateWindow(ofMinutes(1)).build());
        PublishOptions sameId = PublishOptions.builder().messageId("order-1").build();
        js.publish("orders.new", bytes("first"), sameId);
        assertThat(js.publish("orders.new", bytes("retry"), sameId).isDuplicate())
                .isTrue();

        clock.advance(ofMinutes(2));
        assertThat(js.publish("orders.new", bytes("much later"), sameId).getSeqno())
                .isEqualTo(2);
    }

    @Test
    void limitsOfCountAndAgeRemoveTheOldest() throws Exception {
        admin.addStream(orders().maxMessages(2).maxAge(ofMinutes(5)).build());
        publish("orders.new", "one", "two");
        clock.advance(ofMinutes(3));
        publish("orders.new", "three");
        assertRefused(10037, () -> admin.getMessage("ORDERS", 1));
        assertThat(storedOrders()).isEqualTo(2);

        clock.advance(ofMinutes(3));
        assertThat(storedOrders()).isOne();
    }

    @Test
    void aPurgeOrADeleteTakesOnlyWhatItNames() throws Exception {
        admin.addStream(orders().allowDirect(true).build());
        publish("orders.eu", "eu 1", "eu 2", "eu 3");
        publish("orders.us", "us 1", "us 2");

        admin.purgeStream(
                "ORDERS", PurgeOptions.builder().subject("orders.eu").keep(1).build());
        admin.deleteMessage("ORDERS", 5);

        assertThat(storedOrders()).isEqualTo(2);
        assertThat(admin.getFirstMessage("ORDERS", "orders.eu").getData()).isEqualTo(bytes("eu 3"));
        assertThat(admin.getLastMessage("ORDERS", "orders.us").getData()).isEqualTo(bytes("us 1"));
    }
}
