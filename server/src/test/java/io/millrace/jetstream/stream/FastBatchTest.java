package io.millrace.jetstream.stream;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FastBatchTest extends StreamScenario {
    private static final int START = 0;
    private static final int APPEND = 1;
    private static final int COMMIT = 2;
    private static final int END = 3;
    private static final int PING = 4;

    private int answers;

    @BeforeEach
    void listen() {
        stream("'allow_batched':true");
        answers = client.sub("fast.>");
    }

    @Test
    void messagesAreAcknowledgedAtTheFlowThatWasAskedFor() {
        assertThat(send("b.2.fail", 1, START)).containsExactly("{type:ack,seq:0,msgs:2}");
        assertThat(send("b.2.fail", 2, APPEND)).containsExactly("{type:ack,seq:2,msgs:2}");
        assertThat(send("b.2.fail", 3, APPEND)).isEmpty();
        assertThat(send("b.2.fail", 3, PING)).containsExactly("{type:ack,seq:2,msgs:2}");
        assertThat(send("b.2.fail", 4, END)).containsExactly("{stream:S,seq:3,batch:b,count:3}");
    }

    @Test
    void aSecondBatchStartsSlowlyAndSpeedsUp() {
        send("first.9.ok", 1, START);
        assertThat(send("b.3.ok", 1, START)).containsExactly("{type:ack,seq:0,msgs:1}", "{type:ack,seq:1,msgs:2}");
        send("b.3.ok", 2, APPEND);
        assertThat(send("b.3.ok", 3, APPEND)).containsExactly("{type:ack,seq:3,msgs:3}");
    }

    @Test
    void aGapEndsOnlyABatchThatAllowsNone() {
        send("b.9.fail", 1, START);
        assertThat(send("b.9.fail", 4, APPEND))
                .containsExactly("{type:gap,last_seq:2,seq:4}", "{stream:S,seq:1,batch:b,count:1}");
        send("b.9.ok", 1, START);
        assertThat(send("b.9.ok", 4, COMMIT))
                .containsExactly("{type:gap,last_seq:2,seq:4}", "{stream:S,seq:3,batch:b,count:4}");
    }

    @Test
    void aRefusedMessageEndsOnlyABatchThatAllowsNoGaps() {
        String wrong = "Nats-Expected-Stream: OTHER";
        String error =
                "{type:err,seq:2,error:{code:400,err_code:10060,description:expected stream does not match},hint:The subject "
                        + "belongs to the stream that this reply names. Correct the subject, or the Nats-Expected-Stream header.}";
        send("b.9.fail", 1, START);
        assertThat(send("b.9.fail", 2, APPEND, wrong)).containsExactly(error, "{stream:S,seq:1,batch:b,count:1}");
        send("b.9.ok", 1, START);
        assertThat(send("b.9.ok", 2, APPEND, wrong)).containsExactly(error);
        assertThat(send("b.9.ok", 3, COMMIT)).containsExactly("{stream:S,seq:3,batch:b,count:3}");
    }

    @Test
    void aPingKeepsABatchOpenAndSilenceClosesIt() {
        send("b.9.ok", 1, START);
        clock.advance(ofSeconds(9));
        send("b.9.ok", 1, PING);
        clock.advance(ofSeconds(9));
        assertThat(send("b.9.ok", 2, APPEND)).isEmpty();
        clock.advance(ofSeconds(10));
        assertThat(send("b.9.ok", 3, APPEND)).singleElement().asString().contains("10208");
    }

    @Test
    void aMalformedReplySubjectStoresNothing() {
        for (String settings : List.of("b.9.maybe", "9.ok", "ok")) {
            assertThat(send(settings, 1, START)).singleElement().asString().contains("10206");
        }
        assertThat(send("b.9.ok", 1, 5)).singleElement().asString().contains("10206");
        assertThat(send("b".repeat(65) + ".9.ok", 1, START))
                .singleElement()
                .asString()
                .contains("10207");
        assertThat(state().get("last_seq").asInt()).isZero();
    }

    private List<String> send(String idFlowAndGaps, int number, int operation, String... headers) {
        client.pubWithReply("s.a", "fast." + idFlowAndGaps + "." + number + "." + operation + ".$FI", "x", headers);
        return received(answers).stream()
                .map(answer -> answer.text().replace("\"", ""))
                .toList();
    }
}
