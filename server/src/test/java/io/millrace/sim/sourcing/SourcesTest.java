package io.millrace.sim.sourcing;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jetstream.stream.origin.ShortHash;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class SourcesTest extends SourcingScenario {
    private static final String FROM_A = "'sources':[{'name':'A'}]";

    @Test
    void aSourcedMessageNamesOnlyItsNearestOrigin() {
        origin("A", "x");
        publish("a.y", Map.of("Nats-Expected-Last-Sequence", "1"));
        create("B", FROM_A);
        create("T", "'sources':[{'name':'B','subject_transforms':[{'src':'a.y','dest':'t.y'},{'src':'a.z'}]}]");

        String identity = ShortHash.of(info("B").get("created").asString());
        assertThat(stored("T")).singleElement().satisfies(message -> {
            assertThat(message.subject()).isEqualTo("t.y");
            assertThat(message.headers())
                    .isEqualTo("NATS/1.0\r\nNats-Stream-Source: B 2 a.y\fa.z t.y\f> a.y " + identity + "\r\n\r\n");
        });
    }

    @Test
    void twoSourcesOfOneOriginKeepTheirOwnPlaces() {
        origin("A", "xyx");
        create(
                "T",
                "'sources':[{'name':'A','filter_subject':'a.y'},"
                        + "{'name':'A','subject_transforms':[{'src':'a.*','dest':'t.{{ wildcard(1) }}'}]}]");
        settle();
        server.cutPower();
        server.start();
        add("A", "y");

        assertThat(stored("T"))
                .extracting(Stored::subject)
                .containsExactlyInAnyOrder("a.y", "a.y", "t.x", "t.y", "t.x", "t.y");
    }

    @Test
    void aPurgedStreamDoesNotFetchItsMessagesAgainAfterARestart() {
        origin("A", "xy");
        create("T", FROM_A);
        settle();
        api("STREAM.PURGE.T", "");
        server.stop();
        server.start();
        add("A", "z");

        assertThat(held("T")).containsExactly("3:a.z");
        assertThat(info("T").at("/sources/0/seq").asLong()).isEqualTo(3);
    }

    @Test
    void aDroppedDuplicateStaysDroppedAfterTheWindowAndACrash() {
        origin("A", "");
        create("T", FROM_A + ",'subjects':['t.>'],'duplicate_window':5000000000");
        publish("t.x", Map.of("Nats-Msg-Id", "1"));
        publish("a.x", Map.of("Nats-Msg-Id", "1"));
        settle();
        server.cutPower();
        pass(10);
        server.start();
        add("A", "y");

        assertThat(held("T")).containsExactly("1:t.x", "2:a.y");
    }

    @Test
    void aRemovedSourceResumesOnlyWhileItsMessagesAreThere() {
        origin("A", "x");
        create("T", FROM_A);
        settle();
        update("T", "'subjects':['t']");
        add("A", "y");
        assertThat(held("T")).containsExactly("1:a.x");

        update("T", FROM_A);
        assertThat(held("T")).containsExactly("1:a.x", "2:a.y");

        update("T", "'subjects':['t']");
        api("STREAM.PURGE.T", "");
        update("T", FROM_A);
        assertThat(held("T")).containsExactly("3:a.x", "4:a.y");
    }

    @Test
    void aRecreatedOriginIsReadFromItsStart() {
        origin("A", "abc");
        create("T", FROM_A);
        settle();
        api("STREAM.DELETE.A", "");
        assertThat(info("T").at("/sources/0/error/err_code").asInt()).isEqualTo(10059);

        origin("A", "x");
        assertThat(held("T")).containsExactly("1:a.a", "2:a.b", "3:a.c", "4:a.x");
    }

    @Test
    void aFullStreamSaysSoAndSkipsNothing() {
        origin("A", "vwxyz", "'retention':'workqueue'");
        create("T", FROM_A + ",'max_msgs':2,'discard':'new'");
        pass(20);
        JsonNode source = info("T").at("/sources/0");
        assertThat(source.get("lag").asLong()).isEqualTo(3);
        assertThat(source.at("/error/description").asString()).isEqualTo("maximum messages exceeded");
        assertThat(held("A")).containsExactly("3:a.x", "4:a.y", "5:a.z");

        api("STREAM.PURGE.T", "");
        pass(2);
        assertThat(held("T")).containsExactly("3:a.x", "4:a.y");
        assertThat(held("A")).containsExactly("5:a.z");
    }

    @Test
    void retriesLeaveNoConsumersBehind() {
        origin("A", "xy");
        create("T", FROM_A + ",'max_msgs':1,'discard':'new'");
        pass(5);

        assertThat(api("INFO", "").get("consumers").asInt()).isBetween(1, 2);
    }

    @Test
    void aSealedStreamTakesNothingMore() {
        origin("A", "x");
        create("T", FROM_A);
        settle();
        update("T", FROM_A + ",'sealed':true");
        add("A", "y");

        assertThat(held("T")).containsExactly("1:a.x");
    }

    @Test
    void theOriginsConsumerLimitsDoNotStopIt() {
        origin("A", "x", "'consumer_limits':{'max_ack_pending':5,'inactive_threshold':2000000000}");
        create("T", FROM_A);

        assertThat(held("T")).containsExactly("1:a.x");
    }

    @Test
    void aWorkQueueIsDrainedThroughADurableConsumerThatGoesWithTheSource() {
        origin("A", "xy", "'retention':'workqueue'");
        create("T", FROM_A);

        assertThat(held("T")).containsExactly("1:a.x", "2:a.y");
        assertThat(held("A")).isEmpty();
        assertThat(consumersOf("A")).containsExactly("JS_SRC_z0QrXDOm");

        update("T", "'subjects':['t']");
        assertThat(consumersOf("A")).isEmpty();
    }

    @Test
    void anOriginThatTurnsToInterestGetsADurableConsumer() {
        origin("A", "x");
        create("T", FROM_A);
        settle();
        update("A", "'subjects':['a.>'],'retention':'interest'");
        add("A", "y");

        assertThat(consumersOf("A")).singleElement().asString().startsWith("JS_SRC_");
        assertThat(held("T")).containsExactly("1:a.x", "2:a.y");
    }

    @Test
    void aGivenConsumerMayBeResetByHandInEitherDirection() {
        origin("A", "ab");
        consumer("A", "F", "'ack_policy':'flow_control','deliver_subject':'feed'");
        create("T", "'sources':[{'name':'A','consumer':{'name':'F','deliver_subject':'feed'}}]");
        settle();
        api("CONSUMER.RESET.A.F", "{'seq':1}");
        add("A", "c");
        settle();
        api("CONSUMER.RESET.A.F", "{'seq':5}");
        add("A", "de");

        assertThat(held("T")).containsExactly("1:a.a", "2:a.b", "3:a.c", "4:a.e");
        api("STREAM.DELETE.T", "");
        assertThat(consumersOf("A")).containsExactly("F");
    }

    @Test
    void aGivenConsumerMustBeAcknowledgedByFlowControl() {
        origin("A", "x");
        consumer("A", "F", "'ack_policy':'explicit','deliver_subject':'feed'");
        create("T", "'sources':[{'name':'A','consumer':{'name':'F','deliver_subject':'feed'}}]");

        assertThat(info("T").at("/sources/0/error/err_code").asInt()).isEqualTo(10217);
        assertThat(held("T")).isEmpty();
    }
}
