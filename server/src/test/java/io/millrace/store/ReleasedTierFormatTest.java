package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.sim.model.Msg;
import io.millrace.sim.model.Snapshot;
import io.millrace.testing.ReleasedStores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each fixture is a store and its bucket. Both of its streams were given 130 messages and purged below 21, and message
 * 70 was being erased when the server was killed. A third stream was deleted, and its objects are still there.
 */
class ReleasedTierFormatTest {
    private final Simulation simulation = new Simulation(1, Duration.ofHours(1));
    private final SimBucket bucket = new SimBucket();
    private final SimServer server = new SimServer(simulation).withBucket(bucket);

    @ParameterizedTest
    @CsvSource({"format-5-tiered.zip,", "format-5-tiered-encrypted.zip, fixture key"})
    void aReleasedTieredStoreServesItsObjectsAndFinishesWhatItHadBegun(String fixture, String key, @TempDir Path folder)
            throws IOException {
        load(fixture, folder);
        if (key != null) {
            server.withKey(new JetStreamOptions.Encryption(key, null, JetStreamOptions.Cipher.CHACHA));
        }

        server.start();

        assertThat(payloadsOf("PACKED")).isEqualTo(payloadsWithout(List.of(70)));
        assertThat(payloadsOf("PLAIN")).isEqualTo(payloadsWithout(List.of(50, 70)));
        assertThat(server.call("STREAM.INFO.PLAIN", Map.of()).at("/state/lost/msgs"))
                .hasToString("[50]");
        simulation.runFor(TierAudit.UNTIL_SETTLED);
        TierAudit.assertSettled(bucket, server.store());
        assertThat(TierAudit.sequencesInBucket(bucket, TierAudit.streamOf(server.store(), "PLAIN")))
                .contains(69L, 71L)
                .doesNotContain(70L);
        assertThat(simulation.log()).noneMatch(line -> line.startsWith("ERROR"));
    }

    private void load(String fixture, Path folder) throws IOException {
        ReleasedStores.unpack(fixture, folder);
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                Path name = folder.relativize(file);
                Path rest = name.subpath(1, name.getNameCount());
                if (name.startsWith("bucket")) {
                    bucket.objects().put(rest.getName(0) + "/" + rest.getName(1), Files.readAllBytes(file));
                } else {
                    server.disk().createFolders(SimServer.STORE.resolve(rest).getParent());
                    server.disk().put(SimServer.STORE.resolve(rest), Files.readAllBytes(file));
                }
            }
        }
    }

    private List<String> payloadsOf(String stream) {
        return Snapshot.readAll(server, stream).stream().map(Msg::payload).toList();
    }

    private static List<String> payloadsWithout(List<Integer> gone) {
        return IntStream.rangeClosed(21, 130)
                .filter(number -> !gone.contains(number))
                .mapToObj(number -> ("message " + number + ";").repeat(20))
                .toList();
    }
}
