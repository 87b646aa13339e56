package io.millrace.jetstream.stream;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class StreamRulesTest extends StreamScenario {
    @Test
    void sizeAndSequenceAreCheckedBeforeDuplicatesAndTheLastIdAfter() {
        stream("'max_msg_size':100");
        String id = "Nats-Msg-Id: 1";
        publish("s.a", "x", id);
        assertThat(publish("s.a", "x".repeat(100), id, "Nats-Expected-Stream: T")
                        .at("/error/err_code")
                        .asInt())
                .isEqualTo(10054);
        assertThat(publish("s.a", "x", id, "Nats-Expected-Last-Sequence: 0")
                        .at("/error/err_code")
                        .asInt())
                .isEqualTo(10071);
        assertThat(publish("s.a", "x", id, "Nats-Expected-Last-Msg-Id: 0")
                        .get("duplicate")
                        .asBoolean())
                .isTrue();
    }

    @Test
    void aFullBucketTakesAValueNoLargerThanTheOneItReplaces() {
        stream("'discard':'new'", "'max_bytes':100", "'max_msgs_per_subject':1");
        publish("s.a", "x".repeat(30));
        assertThat(publish("s.a", "x".repeat(31)).at("/error/description").asString())
                .isEqualTo("maximum bytes exceeded");
        assertThat(publish("s.a", "y".repeat(30)).get("seq").asInt()).isEqualTo(2);
    }

    @Test
    void aMessageLargerThanTheWholeStreamIsRefusedAndCostsNoOther() {
        stream("'max_bytes':100");
        publishTo("a");
        assertThat(publish("s.a", "x".repeat(100)).at("/error/err_code").asInt())
                .isEqualTo(10077);
        assertThat(state().get("messages").asInt()).isOne();
    }

    @Test
    void whatTheServerKnowsOfARequesterIsNotStored() {
        stream();
        publish("s.a", "x", "Nats-Request-Info: {}");
        publish("s.a", "x", "Nats-Request-Info: {}", "Nats-Msg-Id: 2");
        consumer();
        assertThat(fetch(2)).map(WireMessage::headerBlock).containsExactly("", "NATS/1.0\r\nNats-Msg-Id: 2\r\n\r\n");
    }

    @Test
    void aPurgeUpToAFutureSequenceMakesThatTheNextUnlessItIsAbsurd() throws IOException {
        stream();
        publishTo("a");
        api("STREAM.PURGE.S", "{'seq':100}");
        restart();
        assertThat(publish("s.a", "x").get("seq").asInt()).isEqualTo(100);
        api("STREAM.PURGE.S", "{'seq':18446744073709551615}");
        assertThat(publish("s.a", "x").get("seq").asInt()).isEqualTo(101);
    }

    @Test
    void becomingAnInterestStreamDropsOnlyWhatConsumersAreDoneWith() {
        stream();
        publishTo("aab");
        consumer("'filter_subject':'s.a'");
        answer(fetch(1).get(0), "+ACK");
        updateStream("'retention':'interest'");
        assertThat(state().get("first_seq").asInt()).isEqualTo(2);
        assertThat(state().get("messages").asInt()).isEqualTo(2);
    }

    @Test
    void aDirectBatchCountsOnlyStoredBytesAndCanLeaveHeadersOut() {
        stream();
        publishTo("aaa");
        List<WireMessage> batch =
                received(ask("$JS.API.DIRECT.GET.S", "{'seq':1,'batch':9,'max_bytes':5,'no_hdr':true}"));
        assertThat(batch)
                .map(message -> message.headerBlock().isEmpty() ? message.text() : message.statusLine())
                .containsExactly("x", "x", "204 EOB");
    }

    @Test
    void aReadUpToATimeLeavesOutTheMessageStoredAtThatTime() {
        stream();
        publishTo("a");
        clock.advance(ofSeconds(1));
        publishTo("a");
        int inbox = ask("$JS.API.DIRECT.GET.S", "{'multi_last':['s.a'],'up_to_time':'2030-01-01T00:00:01Z'}");
        assertThat(client.next(inbox).header("Nats-Sequence")).isEqualTo("1");
    }

    @Test
    void theApiTotalCountsAnsweredCallsOtherThanGets() {
        stream();
        publishTo("a");
        api("STREAM.MSG.GET.S", "{'seq':1}");
        assertThat(api("INFO", "").at("/api/total").asInt()).isOne();
    }
}
