package io.millrace.jetstream.stream;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConsumerPositionTest extends StreamScenario {
    @Test
    void aNewFilterAppliesFromWhereDeliveryHadComeAndPendingMessagesStayPending() throws IOException {
        stream();
        publishTo("abab");
        consumer("'filter_subject':'s.a'");
        List<WireMessage> pending = fetch(9);
        consumer("'filter_subject':'s.b'");
        restart();
        publishTo("b");
        answer(pending.get(0), "-NAK");
        api("STREAM.MSG.DELETE.S", "{'seq':3,'no_erase':true}");
        assertThat(info().get("num_ack_pending").asInt()).isOne();
        assertThat(described(fetch(9))).containsExactly("1#2", "5#1", "404 No Messages");
    }

    @Test
    void aNewDeliverSubjectGetsThePendingMessagesAtOnce() {
        stream();
        publishTo("a");
        int old = client.sub("old");
        consumer("'deliver_subject':'old'");
        assertThat(heard(old)).containsExactly("1#1");
        client.unsub(old);
        int moved = client.sub("new");
        consumer("'deliver_subject':'new'");
        clock.advance(ofMillis(1));
        assertThat(heard(moved)).containsExactly("1#2");
    }

    @Test
    void aWildcardSubscriberDoesNotTakeThePushConsumersMessages() {
        stream();
        publishTo("a");
        int watcher = client.sub("out.*");
        consumer("'deliver_subject':'out.1'");
        assertThat(heard(watcher)).isEmpty();
        assertThat(described(List.of(client.next(client.sub("out.1"))))).containsExactly("1#1");
    }

    @Test
    void anAckOutOfOrderLeavesTheFloorWhereItIs() {
        stream();
        publishTo("baa");
        consumer("'filter_subject':'s.a'");
        List<WireMessage> messages = fetch(2);
        answer(messages.get(1), "+ACK");
        assertThat(info().at("/ack_floor/stream_seq").asInt()).isZero();
        answer(messages.get(0), "+ACK");
        assertThat(info().at("/ack_floor/stream_seq").asInt()).isEqualTo(3);
    }

    @Test
    void anAckOfAllPutsTheFloorAtItsMessage() {
        stream();
        publishTo("aaba");
        consumer("'filter_subject':'s.a'", "'ack_policy':'all'");
        answer(fetch(3).get(1), "+ACK");
        assertThat(info().at("/ack_floor/stream_seq").asInt()).isEqualTo(2);
        assertThat(info().get("num_ack_pending").asInt()).isOne();
    }

    @Test
    void nobodyAnswersAnAckWhenThePolicyIsNone() {
        stream();
        publishTo("a");
        consumer("'ack_policy':'none'");
        assertThat(client.request(fetch(1).get(0).reply(), "+ACK").status()).isEqualTo(503);
    }

    @Test
    void aPurgeOfAllThatAConsumerWantsMovesItToTheEnd() {
        stream();
        publishTo("babab");
        consumer("'filter_subject':'s.a'");
        fetch(1);
        api("STREAM.PURGE.S", "{'filter':'s.a'}");
        assertThat(info().at("/ack_floor/stream_seq").asInt()).isEqualTo(5);
        assertThat(info().get("num_pending").asInt()).isZero();
    }

    @Test
    void aResetForgetsTheLastActivity() {
        stream();
        publishTo("a");
        consumer();
        answer(fetch(1).get(0), "+ACK");
        assertThat(api("CONSUMER.RESET.S.C", "{'seq':1}").findValues("last_active"))
                .isEmpty();
        assertThat(described(fetch(1))).containsExactly("1#1");
    }
}
