package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.config.JetStreamOptions.Cipher;
import io.millrace.config.JetStreamOptions.Encryption;
import io.millrace.sim.Seeds;
import io.millrace.sim.SimClient;
import io.millrace.sim.SimDisk;
import io.millrace.sim.Simulation;
import io.millrace.sim.model.Snapshot;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

class DataAtRestTest {
    @Test
    void anErasedMessageIsInNoFileWhenTheReplyComes() {
        Seeds.forEach(10, seed -> {
            StoreScenario store = new StoreScenario(seed);
            store.server.start();
            store.addStream("S", Map.of());
            for (int round = 0; round < 4; round++) {
                store.fill("S", store.random.nextInt(60));
                String secret = "secret-" + round;
                long sequence = store.publish("S", secret, secret + " in the payload")
                        .get("seq")
                        .asLong();
                store.fill("S", store.random.nextInt(60));
                store.server.call("STREAM.PURGE.S", Map.of("filter", "S.k" + round));
                store.simulation.runFor(Duration.ofMillis(store.random.nextLong(3) * store.random.nextLong(4000)));
                if (store.random.nextInt(3) == 0) {
                    store.restartAnyhow();
                }
                assertThat(store.filesHolding(secret)).isNotEmpty();

                store.server.call("STREAM.MSG.DELETE.S", Map.of("seq", sequence));
                assertThat(store.filesHolding(secret)).isEmpty();
                store.server.cutPower();
                assertThat(store.filesHolding(secret)).isEmpty();
                store.server.start();
            }
        });
    }

    @Test
    void anErasedMessagesIdIsInNoFileEitherAndARetryIsStillADuplicate() {
        StoreScenario store = new StoreScenario(1);
        store.server.start();
        store.addStream("S", Map.of());
        store.fill("S", 3);
        String headers = SimClient.headers(Map.of("Nats-Msg-Id", "secret-id"));
        Supplier<JsonNode> publish = () -> store.simulation
                .await(store.server.client().request("S.a", headers, "x"))
                .json();
        assertThat(publish.get().get("seq").asLong()).isEqualTo(4);

        store.server.call("STREAM.MSG.DELETE.S", Map.of("seq", 4));

        assertThat(store.filesHolding("secret-id")).isEmpty();
        assertThat(publish.get().toString()).contains("\"seq\":4", "duplicate");
        store.server.cutPower();
        store.server.start();
        assertThat(publish.get().toString()).contains("\"seq\":4", "duplicate");
    }

    @ParameterizedTest
    @EnumSource
    void withAKeyNoTextOfAClientsIsEverInAFile(Cipher cipher) {
        assertThat(filesEverHoldingSecrets(new Encryption("key", null, cipher))).isEmpty();
    }

    @Test
    void withoutAKeyTheSameSearchFindsText() {
        assertThat(filesEverHoldingSecrets(null).toString()).contains(".wal", ".seg", "state-a", "parked/");
    }

    private static List<Path> filesEverHoldingSecrets(Encryption key) {
        StoreScenario store = new StoreScenario(1);
        List<Path> found = new ArrayList<>();
        store.server.withKey(key).start();
        store.addStream("S", Map.of("description", "secret config"));
        store.addConsumer("S", "secret-consumer", "S.secret-filter");
        String headers = SimClient.headers(Map.of("Nats-Msg-Id", "secret id", "Secret", "secret header"));
        store.simulation.await(store.server.client().request("S.secret-subject", headers, "secret payload"));
        found.addAll(store.filesHolding("ecret"));
        store.idle();
        found.addAll(store.filesHolding("ecret"));

        store.publish("S", "k0", "secret to be parked");
        store.server.kill();
        store.files(".*/state-[ab]").forEach(store.disk::remove);
        store.server.start();
        store.idle();
        assertThat(store.files("parked/.*")).isNotEmpty();
        found.addAll(store.filesHolding("ecret"));
        return found;
    }

    @Test
    void aWrongOrMissingKeyStopsTheStartAndChangesNoByte() {
        StoreScenario store = encrypted(1);
        store.server.kill();
        Map<Path, String> before = store.contents();
        for (Encryption wrong : new Encryption[] {key("wrong", null), key("wrong", "also wrong"), null}) {
            assertThatThrownBy(store.server.withKey(wrong)::start)
                    .isInstanceOf(StoreException.class)
                    .hasMessageContaining("Nothing was changed");
            assertThat(store.contents()).isEqualTo(before);
        }
        store.server.withKey(key("old", null)).start();
        store.assertWhole("S");
    }

    @Test
    void afterOneStartWithThePreviousKeyOnlyTheNewOneOpensTheStore() {
        StoreScenario store = encrypted(1);
        store.server.kill();
        store.server.withKey(key("new", "old")).start();
        store.server.cutPower();
        assertThatThrownBy(store.server.withKey(key("old", null))::start).isInstanceOf(StoreException.class);
        store.server.withKey(key("new", null)).start();
        store.assertWhole("S");
    }

    @Test
    void aPowerCutAtAnyStepOfAChangeOfKeyLosesNothing() {
        StoreScenario store = encrypted(1);
        store.server.stop();
        List<SimDisk> moments = new ArrayList<>();
        store.disk.observe((operation, path) -> {
            for (int i = 0; i < 3 && path.toString().contains("key-"); i++) {
                moments.add(store.disk.copy());
            }
        });
        store.server.withKey(key("new", "old")).start();
        assertThat(moments).isNotEmpty();
        for (SimDisk disk : moments) {
            disk.cutPower();
            assertThat(Snapshot.readAll(
                            store.server.twin(new Simulation(1), disk).start(), "S"))
                    .hasSize(20);
        }
    }

    @Test
    void aCompressedStreamTakesLessRoom() {
        StoreScenario store = new StoreScenario(1);
        store.server.start();
        store.addStream("S", Map.of("compression", "s2"));
        for (int i = 0; i < 100; i++) {
            store.publish("S", "k0", "the same old text ".repeat(20));
        }
        store.server.stop();
        assertThat(store.segmentsOf("S").stream().mapToLong(store.disk::size).sum())
                .isLessThan(100 * 360 / 4);
        store.server.start();
        store.assertWhole("S");
    }

    private static StoreScenario encrypted(long seed) {
        StoreScenario store = new StoreScenario(seed);
        store.server.withKey(key("old", null)).start();
        store.addStream("S", Map.of());
        store.fill("S", 20);
        return store;
    }

    private static Encryption key(String key, String previous) {
        return new Encryption(key, previous, Cipher.CHACHA);
    }
}
