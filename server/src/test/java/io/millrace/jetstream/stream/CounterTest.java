package io.millrace.jetstream.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class CounterTest extends StreamScenario {
    private static final String COUNTS = "'allow_msg_counter':true";

    @Test
    void aTotalOutgrowsALongAndComesBack() {
        stream(COUNTS);
        assertThat(add("s.a", "999999999999999999")).isEqualTo("999999999999999999");
        assertThat(add("s.a", "+999999999999999999")).isEqualTo("1999999999999999998");
        assertThat(add("s.a", "+8000000000000000002")).isEqualTo("10000000000000000000");
        assertThat(add("s.a", "-10000000000000000001")).isEqualTo("-1");
        assertThat(add("s.a", "-1")).isEqualTo("-2");
    }

    @Test
    void countingGoesOnFromTheLastMessageThatIsStillStored() throws IOException {
        stream(COUNTS);
        add("s.a", "+1");
        add("s.a", "+10");
        api("STREAM.MSG.DELETE.S", "{'seq':2,'no_erase':true}");
        assertThat(add("s.a", "+100")).isEqualTo("101");
        restart();
        assertThat(add("s.a", "+1")).isEqualTo("102");
        api("STREAM.PURGE.S", "");
        assertThat(add("s.b", "+1")).isEqualTo("1");
        assertThat(add("s.a", "+1")).isEqualTo("1");
    }

    @Test
    void aDuplicateIsNotCounted() {
        stream(COUNTS);
        publish("s.a", "", "Nats-Incr: +1", "Nats-Msg-Id: once");
        publish("s.a", "", "Nats-Incr: +1", "Nats-Msg-Id: once");
        assertThat(add("s.a", "0")).isEqualTo("1");
    }

    @Test
    void badIncrementsAreRefusedAndStoreNothing() {
        stream(COUNTS);
        assertThat(refusal("")).isEqualTo(10169);
        assertThat(refusal("body", "Nats-Incr: 1")).isEqualTo(10170);
        assertThat(refusal("", "Nats-Incr: 1.5")).isEqualTo(10171);
        assertThat(refusal("", "Nats-Incr: " + "9".repeat(4097))).isEqualTo(10171);
        assertThat(refusal("", "Nats-Incr: 1", "Nats-Expected-Stream: S")).isEqualTo(10171);
        assertThat(refusal("", "Nats-Incr: 1", "Nats-Counter-Sources: [")).isEqualTo(10171);
        assertThat(state().get("last_seq").asInt()).isZero();
    }

    private int refusal(String payload, String... headers) {
        return publish("s.a", payload, headers).at("/error/err_code").asInt();
    }

    private String add(String subject, String increment) {
        return publish(subject, "", "Nats-Incr: " + increment).get("val").asString();
    }
}
