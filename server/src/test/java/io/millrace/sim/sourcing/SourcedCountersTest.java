package io.millrace.sim.sourcing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SourcedCountersTest extends SourcingScenario {
    private static final String COUNTS = "'allow_msg_counter':true";

    @Test
    void aTotalAddsItsOwnIncrementsToTheLatestTotalOfEachSourceAcrossAPowerCut() {
        origin("A", "", COUNTS, "'max_msgs':1");
        origin("B", "", COUNTS);
        increment("a.hits", "+3");
        increment("a.hits", "+4");
        origin("T", "", COUNTS, "'sources':[" + from("A", "a.>") + "," + from("B", "b.>") + "]");
        settle();
        increment("t.hits", "+100");
        increment("b.hits", "+20");
        server.cutPower();
        server.start();
        settle();
        increment("a.hits", "-2");

        List<Stored> totals = stored("T");
        assertThat(totals)
                .map(message -> message.payload().replaceAll("\\D", ""))
                .containsExactly("7", "107", "127", "125");
        assertThat(totals.get(0).headers()).contains("Nats-Incr: 7\r\n");
        assertThat(totals.get(3).headers())
                .contains("Nats-Counter-Sources: {\"A\":{\"a.hits\":\"5\"},\"B\":{\"b.hits\":\"20\"}}");
    }

    private static String from(String origin, String subjects) {
        return "{'name':'" + origin + "','subject_transforms':[{'src':'" + subjects + "','dest':'t.>'}]}";
    }

    private void increment(String subject, String amount) {
        assertThat(request(subject, Map.of("Nats-Incr", amount), "").json().has("val"))
                .isTrue();
    }
}
