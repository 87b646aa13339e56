package io.millrace.sim.sourcing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MirrorTest extends SourcingScenario {
    private static final String OF_A = "'mirror':{'name':'A'}";

    @Test
    void aMirrorKeepsSequencesTimesHeadersAndGaps() {
        origin("A", "xyz");
        api("STREAM.MSG.DELETE.A", "{'seq':2}");
        create("M", OF_A);
        publish("a.w", Map.of("Colour", "red"));

        assertThat(stored("M")).hasSize(3).isEqualTo(stored("A"));
        assertThat(info("M").at("/mirror/lag").asLong(-1)).isZero();
        assertThat(info("M").at("/mirror/active").asLong()).isPositive();
    }

    @Test
    void itsConsumerIsNeitherListedNorCountedAndGoesWithIt() {
        origin("A", "x", "'max_consumers':1");
        create("M", OF_A);

        assertThat(consumersOf("A")).isEmpty();
        assertThat(info("A").at("/state/consumer_count").asInt(-1)).isZero();
        consumer("A", "C", "'ack_policy':'explicit'");
        assertThat(api("INFO", "").get("consumers").asInt()).isEqualTo(2);

        api("STREAM.DELETE.M", "");
        settle();
        assertThat(api("INFO", "").get("consumers").asInt()).isEqualTo(1);
    }

    @Test
    void aMirrorStartsWhereItIsTold() {
        origin("A", "wx");
        pass(1);
        add("A", "yz");
        create("BYSEQ", "'mirror':{'name':'A','opt_start_seq':4}");
        create(
                "BYTIME",
                "'mirror':{'name':'A','opt_start_time':'" + stored("A").get(2).time() + "'}");
        create("AHEAD", "'mirror':{'name':'A','opt_start_seq':20}");

        assertThat(held("BYSEQ")).containsExactly("4:a.z");
        assertThat(held("BYTIME")).containsExactly("3:a.y", "4:a.z");
        assertThat(info("AHEAD").at("/state/last_seq").asLong()).isEqualTo(19);
    }

    @Test
    void theMirrorsTransformsApplyBeforeTheStreams() {
        origin("A", "xyz");
        create(
                "M",
                "'mirror':{'name':'A','subject_transforms':[{'src':'a.x','dest':'b.x'},{'src':'a.z'}]},"
                        + "'subject_transform':{'src':'b.>','dest':'c.>'}");

        assertThat(held("M")).containsExactly("1:c.x", "3:a.z");
    }

    @Test
    void expectationsAreStrippedAndDuplicateIdsAreKept() {
        origin("A", "", "'duplicate_window':1000000000");
        create("M", OF_A + ",'duplicate_window':60000000000");
        publish("a.x", Map.of("Nats-Msg-Id", "1"));
        pass(2);
        publish("a.x", Map.of("Nats-Msg-Id", "1"));
        publish("a.x", Map.of("Nats-Expected-Stream", "A"));

        String withId = "NATS/1.0\r\nNats-Msg-Id: 1\r\n\r\n";
        assertThat(stored("M")).extracting(Stored::headers).containsExactly(withId, withId, "");
    }

    @Test
    void aMirroredMessageAgesFromWhenTheOriginStoredIt() {
        origin("A", "x");
        pass(50);
        create("M", OF_A + ",'max_age':60000000000");
        assertThat(held("M")).hasSize(1);

        pass(10);
        assertThat(held("M")).isEmpty();
    }

    @Test
    void aMissingOriginIsReportedAndReadAsSoonAsItExists() {
        create("M", OF_A);
        pass(30);
        assertThat(info("M").at("/mirror/error/err_code").asInt()).isEqualTo(10059);
        assertThat(info("M").at("/mirror/active").asLong()).isEqualTo(-1);
        assertThat(simulation.log()).singleElement().asString().contains("'M' cannot copy from 'A'");

        origin("A", "x");
        assertThat(held("M")).containsExactly("1:a.x");
        assertThat(info("M").get("mirror").has("error")).isFalse();
    }

    @Test
    void aMirrorOfARecreatedOriginSaysSoAndTakesOnlyLaterSequences() {
        origin("A", "ab");
        create("M", OF_A);
        settle();
        api("STREAM.DELETE.A", "");
        pass(1);
        origin("A", "xyz");

        assertThat(held("M")).containsExactly("1:a.a", "2:a.b", "3:a.z");
        assertThat(simulation.log()).anyMatch(line -> line.contains("was recreated"));
    }

    @Test
    void aPromotedMirrorGoesOnNumberingAndReleasesItsOrigin() {
        origin("A", "", "'retention':'interest'");
        create("M", OF_A);
        assertThat(consumersOf("A")).containsExactly("JS_MIRROR_ih8eMwqr");
        add("A", "xy");
        settle();

        update("M", "'subjects':['m.>']");
        add("M", "z");
        add("A", "w");

        assertThat(held("M")).containsExactly("1:a.x", "2:a.y", "3:m.z");
        assertThat(info("M").has("mirror")).isFalse();
        assertThat(consumersOf("A")).isEmpty();
    }

    @Test
    void aMirrorSharesDirectGetsWithItsOriginOnlyOnceItHasCaughtUp() {
        origin("A", "x".repeat(20), "'allow_direct':true");
        create("M", OF_A + ",'max_msgs':1,'discard':'new'");
        assertThat(answerersForA()).containsOnly("A");

        update("M", OF_A);
        assertThat(answerersForA()).containsOnly("A", "M");

        api("STREAM.DELETE.A", "");
        assertThat(answerersForA()).containsOnly("M");
    }

    private List<String> answerersForA() {
        settle();
        return IntStream.range(0, 64)
                .mapToObj(i -> request("$JS.API.DIRECT.GET.A.a.x", Map.of(), "").header("Nats-Stream"))
                .toList();
    }
}
