package io.millrace.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.BucketException.Fault;
import io.millrace.sim.SimClient.Received;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class TieredGetsTest extends WithTieredStream {
    private static final Map<String, ?> EVERYTHING = Map.of("seq", 1, "batch", 1000);
    private static final Map<String, ?> OLD_KEYS = Map.of("multi_last", List.of("S.old.*"));

    private static String payloadIn(JsonNode got) {
        return new String(Base64.getDecoder().decode(got.at("/message/data").asString("")), UTF_8);
    }

    /** Ten keys that lie far apart. Returns their values. */
    private List<String> startWithOldKeys(Map<String, ?> settings) {
        start(settings);
        List<String> values =
                IntStream.range(0, 10).mapToObj(key -> "value " + key).toList();
        for (int key = 0; key < values.size(); key++) {
            store.publish("S", "old." + key, values.get(key));
            IntStream.range(0, 8)
                    .forEach(
                            each -> store.publish("S", "pad." + store.acked("S").size(), store.newPayload(20)));
        }
        settle();
        return values;
    }

    private List<Received> beginBackup() {
        List<Received> chunks = store.server.client().subscribe("chunks");
        store.server.call("STREAM.SNAPSHOT.S", Map.of("deliver_subject", "chunks"));
        return chunks;
    }

    private Received endOf(List<Received> chunks) {
        assertThat(simulation.runUntil(
                        () -> !chunks.isEmpty() && last(chunks).payload().isEmpty(), Duration.ofSeconds(25)))
                .isTrue();
        return last(chunks);
    }

    @Test
    void everyKindOfGetFindsItsMessageInTheBucket() {
        startWithOldKeys(Map.of());

        assertThat(payloadIn(get(Map.of("seq", 1)))).isEqualTo("value 0");
        assertThat(payloadIn(get(Map.of("last_by_subj", "S.old.1")))).isEqualTo("value 1");
        assertThat(payloadIn(get(Map.of("seq", 11, "next_by_subj", "S.old.*")))).isEqualTo("value 2");
        assertThat(directGet(Map.of("last_by_subj", "S.old.3")).payload()).isEqualTo("value 3");
        assertThat(simulation
                        .await(store.server.client().request("$JS.API.DIRECT.GET.S.S.old.4", "", ""))
                        .payload())
                .isEqualTo("value 4");
        assertThat(fetched).hasSize(5);
    }

    @Test
    void manyGetsAtOnceAreAllAnsweredThroughASmallCache() {
        startAndFill();

        List<CompletableFuture<JsonNode>> answers = LongStream.rangeClosed(1, MESSAGES)
                .mapToObj(sequence -> store.server.client().api("STREAM.MSG.GET.S", Map.of("seq", sequence)))
                .toList();

        assertThat(answers.stream().map(answer -> payloadIn(simulation.await(answer))))
                .isEqualTo(payloadsFrom(1));
    }

    @Test
    void aBatchComesWholeAndInOrder() {
        startAndFill();

        List<Received> batch = simulation.await(beginBatch(EVERYTHING));

        assertThat(payloads(batch)).isEqualTo(payloadsFrom(1));
        assertThat(batch.get(0).header("Nats-Num-Pending")).isEqualTo("299");
        assertThat(last(batch).status()).isEqualTo(204);
        assertThat(last(batch).header("Nats-Num-Pending")).isEqualTo("0");
    }

    @Test
    void aBatchKeepsToItsLimitsAndFetchesNoFurther() {
        startAndFill();

        List<Received> one = simulation.await(beginBatch(Map.of("seq", 1, "batch", 1)));
        assertThat(payloads(one)).containsExactly(payloadOf(1));
        assertThat(last(one).header("Nats-Num-Pending")).isEqualTo("299");
        assertThat(fetched).hasSize(1);

        int twoAndABit = payloadOf(50).length() + payloadOf(51).length() + 2 * "S.k0".length() + 1;
        assertThat(payloads(simulation.await(beginBatch(Map.of("seq", 50, "batch", 99, "max_bytes", twoAndABit)))))
                .containsExactly(payloadOf(50), payloadOf(51), payloadOf(52));
    }

    @Test
    void multiLastShowsOneMomentThoughKeysChangeWhileItWaits() {
        List<String> values = startWithOldKeys(Map.of("max_msgs_per_subject", 1));
        requests.hold();
        CompletableFuture<List<Received>> batch = beginBatch(OLD_KEYS);
        runFor(1);

        IntStream.range(0, 10).forEach(key -> store.publish("S", "old." + key, "changed"));
        runFor(2);
        requests.release();

        assertThat(payloads(simulation.await(batch))).isEqualTo(values);
        assertThat(last(batch.join()).header("Nats-UpTo-Sequence")).isEqualTo("90");
    }

    @Test
    void aBatchThatAPurgeOvertakesSaysSoAndPinsNothingAfterwards() {
        start(Map.of());
        store.fill("S", 1100);
        settle();
        requests.hold();
        CompletableFuture<List<Received>> batch = beginBatch(EVERYTHING);
        runFor(1);

        store.server.call("STREAM.PURGE.S", Map.of());
        requests.release();
        Received end = last(simulation.await(batch));

        assertThat(end.headers()).contains("500", "purged");
        runFor(30);
        assertThat(bucket.objects()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"OUTAGE,unreachable", "THROTTLED,throttling", "DENIED,denies access", "MISSING_BUCKET,bucket is missing"
    })
    void aFailingBucketIsNamedByItsKindOfFaultAndNothingElse(Fault fault, String words) {
        startAndFill();
        bucket.fail(fault);
        Duration before = simulation.elapsed();

        JsonNode error = get(Map.of("seq", 1)).get("error");
        List<Received> direct = List.of(directGet(Map.of("seq", 1)), last(simulation.await(beginBatch(EVERYTHING))));
        assertThat(simulation.elapsed().minus(before)).isLessThan(Duration.ofSeconds(1));

        assertThat(error.get("code").asInt()).isEqualTo(500);
        assertThat(error.get("description").asString()).contains(words).doesNotContain(bucket.place());
        assertThat(List.of(direct.get(0), direct.get(1), endOf(beginBackup()))).allSatisfy(reply -> {
            assertThat(reply.status()).isEqualTo(500);
            assertThat(reply.headers()).contains(words).doesNotContain(bucket.place());
        });
        assertThat(directGet(Map.of("seq", MESSAGES)).payload()).isEqualTo(payloadOf(MESSAGES));

        bucket.mend();
        store.assertWhole("S");
    }

    @Test
    void aBucketThatHangsCostsAGetFourSecondsAndAFloodOfThemIsRefused() {
        startAndFill();
        requests.hold();
        Duration before = simulation.elapsed();

        List<CompletableFuture<JsonNode>> answers = IntStream.range(0, 100)
                .mapToObj(each -> store.server.client().api("STREAM.MSG.GET.S", Map.of("seq", 1)))
                .toList();
        assertThat(directGet(Map.of("seq", 1)).headers()).contains("500", "does not answer");
        answers.forEach(
                answer -> assertThat(simulation.await(answer).toString()).contains("does not answer"));
        assertThat(simulation.elapsed().minus(before)).isLessThan(Duration.ofSeconds(5));

        assertThat(get(Map.of("seq", 1)).at("/error/code").asInt()).isEqualTo(429);
        assertThat(directGet(Map.of("seq", 1)).status()).isEqualTo(429);
        assertThat(last(simulation.await(beginBatch(EVERYTHING))).status()).isEqualTo(429);
        assertThat(endOf(beginBackup()).headers()).contains("500", "does not answer");

        requests.release();
        runFor(1);
        store.assertWhole("S");
    }

    @Test
    void aBackupOutlastsABriefOutage() {
        startAndFill();
        bucket.fail(Fault.OUTAGE);
        List<Received> chunks = beginBackup();
        runFor(4);
        assertThat(chunks).as("signs of life").hasSizeGreaterThanOrEqualTo(3);
        bucket.mend();

        assertThat(endOf(chunks).status()).isZero();
        assertThat(fetched).containsAll(bucket.objects().keySet());
    }
}
