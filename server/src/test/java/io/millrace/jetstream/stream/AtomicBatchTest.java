package io.millrace.jetstream.stream;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AtomicBatchTest extends StreamScenario {
    private static final String ATOMIC = "'allow_atomic':true";
    private static final String COMMIT = "Nats-Batch-Commit: 1";

    @Override
    String serverConfig() {
        return "jetstream { limits { batch { max_inflight_per_stream: 2, max_inflight_total: 3, max_msgs: 4 } } }";
    }

    @Test
    void nobodySeesABatchBeforeItsCommitAndNothingComesBetweenItsMessages() {
        stream(ATOMIC, "'republish':{'src':'s.>','dest':'copy.>'}");
        consumer();
        int pull = pull("{'batch':9}");
        int copies = client.sub("copy.*");
        assertThat(send("b", 1, "s.a")).isEmpty();
        publishTo("x");
        assertThat(heard(pull)).containsExactly("1#1");

        assertThat(send("b", 2, "s.b", COMMIT)).isEqualTo("{'stream':'S','seq':3,'batch':'b','count':2}");
        assertThat(heard(pull)).containsExactly("2#1", "3#1");
        assertThat(received(copies)).extracting(WireMessage::subject).containsExactly("copy.x", "copy.a", "copy.b");
    }

    @Test
    void anEndMarkerIsNotStoredAndTheLastMessageTakesOverItsRole() {
        stream(ATOMIC);
        consumer();
        send("b", 1, "s.a");
        send("b", 2, "s.a");
        assertThat(send("b", 3, "s.a", "Nats-Batch-Commit: eob")).contains("'count':2");
        assertThat(fetch(2))
                .extracting(message -> message.headerBlock().contains(COMMIT))
                .containsExactly(false, true);
    }

    @Test
    void oneRefusedMessageKeepsTheWholeBatchAndItsIdsOut() {
        stream(ATOMIC);
        send("b", 1, "s.a", "Nats-Msg-Id: first");
        assertThat(send("b", 2, "s.b", COMMIT, "Nats-Expected-Stream: OTHER")).contains("10060");
        assertThat(publish("s.a", "x", "Nats-Msg-Id: first").toString()).isEqualTo("{\"stream\":\"S\",\"seq\":1}");
    }

    @Test
    void aMessageIsJudgedAfterThoseBeforeItInTheBatch() {
        stream(ATOMIC, "'allow_rollup_hdrs':true");
        assertThat(pair("Nats-Msg-Id: a", "Nats-Msg-Id: a")).contains("10201");
        assertThat(pair("A: b", "Nats-Expected-Last-Sequence: 0")).contains("wrong last sequence: 1");
        assertThat(pair("A: b", "Nats-Expected-Last-Subject-Sequence: 0")).contains("10164");
        assertThat(pair("A: b", "Nats-Expected-Last-Msg-Id: a")).contains("10177");
        assertThat(pair("A: b", "Nats-Rollup: sub")).contains("batch rollup sub invalid");
        assertThat(pair("Nats-Expected-Last-Sequence: 0", "A: b")).contains("'seq':2");
    }

    @Test
    void aBatchThatWouldOverfillAStreamThatDiscardsNewMessagesIsRefused() {
        stream(ATOMIC, "'discard':'new'", "'max_msgs':3");
        assertThat(pair("A: b", "A: b")).contains("'seq':2");
        assertThat(pair("A: b", "A: b")).contains("maximum messages exceeded");
        assertThat(state().get("messages").asInt()).isEqualTo(2);
    }

    @Test
    void aBatchCannotStopAScheduleThatIsReallyItsOwnOrdinaryMessage() {
        stream(ATOMIC, "'allow_msg_schedules':true");
        send("b", 1, "s.a");
        assertThat(send("b", 2, "s.b", COMMIT, "Nats-Scheduler: s.a", "Nats-Schedule-Next: purge"))
                .contains("10212");
    }

    @Test
    void eachWayOfAbandoningABatchIsAnnounced() {
        stream(ATOMIC);
        int advisories = client.sub("$JS.EVENT.ADVISORY.STREAM.BATCH_ABANDONED.S");
        send("gap", 1, "s.a");
        assertThat(send("gap", 3, "s.a")).contains("10176");
        assertThat(send("new", 1, "s.a", "Nats-Required-Api-Level: 99")).contains("10185");
        for (int number = 1; number <= 4; number++) {
            send("long", number, "s.a");
        }
        assertThat(send("long", 5, "s.a")).contains("10199");
        send("silent", 1, "s.a");
        send("slow", 1, "s.a");
        clock.advance(ofSeconds(6));
        send("slow", 2, "s.a");
        clock.advance(ofSeconds(6));

        assertThat(received(advisories))
                .extracting(event -> json(event).get("batch").asString() + " "
                        + json(event).get("reason").asString())
                .containsExactly("gap incomplete", "new unsupported", "long large", "silent timeout");
        assertThat(send("slow", 3, "s.a", COMMIT)).contains("'seq':3");
    }

    @Test
    void openBatchesAreBoundedForAStreamAndForTheServer() {
        stream(ATOMIC);
        api("STREAM.CREATE.T", "{'name':'T','subjects':['t']," + ATOMIC + "}");
        send("a", 1, "s.a");
        send("b", 1, "s.a");
        assertThat(send("c", 1, "s.a")).contains("10210");
        assertThat(send("a", 1, "t")).isEmpty();
        assertThat(send("b", 1, "t")).contains("10210");
        api("STREAM.DELETE.S", "");
        assertThat(send("b", 1, "t")).isEmpty();
    }

    @Test
    void aRestartForgetsAnOpenBatch() throws IOException {
        stream(ATOMIC);
        send("b", 1, "s.a");
        restart();
        assertThat(send("b", 2, "s.a", COMMIT)).contains("10176");
        assertThat(state().get("last_seq").asInt()).isZero();
    }

    private String pair(String firstHeader, String secondHeader) {
        send("pair", 1, "s.a", firstHeader);
        return send("pair", 2, "s.a", secondHeader, COMMIT);
    }

    private String send(String batch, int number, String subject, String... more) {
        List<String> headers = new ArrayList<>(List.of("Nats-Batch-Id: " + batch, "Nats-Batch-Sequence: " + number));
        headers.addAll(List.of(more));
        return client.request(subject, "x", headers.toArray(String[]::new))
                .text()
                .replace('"', '\'');
    }
}
