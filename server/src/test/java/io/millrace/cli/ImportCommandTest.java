package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.io.Clock;
import io.millrace.testing.BackupClient;
import io.millrace.testing.NatsFiles;
import io.millrace.testing.TestServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ImportCommandTest {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    @TempDir
    Path folder;

    private Path source;
    private Path streams;
    private Path target;

    @BeforeEach
    void copySource() throws IOException {
        source = NatsFiles.copy(NatsFiles.of("store-2.15"), folder.resolve("theirs"));
        streams = source.resolve("jetstream/$G/streams");
        target = folder.resolve("ours");
    }

    private int run(Path from, String... flags) {
        List<String> args = new ArrayList<>(List.of("import", from.toString(), "--store_dir", target.toString()));
        args.addAll(List.of(flags));
        return new Main(Map.of(), new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8))
                .run(args.toArray(String[]::new));
    }

    private List<String> importedNames() throws IOException {
        return importedNames("");
    }

    private List<String> importedNames(String config) throws IOException {
        try (TestServer server = TestServer.start(target, 1, Clock.SYSTEM, config)) {
            return new BackupClient(server.wire())
                    .api("STREAM.NAMES", "")
                    .required("streams")
                    .valueStream()
                    .map(JsonNode::asString)
                    .toList();
        }
    }

    private Map<Path, Object> modificationTimes() throws IOException {
        try (Stream<Path> files = Files.walk(source)) {
            return files.collect(
                    Collectors.toMap(file -> file, file -> file.toFile().lastModified()));
        }
    }

    @Test
    void everyStreamComesOverWithItsGapsAndConsumersAndTheSourceIsUntouched() throws IOException {
        Map<Path, Object> before = modificationTimes();

        assertThat(run(source)).isZero();

        assertThat(modificationTimes()).isEqualTo(before);
        assertThat(out.toString(UTF_8))
                .contains("S: 8 message(s), 485 bytes, sequences 2 to 12, 5 consumer(s), checked");
        try (TestServer server = TestServer.start(target, 2)) {
            BackupClient client = new BackupClient(server.wire());
            assertThat(client.sequences("S")).containsExactly(2L, 3L, 5L, 7L, 8L, 9L, 10L, 11L);
            assertThat(client.position("S", "C")).containsExactly(5L, 7L, 1L, 2L, 2L, 1L, 4L);
            assertThat(client.sequences("K")).containsExactly(1L, 5L, 6L);
            assertThat(client.sequences("Z")).hasSize(95).startsWith(55L).doesNotContain(70L);
            assertThat(client.messages("Z").get(0).required("data").binaryValue())
                    .asString(UTF_8)
                    .isEqualTo("0054".repeat(250));
            assertThat(client.wire().request("p", "").text()).contains("\"seq\":6");
        }
    }

    @Test
    void compressedBlocksOfAnOlderVersionAreReadFromTheJetstreamFolder() {
        assertThat(run(NatsFiles.of("store-2.12/jetstream"))).isZero();
        assertThat(out.toString(UTF_8)).contains("Z: 95 message(s), 97945 bytes, sequences 55 to 150");
    }

    @Test
    void aConfigFileGivesTheKeyOfTheNewStore() throws IOException {
        String config = "jetstream { key: 'a key that is long enough' }";
        assertThat(run(
                        source,
                        "--stream",
                        "K",
                        "-c",
                        Files.writeString(folder.resolve("conf"), config).toString()))
                .isZero();

        assertThatThrownBy(this::importedNames).hasMessageContaining("encrypted");
        try (TestServer server = TestServer.start(target, 1, Clock.SYSTEM, config)) {
            assertThat(new BackupClient(server.wire()).sequences("K")).hasSize(3);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"Z/msgs/3.blk", "Z/msgs/5.blk", "Z/msgs/index.db", "Z/meta.inf"})
    void aFlippedBitIsReportedByFileAndCostsOnlyThatStream(String name) throws IOException {
        byte[] bytes = Files.readAllBytes(streams.resolve(name));
        bytes[bytes.length / 2] ^= 1;
        Files.write(streams.resolve(name), bytes);

        assertThat(run(source)).isOne();

        assertThat(err.toString(UTF_8)).contains("stream Z", name.substring(2));
        assertThat(importedNames()).containsExactly("K", "P", "S");
    }

    @ParameterizedTest
    @ValueSource(strings = {"msgs/3.blk: message 63", "msgs/5.blk: message 125"})
    void aMissingBlockIsNoticed(String fault) throws IOException {
        Files.delete(streams.resolve("Z").resolve(fault.substring(0, fault.indexOf(':'))));

        assertThat(run(source, "--stream", "Z")).isOne();

        assertThat(err.toString(UTF_8)).contains(fault + " is missing");
        assertThat(target.resolve("streams")).isEmptyDirectory();
    }

    @Test
    void withoutItsIndexAStreamFollowsItsTombstonesAndLimits() throws IOException {
        Files.delete(streams.resolve("S/msgs/index.db"));
        Files.delete(streams.resolve("K/msgs/index.db"));

        assertThat(run(source)).isZero();

        assertThat(out.toString(UTF_8)).contains("S: 8 message(s)", "K: 3 message(s)", "not stopped cleanly");
    }

    @Test
    void eachStreamStaysInItsAccount() throws IOException {
        moveToShop("K");

        assertThat(run(source)).isZero();

        assertThat(importedNames()).hasSize(3).doesNotContain("K");
        String config =
                "jetstream: on, accounts { SHOP { jetstream: on, users: [{ user: shop, password: pw }] } }, no_auth_user: shop";
        assertThat(importedNames(config)).containsExactly("K");
    }

    @Test
    void oneAccountCanBeImportedIntoAnother() throws IOException {
        moveToShop("K");

        assertThat(run(source, "--into", "$G")).isOne();
        assertThat(err.toString(UTF_8)).contains("--account", "$G (3 stream(s)), SHOP (1 stream(s))");
        assertThat(target).doesNotExist();

        assertThat(run(source, "--account", "SHOP", "--into", "$G")).isZero();
        assertThat(importedNames()).containsExactly("K");
    }

    private void moveToShop(String stream) throws IOException {
        Path shop = Files.createDirectories(source.resolve("jetstream/SHOP/streams"));
        Files.move(streams.resolve(stream), shop.resolve(stream));
    }

    @Test
    void aNameThatIsTakenStopsTheImportBeforeItBegins() throws IOException {
        assertThat(run(source, "--stream", "S")).isZero();

        assertThat(run(source)).isOne();

        assertThat(err.toString(UTF_8)).contains("already has the stream(s) S");
        assertThat(importedNames()).containsExactly("S");
    }

    @Test
    void aTargetInsideTheSourceIsRefusedEvenThroughALink() throws IOException {
        target = Files.createSymbolicLink(folder.resolve("link"), source).resolve("new");

        assertThat(run(source)).isOne();

        assertThat(err.toString(UTF_8)).contains("must lie apart");
        assertThat(target).doesNotExist();
    }

    @Test
    void anEncryptedStreamIsRefusedWithTheWayOut() throws IOException {
        Files.write(streams.resolve("S/meta.key"), new byte[72]);

        assertThat(run(source, "--stream", "S")).isOne();

        assertThat(err.toString(UTF_8)).contains("encrypted", "nats stream backup");
    }
}
