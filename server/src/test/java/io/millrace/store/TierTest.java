package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.BucketException.Fault;
import io.millrace.sim.SimBucket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class TierTest {
    private static final Map<String, ?> TIERED = Map.of("metadata", Map.of("millrace.local_bytes", "8192"));

    private final SimBucket bucket = new SimBucket();
    private final StoreScenario store = new StoreScenario(1);

    private void startWith(Map<String, ?> config) {
        store.server.withBucket(bucket).start();
        store.addStream("S", config);
        store.fill("S", 600);
        settle();
    }

    private void settle() {
        store.simulation.runFor(Duration.ofSeconds(20));
    }

    private boolean bucketHolds(String text) {
        return bucket.objects().values().stream()
                .anyMatch(bytes -> new String(bytes, StandardCharsets.ISO_8859_1).contains(text));
    }

    @Test
    void oldSegmentsLeaveTheDiskAndAreStillServedAfterAPowerCut() {
        startWith(TIERED);
        assertThat(store.segmentsOf("S")).hasSizeLessThanOrEqualTo(3);
        assertThat(bucket.objects()).hasSizeGreaterThan(15);

        store.server.cutPower();
        store.server.start();

        store.assertWhole("S");
        store.addConsumer("S", "all", "S.>");
        assertThat(store.pull("S", "all", 600)).hasSize(600);
    }

    @Test
    void aCompressedAndEncryptedStreamIsUnreadableInTheBucket() {
        store.server.withKey(new JetStreamOptions.Encryption("secret", null, JetStreamOptions.Cipher.CHACHA));
        startWith(Map.of("compression", "s2", "metadata", Map.of("millrace.local_age", "1s")));

        assertThat(bucket.objects()).isNotEmpty();
        assertThat(bucketHolds("payload-")).isFalse();
        store.assertWhole("S");
    }

    @Test
    void anErasedMessageIsInNoObjectOnceTheEraseIsAnswered() {
        startWith(TIERED);
        String payload = store.acked("S").remove(40L).payload();
        assertThat(bucketHolds(payload)).isTrue();

        store.server.call("STREAM.MSG.DELETE.S", Map.of("seq", 40));

        assertThat(bucketHolds(payload)).isFalse();
        store.assertWhole("S");
    }

    @Test
    void anEraseDuringAnOutageNamesItWithoutTheBucketAndIsFinishedLater() {
        startWith(TIERED);
        String payload = store.acked("S").remove(40L).payload();
        bucket.fail(Fault.OUTAGE, SimBucket.Call.values());

        JsonNode reply = store.server.ask("STREAM.MSG.DELETE.S", Map.of("seq", 40));

        assertThat(reply.at("/error/description").asString())
                .endsWith("yet to be erased: the object store is unreachable or does not answer");
        assertThat(reply.get("hint").asString()).contains("once the object store works again");
        bucket.mend();
        settle();
        assertThat(bucketHolds(payload)).isFalse();
    }

    @Test
    void theNewestSegmentGoesTooWhenItIsOverTheLimitAndPublishingPauses() {
        store.server.withBucket(bucket).start();
        store.addStream("S", Map.of("metadata", Map.of("millrace.local_bytes", "0")));
        store.fill("S", 10);

        settle();

        assertThat(bucket.objects()).hasSize(1);
        assertThat(store.segmentsOf("S")).isEmpty();
        store.assertWhole("S");
    }

    @Test
    void aSteadyTrickleFillsItsSegmentsBeforeTheyGo() {
        store.server.withBucket(bucket).start();
        store.addStream("S", Map.of("metadata", Map.of("millrace.local_bytes", "0")));

        for (int count = 0; count < 20; count++) {
            store.publish("S", "k", store.newPayload(2));
            store.simulation.runFor(Duration.ofSeconds(1));
        }

        assertThat(bucket.objects()).isEmpty();
    }

    @Test
    void localBytesAreCountedBeforeCompression() {
        store.server.withBucket(bucket).start();
        store.addStream("S", Map.of("compression", "s2", "metadata", Map.of("millrace.local_bytes", "32KB")));
        for (int count = 0; count < 60; count++) {
            store.publish("S", "k", "a".repeat(1000));
        }

        settle();

        assertThat(bucket.objects()).isNotEmpty();
        store.assertWhole("S");
    }

    @Test
    void aPurgeOfMostSubjectsShrinksTheBucketAndDeletionEmptiesIt() {
        startWith(TIERED);
        int objects = bucket.objects().size();
        for (String subject : List.of("S.k0", "S.k1", "S.k2", "S.k3")) {
            store.server.call("STREAM.PURGE.S", Map.of("filter", subject));
            store.acked("S").values().removeIf(message -> message.subject().equals(subject));
        }
        settle();
        assertThat(bucket.objects()).hasSizeLessThan(objects / 2);
        store.assertWhole("S");

        store.server.call("STREAM.DELETE.S", Map.of());
        store.server.cutPower();
        store.server.start();
        settle();

        assertThat(bucket.objects()).isEmpty();
    }

    @Test
    void aLostIndexIsMadeAnewFromTheBucket() {
        startWith(TIERED);
        store.server.stop();
        store.files(".*\\.idx").forEach(file -> Harm.MISSING.inflict(store.disk, file, store.random));
        store.server.start();
        store.simulation.runFor(Duration.ofMinutes(1));

        assertThat(store.files(".*\\.idx")).hasSizeGreaterThan(15);
        store.addConsumer("S", "one", "S.k1");
        assertThat(store.pull("S", "one", 600).keySet()).hasSize((int) store.acked("S").values().stream()
                .filter(message -> message.subject().equals("S.k1"))
                .count());
        store.assertWhole("S");
    }
}
