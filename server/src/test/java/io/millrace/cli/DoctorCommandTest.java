package io.millrace.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.testing.AccountClient;
import io.millrace.testing.TestServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DoctorCommandTest {
    @TempDir
    Path store;

    private record Run(int status, String out, String err) {}

    @Test
    void aServerIsNamedByAnOperandOrAFlagAndItsStoreCanBeCheckedMeanwhile() throws IOException {
        try (TestServer server = TestServer.start(store, 1)) {
            String url = "nats://127.0.0.1:" + server.port();

            assertThat(run(url).status()).isEqualTo(1);
            assertThat(run(url).out()).contains("warning  The store", "temporary", "    fix: ", "Checked 1 server");
            assertThat(run("-s", url, "--json").out()).contains("\"status\":\"problems\"", "\"severity\":\"warning\"");
            assertThat(run(store.toString()).out()).contains("temporary", "skipped  Replicas");
        }
    }

    @Test
    void aHealthyAccountExitsWithZeroAndUsersTextIsEscaped() throws IOException {
        String config = "jetstream: on, accounts { SHOP { jetstream: on, users: [{user: shop, password: pw}] } }";
        try (TestServer server = TestServer.start(store, 1, Clock.SYSTEM, config)) {
            String url = "nats://shop:pw@127.0.0.1:" + server.port();
            assertThat(run(url).status()).isZero();
            assertThat(run(url).out()).contains("of account SHOP: healthy");

            String reversing = "Q" + Character.toString(0x202e);
            AccountClient shop = new AccountClient(server.wire(AccountClient.login("shop")));
            shop.create(reversing, "'subjects':['q'],'discard':'new','max_msgs':1");
            shop.publish("q", "only");
            assertThat(run(url).out()).contains("stream Q\\u202e").doesNotContain(reversing);
        }
    }

    @Test
    void damageIsFoundWithoutChangingAFileAndStaysOnRecordAfterARepair() throws IOException {
        try (TestServer server = TestServer.start(store, 1)) {
            AccountClient client = new AccountClient(server.wire());
            client.create("ORDERS", "");
            client.publish("ORDERS", "order-1!");
            client.publish("ORDERS", "order-2!");
        }
        assertThat(run("-sd", store.toString()).out()).contains("with 1 stream").doesNotContain("lost");
        for (Map.Entry<Path, String> file : contents().entrySet()) {
            if (file.getKey().toString().endsWith(".seg")) {
                Files.writeString(file.getKey(), file.getValue().replace("order-2", "XXXXXXX"), ISO_8859_1);
            }
        }
        Map<Path, String> before = contents();

        assertThat(run(store.toString()).out()).contains("error ", "stream ORDERS: lost 1 message", "store repair");
        assertThat(contents().equals(before)).isTrue();

        millrace("store", "repair", store.toString());
        assertThat(run(store.toString()).out()).contains("lost data of stream ORDERS: 1 message");
    }

    @Test
    void whatCannotBeCheckedExitsWithTwo() throws IOException {
        assertThat(run(store.resolve("absent").toString()).status()).isEqualTo(2);
        assertThat(run(store.toString()).err()).contains("no Millrace store");
        assertThat(store).isEmptyDirectory();
        assertThat(run("--nonsense").status()).isEqualTo(2);
        assertThat(run(store.toString(), "-s", "nats://127.0.0.1:1").err()).contains("one server or one store");
        try (TestServer server = TestServer.start(store, 1, Clock.SYSTEM, "authorization { token: right }")) {
            Run refused = run("nats://wrong@127.0.0.1:" + server.port(), "--json");
            assertThat(refused.status()).isEqualTo(2);
            assertThat(refused.out()).contains("\"status\":\"unchecked\"").doesNotContain("wrong");
        }
    }

    private static Run run(String... words) {
        return millrace(Stream.concat(Stream.of("doctor"), Stream.of(words)).toArray(String[]::new));
    }

    private static Run millrace(String... args) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status = new Main(Map.of(), new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8)).run(args);
        return new Run(status, out.toString(UTF_8), err.toString(UTF_8));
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
