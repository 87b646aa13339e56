package io.millrace.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.server.Server;
import io.millrace.testing.AccountClient;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoreCommandTest {
    @TempDir
    Path store;

    private record Run(int status, String out, String err) {}

    @BeforeEach
    void storeTenOrdersAndStop() throws IOException {
        try (Server server = start();
                WireClient client = WireClient.connect(server.clientPort())) {
            client.request("$JS.API.STREAM.CREATE.ORDERS", "{\"name\":\"ORDERS\",\"subjects\":[\"orders.*\"]}");
            client.request(
                    "$JS.API.CONSUMER.CREATE.ORDERS.C",
                    "{\"stream_name\":\"ORDERS\",\"config\":{\"durable_name\":\"C\"}}");
            for (int number = 1; number <= 10; number++) {
                client.request(number % 2 == 0 ? "orders.even" : "orders.odd", "order-" + number + "!");
            }
        }
    }

    @Test
    void lsShowsEachStreamAsATableOrAsJson() {
        assertThat(run("ls").out()).containsPattern("ORDERS +10 +486 +1 +10 +2 +1 +0\n");
        assertThat(run("ls", "--json").out()).contains("\"name\":\"ORDERS\"", "\"messages\":10", "\"damage\":[]");
        assertThat(run("ls").status()).isZero();
    }

    @Test
    void anotherAccountsStreamIsListedAndDumpedUnderItsAccount() throws IOException {
        String config = "jetstream: on, accounts { SHOP { jetstream: on, users: [{user: shop, password: pw}] } }";
        try (TestServer server = TestServer.start(store, 1, Clock.SYSTEM, config)) {
            AccountClient shop = new AccountClient(server.wire(AccountClient.login("shop")));
            shop.create("ORDERS", "");
            shop.publish("ORDERS", "of the shop");
        }

        assertThat(run("ls").out()).containsPattern("\nORDERS +10 ").containsPattern("\nSHOP/ORDERS +1 ");
        assertThat(run("ls", "--json", "--account", "SHOP").out())
                .contains("\"account\":\"SHOP\"")
                .doesNotContain("$G");
        assertThat(run("dump", "--account", "SHOP", "--stream", "ORDERS").out())
                .hasLineCount(1)
                .contains("of the shop");
    }

    @Test
    void dumpPrintsTheChosenMessages() {
        Run run = run("dump", "--stream", "ORDERS", "--subject", "*.even", "--from", "3", "--count", "2");

        assertThat(run.out().lines())
                .satisfiesExactly(
                        first -> assertThat(first).endsWith("orders.even  8 bytes  order-4!"),
                        second -> assertThat(second).endsWith("order-6!"));
        assertThat(run("dump", "--stream", "ORDERS", "--json").out().lines()).hasSize(10);
        assertThat(run("dump", "--stream", "NONE").err()).contains("no stream named 'NONE'");
    }

    @Test
    void verifyNamesADamagedMessageAndChangesNoFile() throws IOException {
        corrupt("order-4!");
        Map<Path, String> before = contents();

        Run run = run("verify");

        assertThat(run.status()).isEqualTo(2);
        assertThat(run.out())
                .contains("lost 1 message(s), sequences 4", file(".seg").toString());
        assertThat(contents()).isEqualTo(before);
    }

    @Test
    void afterARepairTheLossIsOnRecordAndNothingElseIsWrong() throws IOException {
        corrupt("order-4!");

        assertThat(run("repair").status()).isEqualTo(2);

        Run again = run("verify");
        assertThat(again.status()).isZero();
        assertThat(again.out()).containsPattern("ORDERS +9 +\\d+ +1 +10 +2 +1 +1\n");
    }

    @Test
    void repairWritesAMissingIndexAndCheckpointCopyAnew() throws IOException {
        Files.delete(file(".idx"));
        Files.delete(file("state-a"));
        assertThat(run("verify").out()).contains("MENDABLE", ".idx", "state-a");

        assertThat(run("repair").status()).isZero();

        assertThat(run("verify").status()).isZero();
    }

    @Test
    void repairRebuildsAStreamThatLostBothCheckpointsFromItsSegments() throws IOException {
        Files.delete(file("state-a"));
        Files.delete(file("state-b"));
        assertThat(run("ls").out()).contains("offline", "millrace store repair");

        assertThat(run("repair").out()).contains("rebuilt from 1 segment(s)");

        assertThat(run("verify").status()).isZero();
        try (Server server = start();
                WireClient client = WireClient.connect(server.clientPort())) {
            assertThat(client.request("$JS.API.STREAM.MSG.GET.ORDERS", "{\"last_by_subj\":\"orders.odd\"}")
                            .text())
                    .contains("\"seq\":9");
            assertThat(client.request("ORDERS", "next").text()).contains("\"seq\":11");
        }
    }

    @Test
    void aStoreInUseOrAFolderWithoutOneIsRefused(@TempDir Path empty) throws IOException {
        try (Server server = start()) {
            assertThat(server.clientPort()).isPositive();
            assertThat(run("repair").err()).contains("in use by another server");
        }
        store = empty;
        assertThat(run("repair").err()).contains("no Millrace store in " + empty);
        assertThat(empty).isEmptyDirectory();
    }

    private Server start() throws IOException {
        return Server.start(
                ServerOptions.parse("listen: 127.0.0.1:-1\njetstream { store_dir: '" + store + "' }", Map.of()));
    }

    private Run run(String... words) {
        List<String> args = new ArrayList<>(List.of("store"));
        args.addAll(List.of(words));
        args.addAll(List.of("--store_dir", store.toString()));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status = new Main(Map.of(), new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8))
                .run(args.toArray(String[]::new));
        return new Run(status, out.toString(UTF_8).replace("\r", ""), err.toString(UTF_8));
    }

    private void corrupt(String payload) throws IOException {
        Path segment = file(".seg");
        Files.writeString(
                segment,
                Files.readString(segment, ISO_8859_1).replace(payload, "X" + payload.substring(1)),
                ISO_8859_1);
    }

    private Path file(String ending) throws IOException {
        return contents().keySet().stream()
                .filter(path -> path.toString().endsWith(ending))
                .findFirst()
                .orElseThrow();
    }

    private Map<Path, String> contents() throws IOException {
        Map<Path, String> contents = new TreeMap<>();
        try (Stream<Path> paths = Files.walk(store)) {
            for (Path path : paths.filter(Files::isRegularFile).toList()) {
                contents.put(path, Files.readString(path, ISO_8859_1));
            }
        }
        return contents;
    }
}
