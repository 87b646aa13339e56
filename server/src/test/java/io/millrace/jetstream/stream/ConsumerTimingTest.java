package io.millrace.jetstream.stream;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConsumerTimingTest extends StreamScenario {
    @Test
    void anUnacknowledgedMessageComesBackAfterAckWaitUnlessItIsInProgress() {
        stream();
        publishTo("aa");
        consumer();
        int inbox = pull("{'batch':9}");
        WireMessage first = received(inbox).get(0);
        clock.advance(ofSeconds(29));
        answer(first, "+WPI");
        assertThat(heard(inbox)).isEmpty();
        clock.advance(ofSeconds(1));
        assertThat(heard(inbox)).containsExactly("2#2");
        clock.advance(ofSeconds(29));
        assertThat(heard(inbox)).containsExactly("1#2");
    }

    @Test
    void backoffSetsEachWaitAndTheLastDeliveryEndsInAnAdvisory() {
        stream("'retention':'workqueue'");
        publishTo("a");
        consumer("'backoff':[1000000000,5000000000]", "'max_deliver':3");
        int exhausted = client.sub("$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES.S.C");
        int inbox = pull("{'batch':9}");
        assertThat(heard(inbox)).containsExactly("1#1");
        clock.advance(ofSeconds(1));
        assertThat(heard(inbox)).containsExactly("1#2");
        clock.advance(ofSeconds(4));
        assertThat(heard(inbox)).isEmpty();
        clock.advance(ofSeconds(1));
        assertThat(heard(inbox)).containsExactly("1#3");
        clock.advance(ofSeconds(5));
        assertThat(json(client.next(exhausted)).get("deliveries").asInt()).isEqualTo(3);
        assertThat(heard(inbox)).isEmpty();
        assertThat(state().get("messages").asInt()).isOne();
    }

    @Test
    void aNakOfTheLastDeliveryDoesNotWaitForTheBackoff() {
        stream();
        publishTo("a");
        consumer("'backoff':[1000000000]", "'max_deliver':2", "'metadata':{'millrace.nak':'backoff'}");
        int exhausted = client.sub("$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES.S.C");
        answer(fetch(1).get(0), "-NAK");
        clock.advance(ofSeconds(1));
        answer(fetch(1).get(0), "-NAK");
        assertThat(json(client.next(exhausted)).get("deliveries").asInt()).isEqualTo(2);
    }

    @Test
    void aNaksDelayHoldsAcrossARestart() throws IOException {
        stream();
        publishTo("a");
        consumer();
        answer(fetch(1).get(0), "-NAK 90s");
        restart();
        clock.advance(ofSeconds(89));
        assertThat(described(fetch(1))).containsExactly("404 No Messages");
        clock.advance(ofSeconds(1));
        assertThat(described(fetch(1))).containsExactly("1#2");
    }

    @Test
    void aPauseHoldsDeliveryAndAnnouncesItsStartAndEnd() {
        stream();
        publishTo("a");
        consumer();
        int advisories = client.sub("$JS.EVENT.ADVISORY.CONSUMER.PAUSE.S.C");
        api("CONSUMER.PAUSE.S.C", "");
        api("CONSUMER.PAUSE.S.C", "{'pause_until':'2030-01-01T00:00:10Z'}");
        assertThat(described(fetch(1))).containsExactly("404 No Messages");
        int inbox = pull("");
        assertThat(heard(inbox)).isEmpty();
        clock.advance(ofSeconds(10));
        assertThat(heard(inbox)).containsExactly("1#1");
        assertThat(received(advisories))
                .map(each -> json(each).get("paused").asBoolean())
                .containsExactly(true, false);
    }

    @Test
    void aWaitingPullKeepsAConsumerFromExpiring() {
        stream();
        consumer("'inactive_threshold':5000000000");
        pull("{'expires':8000000000}");
        clock.advance(ofSeconds(8));
        clock.advance(ofSeconds(4));
        assertThat(state().get("consumer_count").asInt()).isOne();
        clock.advance(ofSeconds(1));
        assertThat(state().get("consumer_count").asInt()).isZero();
    }

    @Test
    void originalReplayKeepsTheGapsEvenForALatePull() {
        stream();
        publishTo("a");
        clock.advance(ofSeconds(3));
        publishTo("a");
        clock.advance(ofSeconds(1));
        consumer("'replay_policy':'original'");
        assertThat(heard(pull(""))).containsExactly("1#1");
        clock.advance(ofSeconds(10));
        int inbox = pull("");
        assertThat(heard(inbox)).isEmpty();
        clock.advance(ofSeconds(3));
        assertThat(heard(inbox)).containsExactly("2#1");
    }

    @Test
    void aRateLimitLetsOneMebibyteThroughAndPacesTheRest() {
        stream();
        for (int i = 0; i < 5; i++) {
            publish("s.a", "x".repeat(300_000));
        }
        int out = client.sub("out");
        consumer("'deliver_subject':'out'", "'rate_limit_bps':2400000");
        assertThat(described(List.of(client.next(out), client.next(out), client.next(out))))
                .containsExactly("1#1", "2#1", "3#1");
        clock.advance(ofMillis(400));
        assertThat(heard(out)).isEmpty();
        clock.advance(ofMillis(200));
        assertThat(heard(out)).containsExactly("4#1");
    }

    @Test
    void aHeartbeatCountsTheMessagesThatTheFilterPassedOver() {
        stream();
        publishTo("abb");
        int out = client.sub("out");
        consumer("'deliver_subject':'out'", "'filter_subject':'s.a'", "'idle_heartbeat':1000000000");
        assertThat(heard(out)).containsExactly("1#1");
        clock.advance(ofSeconds(1));
        WireMessage heartbeat = client.next(out);
        assertThat(heartbeat.header("Nats-Last-Consumer")).isEqualTo("1");
        assertThat(heartbeat.header("Nats-Last-Stream")).isEqualTo("3");
    }
}
