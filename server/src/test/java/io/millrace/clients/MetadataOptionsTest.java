package io.millrace.clients;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.testing.WithOfficialClient;
import io.nats.client.ConsumerContext;
import io.nats.client.FetchConsumeOptions;
import io.nats.client.Message;
import io.nats.client.api.ConsumerConfiguration;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MetadataOptionsTest extends WithOfficialClient {
    @BeforeEach
    void addOrders() throws Exception {
        admin.addStream(orders().build());
    }

    private static ConsumerConfiguration.Builder packer(String key, String value) {
        return ConsumerConfiguration.builder().durable("packer").metadata(Map.of(key, value));
    }

    @ParameterizedTest
    @CsvSource({
        "millrace.order-by, subject, did you mean millrace.order_by?",
        "Millrace.nak, backoff, did you mean millrace.nak?",
        "millrace.reads, any, it belongs on a stream",
        "millrace.zzzzzzzz, 1, there are millrace.dead_letter",
        "millrace.order_by, token:0, token:0",
        "millrace.order_by, token:99999999999, token:99999999999",
        "millrace.order_by, header:, header:Name",
        "millrace.order_by, header:a b, header:a b",
        "millrace.dead_letter, dead.*, without wildcards",
        "millrace.dead_letter, '', without wildcards",
        "millrace.nak, later, later",
        "millrace.nak, backoff, needs a backoff list"
    })
    void aConsumersUnknownKeyOrBadValueIsRefusedByName(String key, String value, String advice) {
        assertThatThrownBy(() ->
                        admin.addOrUpdateConsumer("ORDERS", packer(key, value).build()))
                .hasMessageContainingAll(key, advice);
    }

    @Test
    void aStreamRefusesAConsumersKeyAndKeepsOtherMetadata() throws Exception {
        assertThatThrownBy(() -> admin.updateStream(orders().metadata(Map.of("millrace.order_by", "subject"))
                        .build()))
                .hasMessageContainingAll("millrace.order_by", "it belongs on a consumer");
        assertThat(admin.updateStream(
                                orders().metadata(Map.of("millraces", "2")).build())
                        .getConfiguration()
                        .getMetadata())
                .containsEntry("millraces", "2");
    }

    @Test
    void aPlainNakWaitsByTheBackoffListAndOneWithADelayByThat() throws Exception {
        publish("orders.new", "kettle");
        ConsumerContext packer = js.getStreamContext("ORDERS")
                .createOrUpdateConsumer(packer("millrace.nak", "backoff")
                        .backoff(ofSeconds(10), ofSeconds(60))
                        .maxDeliver(5)
                        .build());

        next(packer).nak();
        Message second = awaitAfter(packer, 10);
        second.nak();
        Message third = awaitAfter(packer, 60);
        third.nakWithDelay(ofSeconds(5));

        assertThat(awaitAfter(packer, 5).metaData().deliveredCount()).isEqualTo(4);
    }

    private Message awaitAfter(ConsumerContext consumer, int seconds) throws Exception {
        assertThat(next(consumer)).isNull();
        clock.advance(ofSeconds(seconds - 1));
        assertThat(next(consumer)).isNull();
        clock.advance(ofSeconds(1));
        return consumer.next(ofSeconds(20));
    }

    private static Message next(ConsumerContext consumer) throws Exception {
        return consumer.fetch(
                        FetchConsumeOptions.builder().maxMessages(1).noWait().build())
                .nextMessage();
    }
}
