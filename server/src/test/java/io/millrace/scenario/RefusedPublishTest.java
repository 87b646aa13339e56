package io.millrace.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WithOfficialClient;
import io.nats.client.PublishOptions;
import io.nats.client.api.PublishAck;
import io.nats.client.impl.Headers;
import org.junit.jupiter.api.Test;

/** A publisher whose headers ask for something impossible is told so, and the stream is as it was. */
class RefusedPublishTest extends WithOfficialClient {
    @Test
    void aRollupWhereNoneIsAllowedWipesNothing() throws Exception {
        admin.addStream(orders().build());
        publish("orders.new", "one", "two");

        assertRefused(10111, () -> rollUp("all"));

        assertThat(storedOrders()).isEqualTo(2);
        assertThat(js.publish("orders.new", bytes("three")).getSeqno()).isEqualTo(3);
    }

    @Test
    void aMistypedRollupWipesNothingAndTheCorrectedOneDoes() throws Exception {
        admin.addStream(orders().allowRollup(true).build());
        publish("orders.new", "one", "two");

        assertRefused(10111, () -> rollUp("everything"));
        assertThat(storedOrders()).isEqualTo(2);

        assertThat(rollUp("all").getSeqno()).isEqualTo(3);
        assertThat(storedOrders()).isOne();
    }

    @Test
    void aPublisherThatMissedAMessageIsRefusedAndMayRetryUnderTheSameId() throws Exception {
        admin.addStream(orders().build());
        js.publish("orders.new", bytes("mine"), withId("a").build());
        js.publish("orders.new", bytes("someone else's"), withId("b").build());

        assertRefused(
                10070,
                () -> js.publish(
                        "orders.new",
                        bytes("mine again"),
                        withId("c").expectedLastMsgId("a").build()));
        assertThat(storedOrders()).isEqualTo(2);

        PublishAck retry = js.publish(
                "orders.new",
                bytes("mine again"),
                withId("c").expectedLastMsgId("b").build());
        assertThat(retry.isDuplicate()).isFalse();
        assertThat(retry.getSeqno()).isEqualTo(3);
    }

    private PublishAck rollUp(String scope) throws Exception {
        return js.publish("orders.new", new Headers().put("Nats-Rollup", scope), bytes("summary"));
    }

    private static PublishOptions.Builder withId(String id) {
        return PublishOptions.builder().messageId(id);
    }
}
