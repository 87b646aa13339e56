package io.millrace.sim.sourcing;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import io.millrace.sim.SimClient.Received;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The origin's side, as a reader on another server sees it. */
class FlowControlAcksTest extends SourcingScenario {
    private static final String SOURCING = "{'stream_name':'A','config':{'name':'R','ack_policy':'none','direct':true,"
            + "'sourcing':true,'deliver_subject':'elsewhere'}}";

    private List<Received> feed;

    @BeforeEach
    void aWorkQueueSendsTwoAtATime() {
        origin("A", "xyz", "'retention':'workqueue'");
        feed = server.client().subscribe("feed");
        consumer("A", "F", "'ack_policy':'flow_control','deliver_subject':'feed','max_ack_pending':2");
        settle();
    }

    private String lastRequest() {
        List<Received> requests = feed.stream()
                .filter(each -> each.headers().contains("FlowControl Request"))
                .toList();
        return requests.get(requests.size() - 1).reply();
    }

    private void answer(String request, int stored) {
        Map<String, String> headers = Map.of("Nats-Last-Stream", "" + stored, "Nats-Last-Consumer", "" + stored);
        server.client().publish(request, SimClient.headers(headers), "");
    }

    @Test
    void anAnswerAcknowledgesWhatItNamesAndNoMoreThanWasSent() {
        assertThat(feed).extracting(Received::subject).containsExactly("a.x", "a.y", "feed");

        answer(lastRequest(), 1);
        assertThat(held("A")).containsExactly("2:a.y", "3:a.z");

        answer(lastRequest(), 99);
        add("A", "w");
        assertThat(held("A")).containsExactly("4:a.w");
    }

    @Test
    void plainAcksAndEmptyAnswersAcknowledgeNothingAndAHeartbeatAsksAgain() {
        String first = lastRequest();
        server.client().publish(feed.get(0).reply(), "", "+ACK");
        server.client().publish(first, "", "");
        pass(1);

        assertThat(held("A")).hasSize(3);
        assertThat(lastRequest()).isNotEqualTo(first);
    }

    @Test
    void anAnswerFromBeforeAResetDoesNotCount() {
        String stale = lastRequest();
        api("CONSUMER.RESET.A.F", "");
        answer(stale, 2);

        assertThat(held("A")).hasSize(3);
    }

    @Test
    void aReaderThatExpectsAnotherStreamGetsNoConsumer() {
        Received refusal = request("$JS.API.CONSUMER.CREATE.A", Map.of("Nats-Stream-Identity", "other"), SOURCING);
        assertThat(refusal.json().at("/error/err_code").asInt()).isEqualTo(10225);
        assertThat(consumersOf("A")).containsExactly("F");

        String identity =
                request("$JS.API.CONSUMER.CREATE.A", Map.of(), SOURCING).header("Nats-Stream-Identity");
        assertThat(refusal.json().at("/error/description").asString()).endsWith(": " + identity);
        assertThat(consumersOf("A")).containsExactly("F", "R");
    }
}
