package io.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.millrace.cli.Main;
import io.millrace.io.Clock;
import io.millrace.jetstream.model.Json;
import io.millrace.testing.ChildJvm;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SafeDefaultsTest {
    @TempDir
    Path folder;

    @Test
    void aSecondServerIsRefusedTheStoreFromThisProcessAndThenStillFromAnother() throws IOException {
        try (TestServer first = TestServer.start(folder, 1)) {
            assertThatIOException()
                    .isThrownBy(() -> TestServer.start(folder, 1))
                    .withMessageContaining(folder + " is in use");
            try (ChildJvm second = new ChildJvm(Map.of(), Main.class, "-js", "-p", "-1", "-sd", folder.toString())) {
                assertThat(second.awaitLine("[FTL]")).contains(folder + " is in use");
                assertThat(second.exitStatus()).isOne();
            }
            assertThat(createStream(first.wire(), "S")).doesNotContain("error");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "jetstream"})
    void aFolderWithNatsServersDataStopsTheStartAndIsLeftAsItWas(String given) throws IOException {
        Path stream = Files.createDirectories(folder.resolve("jetstream/$G/streams/ORDERS"));
        Files.writeString(stream.resolve("meta.inf"), "{\"name\":\"ORDERS\"}");
        List<Path> before = everythingIn(folder);

        assertThatIOException()
                .isThrownBy(() -> TestServer.start(folder.resolve(given), 1))
                .withMessageContaining("holds nats-server's data");
        assertThat(everythingIn(folder)).isEqualTo(before);
    }

    @Test
    void natsServersMessagesStopTheStartEvenWithoutTheirMetadata() throws IOException {
        Files.createDirectories(folder.resolve("jetstream/$G/streams/ORDERS/msgs"));
        assertThatIOException()
                .isThrownBy(() -> TestServer.start(folder, 1))
                .withMessageContaining("holds nats-server's data");
    }

    @Test
    void namesThatLookLikePathsAreRefused() throws IOException {
        try (TestServer server = TestServer.start(folder.resolve("a/b/store"), 1)) {
            WireClient client = server.wire();
            createStream(client, "S");
            for (String name : List.of("../../up", "..", "down/under", "back\\slash", folder + "/absolute")) {
                assertThat(createStream(client, name)).as(name).contains("err_code");
                assertThat(createConsumer(client, "S", name)).as(name).contains("err_code");
            }
        }
        assertThat(everythingIn(folder))
                .allMatch(path -> path.startsWith(folder.resolve("a/b/store"))
                        || folder.resolve("a/b").startsWith(path));
    }

    @Test
    void namesThatAFileSystemWouldMisreadAreKeptExactlyAndNeverReachAPath() throws IOException {
        List<String> names =
                List.of("~", "%2e%2e%2fup", "C:", "NUL", "$HOME", "-rf", "\u00e9", "e\u0301", "x".repeat(255));
        try (TestServer server = TestServer.start(folder.resolve("store"), 1)) {
            WireClient client = server.wire();
            for (String name : names) {
                createStream(client, name);
                createConsumer(client, name, name);
            }
            server.restart();
            for (String name : names) {
                assertThat(server.wire()
                                .request("$JS.API.CONSUMER.NAMES." + name, "")
                                .text())
                        .contains("\"consumers\":[" + Json.quote(name) + "]");
            }
        }
        assertThat(everythingIn(folder))
                .filteredOn(path -> !path.equals(folder))
                .allMatch(path -> path.startsWith(folder.resolve("store")))
                .allMatch(path -> path.getFileName().toString().matches("[\\w.-]{1,100}"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"STREAM.CREATE.T", "STREAM.INFO.S", "STREAM.PURGE.S", "CONSUMER.CREATE.S", "STREAM.NAMES"})
    void deeplyNestedJsonGetsAnErrorAndTheClientIsStillServed(String call) throws IOException {
        try (TestServer server = TestServer.start(folder, 1, Clock.SYSTEM, "jetstream { strict: false }")) {
            WireClient client = server.wire();
            createStream(client, "S");
            String nested = "{\"unknown\":" + "[".repeat(200_000) + "]".repeat(200_000) + "}";

            assertThat(client.request("$JS.API." + call, nested).text()).contains("\"err_code\":10025");
            assertThat(client.request("S", "hello").text()).contains("\"seq\":1");
            assertThat(server.log().complaints()).isEmpty();
        }
    }

    /** A dot cannot be part of a subject's token, so such a name is only in the body. */
    private static String createStream(WireClient client, String name) {
        return client.request("$JS.API.STREAM.CREATE." + name.replace('.', '_'), "{\"name\":" + Json.quote(name) + "}")
                .text();
    }

    private static String createConsumer(WireClient client, String stream, String name) {
        String body =
                "{\"stream_name\":" + Json.quote(stream) + ",\"config\":{\"durable_name\":" + Json.quote(name) + "}}";
        return client.request("$JS.API.CONSUMER.CREATE." + stream + "." + name.replace('.', '_'), body)
                .text();
    }

    private static List<Path> everythingIn(Path root) throws IOException {
        try (Stream<Path> paths = Files.walk(root)) {
            return paths.sorted().toList();
        }
    }
}
