package io.millrace.sim.sourcing;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient.Received;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The test plays an origin on another server, over a link that loses messages. */
class RemoteOriginTest extends SourcingScenario {
    private List<Received> requests;
    private List<Received> answers;

    @BeforeEach
    void aStreamSourcesARemoteOne() {
        listen();
        create("T", "'sources':[{'name':'R','external':{'api':'far.api','deliver':'near'}}]");
        accept();
    }

    private void listen() {
        requests = server.client().subscribe("far.api.>");
        answers = server.client().subscribe("far.flow");
    }

    private JsonNode wanted() {
        return requests.get(requests.size() - 1).json().get("config");
    }

    private void accept() {
        settle();
        String reply = "{\"name\":\"N\",\"delivered\":{\"consumer_seq\":0,\"stream_seq\":0},\"num_pending\":0}";
        server.client().publish(requests.get(requests.size() - 1).reply(), "", reply);
        settle();
    }

    private void send(String reply, String headers) {
        server.client().publish(wanted().get("deliver_subject").asString(), reply, headers, "");
    }

    private void deliver(int count, int sequence) {
        send("$JS.ACK.R.N.1." + sequence + "." + count + ".1000.0", "");
    }

    private void heartbeat(int count, String more) {
        send("", "NATS/1.0 100 Idle Heartbeat\r\nNats-Last-Consumer: " + count + "\r\n" + more + "\r\n");
    }

    private List<String> sourcedSequences() {
        return stored("T").stream()
                .map(each -> each.headers().split(" ", -1)[2])
                .toList();
    }

    @Test
    void itAsksAndListensUnderThePrefixesAndReadsBothFormsOfReplySubject() {
        assertThat(requests).extracting(Received::subject).containsExactly("far.api.CONSUMER.CREATE.R");
        assertThat(wanted().get("deliver_subject").asString()).startsWith("near.S.");

        deliver(1, 4);
        send("$JS.ACK.hub.acc.R.N.1.7.2.1000.0", "");
        send("$JS.ACK.R.N.1.not.a.delivery.0", "");
        send("", "");
        assertThat(sourcedSequences()).containsExactly("4", "7");
    }

    @Test
    void aLostDeliveryIsAskedForAgain() {
        deliver(1, 1);
        deliver(3, 3);
        accept();

        assertThat(wanted().get("opt_start_seq").asLong()).isEqualTo(2);
        deliver(1, 2);
        assertThat(sourcedSequences()).containsExactly("1", "2");
    }

    @Test
    void aHeartbeatRevealsALostLastDelivery() {
        deliver(1, 1);
        heartbeat(1, "");
        settle();
        assertThat(requests).hasSize(1);

        heartbeat(2, "");
        settle();
        assertThat(requests).hasSize(2);
    }

    @Test
    void silenceLeadsToANewRequestAndThenToAnError() {
        pass(6);
        assertThat(requests).hasSize(2);

        pass(10);
        assertThat(info("T").at("/sources/0/error/err_code").asInt()).isEqualTo(10045);
    }

    @Test
    void whatAnAnswerAcknowledgesSurvivesAPowerCut() {
        for (int sequence = 1; sequence <= 12; sequence++) {
            deliver(1, sequence);
            send("far.flow", "NATS/1.0 100 FlowControl Request\r\n\r\n");
            simulation.runUntil(() -> !answers.isEmpty(), Duration.ofSeconds(1));
            assertThat(answers.get(0).header("Nats-Last-Stream")).isEqualTo("" + sequence);

            server.cutPower();
            server.start();
            assertThat(sourcedSequences()).hasSize(sequence);
            listen();
            pass(2);
            accept();
        }
    }

    @Test
    void answersThatNeverArriveAreReported() {
        for (int i = 0; i < 4; i++) {
            heartbeat(0, "Nats-Consumer-Stalled: far.flow\r\n");
            settle();
        }

        assertThat(answers).hasSize(3);
        assertThat(info("T").at("/sources/0/error/err_code").asInt()).isEqualTo(10228);
    }
}
