package io.millrace.store;

import static io.millrace.jetstream.model.TierOptions.AGE_KEY;
import static io.millrace.jetstream.model.TierOptions.BYTES_KEY;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jetstream.model.TierOptions;
import io.millrace.sim.SimBucket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class TierOptionsTest {
    private final StoreScenario store = new StoreScenario(1);

    private JsonNode ask(String verb, Map<String, String> metadata, Map<String, ?> settings) {
        Map<String, Object> config = new TreeMap<>(Map.of("name", "S", "metadata", metadata));
        config.putAll(settings);
        return store.server.ask("STREAM." + verb + "." + config.get("name"), config);
    }

    private String refusalOf(String verb, Map<String, String> metadata, Map<String, ?> settings) {
        return ask(verb, metadata, settings).at("/error/description").asString("");
    }

    @ParameterizedTest
    @CsvSource({
        "0,0",
        "268435456,268435456",
        "256MB,268435456",
        "256MiB,268435456",
        "256 MB,268435456",
        "1Gi,1073741824",
        "2k,2048"
    })
    void localBytesIsANumberOrASize(String text, long bytes) {
        assertThat(TierOptions.of(Map.of(BYTES_KEY, text)).localBytes()).hasValue(bytes);
    }

    @ParameterizedTest
    @CsvSource({"0,PT0S", "90s,PT90S", "1h30m,PT90M", "7d,P7D", "1.5d,PT36H", "1d12h,PT36H", "3600000000000,PT1H"})
    void localAgeIsADurationOrNanoseconds(String text, Duration age) {
        assertThat(TierOptions.of(Map.of(AGE_KEY, text)).localAgeNanos()).hasValue(age.toNanos());
    }

    @Test
    void aBadValueIsRefusedByName() {
        store.server.withBucket(new SimBucket()).start();

        for (String bad : List.of("", "-1", "lots", "1.5GB", "12XB", "9EB", "MB")) {
            assertThat(refusalOf("CREATE", Map.of(BYTES_KEY, bad), Map.of()))
                    .contains(BYTES_KEY + " must be", "not \"" + bad + "\"");
        }
        for (String bad : List.of("", "-1h", "soon", "3600", "d", "1d-1h", "1h1d", "999999d", "1w")) {
            assertThat(refusalOf("CREATE", Map.of(AGE_KEY, bad), Map.of()))
                    .contains(AGE_KEY + " must be", "not \"" + bad + "\"");
        }
    }

    @Test
    void memoryStreamsAndCountersCannotBeTiered() {
        store.server.withBucket(new SimBucket()).start();

        assertThat(refusalOf("CREATE", Map.of(AGE_KEY, "1h"), Map.of("storage", "memory")))
                .contains(AGE_KEY + " needs file storage");
        assertThat(refusalOf("CREATE", Map.of(BYTES_KEY, "1MB"), Map.of("allow_msg_counter", true)))
                .contains(BYTES_KEY, "counter stream");
    }

    @Test
    void aServerWithoutAnObjectStoreServesTheOptionsItHasAndTakesNoOthers() {
        Map<String, String> tiered = Map.of(BYTES_KEY, "1MB");
        store.server.withBucket(new SimBucket()).start();
        assertThat(refusalOf("CREATE", tiered, Map.of())).isEmpty();
        store.server.stop();
        store.server.withBucket(null).start();

        assertThat(refusalOf("CREATE", tiered, Map.of())).isEmpty();
        assertThat(refusalOf("UPDATE", tiered, Map.of("max_msgs", 5))).isEmpty();
        assertThat(refusalOf("CREATE", tiered, Map.of("name", "T"))).contains("needs jetstream.object_store");
        assertThat(refusalOf("UPDATE", Map.of(BYTES_KEY, "2MB"), Map.of())).contains("needs jetstream.object_store");
        assertThat(refusalOf("UPDATE", Map.of(), Map.of())).isEmpty();
    }

    @Test
    void onlyTheLocalPartOfMaxBytesIsReservedOnTheServer() {
        store.disk.setCapacity(1L << 30);
        store.server.withBucket(new SimBucket()).start();
        Map<String, ?> terabyte = Map.of("max_bytes", 1L << 40);

        assertThat(refusalOf("CREATE", Map.of(BYTES_KEY, "2GB"), terabyte)).contains("insufficient storage");
        assertThat(refusalOf("CREATE", Map.of(BYTES_KEY, "1MB"), terabyte)).isEmpty();
        assertThat(refusalOf("UPDATE", Map.of(), terabyte)).contains("insufficient storage");
        assertThat(store.simulation
                        .await(store.server.jetStream().usage())
                        .total()
                        .reservedStorage())
                .isEqualTo(1 << 20);
        assertThat(store.server.call("INFO", Map.of()).get("reserved_storage").asLong())
                .isEqualTo(1L << 40);
    }
}
