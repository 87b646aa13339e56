package io.millrace.jetstream.stream;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WireMessage;
import org.junit.jupiter.api.Test;

class PriorityGroupTest extends StreamScenario {
    private static final String PIN = "Nats-Pin-Id";

    @Test
    void anOverflowPullIsServedOnlyWhileEnoughIsPendingOrUnacknowledged() {
        group("overflow");
        int forBacklog = pullWith("'batch':9,'min_pending':3");
        int forSlowAcks = pullWith("'min_ack_pending':2");
        publishTo("aa");
        assertThat(heard(forBacklog)).isEmpty();
        publishTo("a");
        assertThat(heard(forBacklog)).containsExactly("1#1");
        assertThat(heard(forSlowAcks)).isEmpty();
        assertThat(heard(pullWith("'batch':1"))).containsExactly("2#1");
        assertThat(heard(forSlowAcks)).containsExactly("3#1");
    }

    @Test
    void theLowestPriorityIsServedFirstAndEqualsTakeTurns() {
        group("prioritized");
        int far = pullWith("'priority':5");
        int near = pullWith("'priority':1,'batch':2");
        int alsoNear = pullWith("'priority':1,'batch':2");
        publishTo("aaaaa");
        assertThat(heard(near)).containsExactly("1#1", "3#1");
        assertThat(heard(alsoNear)).containsExactly("2#1", "4#1");
        assertThat(heard(far)).containsExactly("5#1");
    }

    @Test
    void aPinnedClientKeepsItsPinByPullingAndLosesItBySilence() {
        group("pinned_client");
        int advisories = client.sub("$JS.EVENT.ADVISORY.CONSUMER.*.S.C");
        publishTo("aaa");
        String pin = received(pullWith("'batch':1")).get(0).header(PIN);
        int standby = pullWith("'batch':1");
        clock.advance(ofSeconds(100));
        assertThat(client.next(pullWith("'id':'" + pin + "'")).header(PIN)).isEqualTo(pin);
        clock.advance(ofSeconds(100));
        assertThat(heard(standby)).isEmpty();
        assertThat(info().at("/priority_groups/0/pinned_client_id").asString()).isEqualTo(pin);

        clock.advance(ofSeconds(20));
        assertThat(client.next(standby).header(PIN)).hasSameSizeAs(pin).isNotEqualTo(pin);
        assertThat(heard(pullWith("'id':'" + pin + "'"))).containsExactly("423 Nats-Pin-Id mismatch");
        assertThat(received(advisories))
                .extracting(WireMessage::subject)
                .map(subject -> subject.split("\\.", -1)[4])
                .containsExactly("PINNED", "UNPINNED", "PINNED");
    }

    @Test
    void anUnpinnedClientsWaitingPullIsToldWhenAnotherTakesOver() {
        group("pinned_client");
        int first = pullWith("'batch':9");
        int second = pullWith("'batch':9");
        publishTo("a");
        api("CONSUMER.UNPIN.S.C", "{'group':'g'}");
        publishTo("a");
        assertThat(heard(first)).containsExactly("1#1", "423 Nats-Wrong-Pin-Id");
        assertThat(heard(second)).containsExactly("2#1");
    }

    @Test
    void aClientThatHasGoneIsNeverPinned() {
        group("pinned_client");
        client.unsub(pullWith("'batch':9"));
        int present = pullWith("'batch':9");
        publishTo("a");
        assertThat(heard(present)).containsExactly("1#1");
    }

    @Test
    void aPullMustNameTheGroupAndFitThePolicy() {
        group("prioritized");
        assertThat(heard(pull("{}"))).containsExactly("400 Bad Request - Priority Group missing");
        assertThat(heard(pull("{'group':'h'}"))).containsExactly("400 Bad Request - Invalid Priority Group");
        assertThat(heard(pullWith("'priority':10")))
                .containsExactly("400 Bad Request - Priority must be between 0 and 9");
        assertThat(heard(pullWith("'id':'x'")))
                .containsExactly("400 Bad Request - Not a Pinned Client Priority consumer");
    }

    private void group(String policy) {
        stream();
        consumer("'priority_groups':['g']", "'priority_policy':'" + policy + "'", "'ack_wait':3600000000000");
    }

    private int pullWith(String members) {
        return pull("{'group':'g'," + members + "}");
    }
}
