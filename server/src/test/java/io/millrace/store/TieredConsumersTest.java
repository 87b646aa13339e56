package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.BucketException.Fault;
import io.millrace.sim.SimClient;
import io.millrace.sim.SimClient.Received;
import io.millrace.store.tier.ObjectName;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class TieredConsumersTest extends WithTieredStream {
    private static final long SECOND = 1_000_000_000;

    private void addConsumer(Map<String, ?> settings) {
        Map<String, Object> config =
                new HashMap<>(Map.of("durable_name", "c", "ack_policy", "explicit", "ack_wait", 3600 * SECOND));
        config.putAll(settings);
        store.server.call("CONSUMER.CREATE.S.c", Map.of("stream_name", "S", "config", config));
    }

    /** The list grows as replies come. */
    private List<Received> pull(Map<String, ?> request) {
        String inbox = "pulled." + store.random.nextLong(Long.MAX_VALUE);
        List<Received> replies = store.server.client().subscribe(inbox);
        store.server.client().publish("$JS.API.CONSUMER.MSG.NEXT.S.c", inbox, "", SimClient.json(request));
        return replies;
    }

    private List<String> drain() {
        List<Received> replies = pull(Map.of("batch", 1000, "no_wait", true));
        runFor(10);
        return payloads(replies);
    }

    private JsonNode explanation() {
        return store.server.call("MILLRACE.EXPLAIN.S.c", Map.of());
    }

    private void publishWith(String subject, Map<String, String> headers, String payload) {
        CompletableFuture<Received> ack = store.server.client().request(subject, SimClient.headers(headers), payload);
        assertThat(simulation.await(ack).json().get("error")).isNull();
    }

    @Test
    void aFilteredConsumerFetchesOnlyTheObjectsThatHoldItsSubject() {
        start(Map.of());
        for (String payload : List.of("first", "second")) {
            store.fill("S", 100);
            store.publish("S", "rare", payload);
        }
        fill();
        addConsumer(Map.of("filter_subject", "S.rare"));

        assertThat(drain()).containsExactly("first", "second");
        assertThat(fetched).hasSize(2);
        assertThat(fetched).map(ObjectName::parse).allMatch(name -> name.spans(101) || name.spans(202));
    }

    @Test
    void aConsumerStartsAtATimeInTheBucketAndReplaysAtTheOriginalPace() {
        start(Map.of());
        store.fill("S", 100);
        runFor(5);
        store.fill("S", 1);
        runFor(15);
        fill();
        String time = get(Map.of("seq", 101)).at("/message/time").asString();
        addConsumer(Map.of("deliver_policy", "by_start_time", "opt_start_time", time, "replay_policy", "original"));

        List<Received> replies = pull(Map.of("batch", 1000));
        runFor(10);
        assertThat(payloads(replies)).containsExactly(payloadOf(101));
        runFor(30);
        assertThat(payloads(replies)).isEqualTo(payloadsFrom(101));
    }

    @Test
    void lastPerSubjectFetchesOnlyTheLasts() {
        start(Map.of());
        IntStream.range(0, 100)
                .forEach(number -> store.publish("S", "old." + number / 50, number + store.newPayload(5)));
        fill();
        addConsumer(Map.of("deliver_policy", "last_per_subject", "filter_subject", "S.old.*"));

        assertThat(drain()).containsExactly(payloadOf(50), payloadOf(100));
        assertThat(fetched).hasSize(2);
    }

    @Test
    void duringAnOutageAConsumerWaitsAndSaysWhyWhileHeartbeatsAndExpiryGoOn() {
        startAndFill();
        addConsumer(Map.of());
        bucket.fail(Fault.DENIED);

        List<Received> expiring = pull(Map.of("batch", 1, "expires", 5 * SECOND, "idle_heartbeat", 2 * SECOND));
        List<Received> impatient = pull(Map.of("batch", MESSAGES, "no_wait", true));
        runFor(20);

        assertThat(expiring).map(Received::status).containsExactly(100, 100, 408);
        assertThat(impatient).isEmpty();
        assertThat(explanation().get("cause").asString()).isEqualTo("awaiting_object_store");
        assertThat(explanation().get("detail").asString())
                .contains("denies access")
                .doesNotContain(bucket.place());

        bucket.mend();
        runFor(10);
        assertThat(payloads(impatient)).isEqualTo(payloadsFrom(1));
    }

    @Test
    void aConsumerWhoseFetchHangsGoesOnWhenItsMessageIsPurged() {
        startAndFill();
        addConsumer(Map.of());
        requests.hold();
        List<Received> replies = pull(Map.of("batch", 1000));
        runFor(5);
        assertThat(explanation().get("detail").asString()).startsWith("Message 1 is being fetched");
        requests.letNewOnesPass();

        store.server.call("STREAM.PURGE.S", Map.of("seq", 100));
        runFor(5);

        assertThat(payloads(replies)).isEqualTo(payloadsFrom(100));
    }

    @Test
    void aRedeliveryAndADeadLetterComeFromTheBucketOnceItIsBack() {
        startAndFill();
        store.addStream("DEAD", Map.of());
        addConsumer(Map.of("metadata", Map.of("millrace.dead_letter", "DEAD.letters")));
        Map<Long, String> acks = store.pull("S", "c", MESSAGES);
        settle();
        bucket.fail(Fault.OUTAGE);

        store.server.client().publish(acks.get(1L), "", "+TERM");
        runFor(5);
        assertThat(explanation().get("detail").asString()).contains("dead-letter subject", "unreachable");
        store.server.client().publish(acks.get(100L), "", "-NAK");
        List<Received> again = pull(Map.of("batch", 1));
        runFor(5);
        assertThat(again).isEmpty();
        bucket.mend();
        runFor(10);

        assertThat(payloads(again)).containsExactly(payloadOf(100));
        assertThat(simulation
                        .await(store.server.client().request("$JS.API.DIRECT.GET.DEAD.DEAD.letters", "", ""))
                        .payload())
                .isEqualTo(payloadOf(1));
    }

    @Test
    void orderByHeaderReadsItsKeysFromTheBucket() {
        start(Map.of());
        IntStream.range(0, 100)
                .forEach(number -> publishWith("S.a", Map.of("Key", "k" + number / 25), number + " ".repeat(300)));
        settle();
        bucket.fail(Fault.THROTTLED);
        addConsumer(Map.of("metadata", Map.of("millrace.order_by", "header:Key")));
        List<Received> replies = pull(Map.of("batch", 1000, "no_wait", true));
        runFor(5);
        assertThat(replies).isEmpty();
        assertThat(explanation().get("detail").asString()).contains("throttling");

        bucket.mend();
        runFor(10);

        assertThat(payloads(replies)).map(String::strip).containsExactly("0", "25", "50", "75");
    }

    @Test
    void aMirrorAndASourceCopyEverythingAcrossAnOutage() {
        startAndFill();
        bucket.fail(Fault.OUTAGE);
        store.server.call("STREAM.CREATE.M", Map.of("name", "M", "mirror", Map.of("name", "S")));
        store.server.call("STREAM.CREATE.C", Map.of("name", "C", "sources", List.of(Map.of("name", "S"))));
        runFor(60);
        assertThat(store.state("M").get("messages").asInt()).isZero();

        bucket.mend();
        runFor(20);

        assertThat(store.state("M").get("bytes")).isEqualTo(store.state("S").get("bytes"));
        assertThat(store.state("C").get("messages").asInt()).isEqualTo(MESSAGES);
    }

    @Test
    void aScheduleInTheBucketWaitsOutAnOutageAndHoldsUpNoOtherTimedWork() {
        start(Map.of("allow_msg_schedules", true, "allow_msg_ttl", true));
        publishWith(
                "S.plan.old",
                Map.of("Nats-Schedule", "@at 2030-01-01T00:02:00Z", "Nats-Schedule-Target", "S.old"),
                "late");
        fill();
        bucket.fail(Fault.OUTAGE);
        publishWith(
                "S.plan.new",
                Map.of("Nats-Schedule", "@at 2030-01-01T00:02:05Z", "Nats-Schedule-Target", "S.new"),
                "on time");

        simulation.runFor(Duration.ofSeconds(127).minus(simulation.elapsed()));
        assertThat(directGet(Map.of("last_by_subj", "S.new")).payload()).isEqualTo("on time");
        assertThat(directGet(Map.of("last_by_subj", "S.old")).status()).isEqualTo(404);

        bucket.mend();
        runFor(5);
        assertThat(directGet(Map.of("last_by_subj", "S.old")).payload()).isEqualTo("late");
    }

    @Test
    void expiringMessagesLeaveMarkersAndOnlyThoseWithHeadersAreFetched() {
        start(Map.of("subject_delete_marker_ttl", 600 * SECOND, "max_age", 600 * SECOND));
        publishWith("S.plain", Map.of(), "value");
        store.fill("S", 100);
        publishWith("S.headed", Map.of("Some", "header"), "value");
        fill();

        runFor(600);

        for (String subject : List.of("S.plain", "S.headed")) {
            assertThat(directGet(Map.of("last_by_subj", subject)).header("Nats-Marker-Reason"))
                    .isEqualTo("MaxAge");
        }
        assertThat(fetched).hasSize(1);
    }
}
