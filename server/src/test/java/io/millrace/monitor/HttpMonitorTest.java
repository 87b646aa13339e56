package io.millrace.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class HttpMonitorTest {
    private static final String PROBE = "GET /healthz HTTP/1.1\r\n\r\n";

    @TempDir
    Path store;

    private final ManualClock clock = new ManualClock();
    private TestServer server;

    private record Page(int status, String body) {
        JsonNode json() {
            return JsonMapper.shared().readTree(body);
        }
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void theProbeFindsWhatExistsAndNamesWhatDoesNot() throws IOException {
        startWithOrders();

        assertThat(get("/healthz")).isEqualTo(new Page(200, "{\"status\":\"ok\"}"));
        assertThat(get("/healthz?account=$G&stream=ORDERS&consumer=packer").status())
                .isEqualTo(200);
        assertThat(get("/healthz?account=other&js-server-only=true").status()).isEqualTo(200);
        assertThat(get("/healthz?account=other").status()).isEqualTo(404);
        assertThat(get("/healthz?account=$G&stream=orders").status()).isEqualTo(404);
        assertThat(get("/healthz?stream=ORDERS").status()).isEqualTo(400);
        assertThat(get("/healthz?account=$G&stream=ORDERS&consumer=X&details=1"))
                .isEqualTo(new Page(404, """
                        {"status":"error","errors":[{"type":"CONSUMER","account":"$G","stream":"ORDERS","consumer":"X",\
                        "error":"JetStream consumer \\"X\\" not found for stream \\"ORDERS\\" on account \\"$G\\""}]}"""));
    }

    @Test
    void anOfflineStreamFailsOnlyTheProbesThatAskAboutIt() throws IOException {
        startWithOrders();
        server.stop();
        try (Stream<Path> files = Files.walk(store.resolve("streams"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Files.write(file, new byte[(int) Files.size(file)]);
            }
        }
        server.restart();

        assertThat(get("/healthz").status()).isEqualTo(200);
        assertThat(get("/healthz?details=true").json().at("/errors/0/stream").asString())
                .isEqualTo("ORDERS");
        assertThat(get("/healthz?account=$G&stream=ORDERS").status()).isEqualTo(503);
        assertThat(get("/healthz?account=$G&stream=ORDERS&consumer=packer").status())
                .isEqualTo(503);
        assertThat(get("/jsz?streams=true").json().get("streams").asInt()).isOne();
    }

    @Test
    void varzShowsTheSettingsAndCountsTheTraffic() throws IOException {
        start("max_payload: 2KB, jetstream { max_file_store: 1MB }");
        WireClient client = server.wire();
        client.sub("t");
        client.sub("t");
        client.pub("t", "12345").flush();
        clock.advance(Duration.ofSeconds(61));

        assertThat(get("/varz").body())
                .contains("\"port\": " + server.port() + ",", "\"max_payload\": 2048,", "\"max_storage\": 1048576,")
                .contains("\"http_port\": " + server.millrace().monitorPort() + ",", "\"sync_always\": true")
                .contains("\"connections\": 1,", "\"in_bytes\": 5,", "\"out_msgs\": 2,", "\"uptime\": \"1m1s\",");
    }

    @Test
    void jszGoesAsDeepAsItIsAsked() throws IOException {
        startWithOrders();
        String stream = "/account_details/0/stream_detail/0";

        JsonNode totals = get("/jsz").json();
        assertThat(List.of("accounts", "streams", "consumers", "messages"))
                .allMatch(name -> totals.get(name).asInt() == 1);
        assertThat(totals.has("account_details")).isFalse();
        assertThat(get("/jsz?acc=$G").json().at("/account_details/0").propertyNames())
                .contains("name", "storage")
                .doesNotContain("stream_detail");
        assertThat(get("/jsz?streams=1").json().at(stream).propertyNames())
                .containsExactly("name", "created", "cluster", "state");
        assertThat(get("/jsz?consumers=1")
                        .json()
                        .at(stream + "/consumer_detail/0")
                        .propertyNames())
                .contains("name", "num_pending")
                .doesNotContain("config");
        assertThat(get("/jsz?consumers=1&config=1").json().at(stream).findValues("config"))
                .hasSize(2);
        assertThat(get("/jsz?accounts=1&offset=1").json().has("account_details"))
                .isFalse();
    }

    @Test
    void withoutJetStreamTheServerIsHealthyAndSaysSo() throws IOException {
        start("jetstream: false");
        assertThat(get("/healthz").status()).isEqualTo(200);
        assertThat(get("/jsz?accounts=1").json().get("disabled").asBoolean()).isTrue();
        assertThat(get("/varz").body()).contains("\"jetstream\": {},");
    }

    @Test
    void theBasePathMovesEveryPage() throws IOException {
        start("http_base_path: /nats");
        assertThat(get("/nats").body()).contains("href=\"/nats/varz\"");
        assertThat(get("/nats/varz").status()).isEqualTo(200);
        assertThat(get("/varz")).isEqualTo(new Page(404, "404 page not found"));
    }

    @Test
    void aBadOrOversizedRequestIsRefused() throws IOException {
        start("");
        assertThat(get("/jsz?offset=x"))
                .isEqualTo(
                        new Page(400, "Error decoding int for 'offset': strconv.Atoi: parsing \"x\": invalid syntax"));
        assertThat(List.of("/healthz?details=maybe", "/healthz?details=%zz", "/" + "a".repeat(9000)))
                .allMatch(target -> get(target).status() == 400);
        assertThat(server.log().complaints()).isEmpty();
    }

    @Test
    void idleConnectionsNeitherLockAProbeOutNorStay() throws IOException {
        start("");
        List<Socket> idle = new ArrayList<>();
        try {
            while (idle.size() < 256) {
                idle.add(dial());
            }
            assertThat(get("/healthz").status()).isEqualTo(200);
            assertThat(idle.get(0).getInputStream()).isEmpty();

            clock.advance(Duration.ofSeconds(30));
            assertThat(idle.get(255).getInputStream()).isEmpty();
        } finally {
            for (Socket socket : idle) {
                socket.close();
            }
        }
    }

    @Test
    void aConnectionCarriesOneRequestAfterAnotherUntilItFallsIdle() throws IOException {
        start("");
        try (Socket socket = dial()) {
            for (int i = 0; i < 3; i++) {
                socket.getOutputStream().write(PROBE.getBytes(UTF_8));
                StringBuilder response = new StringBuilder();
                while (response.indexOf("}") < 0) {
                    int next = socket.getInputStream().read();
                    assertThat(next).isNotNegative();
                    response.append((char) next);
                }
                assertThat(response).startsWith("HTTP/1.1 200").doesNotContain("close");
                clock.advance(Duration.ofSeconds(20));
            }
            clock.advance(Duration.ofSeconds(10));
            assertThat(socket.getInputStream()).isEmpty();
        }
    }

    @Test
    void aClientThatDoesNotWaitOrSpeaksTheOldProtocolGetsOneAnswerAndAClose() throws IOException {
        start("");
        for (String requests : List.of(PROBE.repeat(3), PROBE.replace("1.1", "1.0"))) {
            try (Socket socket = dial()) {
                socket.getOutputStream().write(requests.getBytes(UTF_8));
                assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                        .containsOnlyOnce("200 OK")
                        .contains("connection: close");
            }
        }
    }

    private void start(String config) throws IOException {
        server = TestServer.start(store, 2, clock, "http: \"127.0.0.1:-1\"\n" + config);
    }

    private void startWithOrders() throws IOException {
        start("");
        WireClient client = server.wire();
        client.request("$JS.API.STREAM.CREATE.ORDERS", "{\"name\":\"ORDERS\"}");
        client.request("$JS.API.CONSUMER.CREATE.ORDERS.packer", """
                {"stream_name":"ORDERS","config":{"durable_name":"packer"}}""");
        client.request("ORDERS", "first");
    }

    private Page get(String target) {
        try (Socket socket = dial()) {
            socket.getOutputStream()
                    .write(("GET " + target + " HTTP/1.1\r\nConnection: close\r\n\r\n").getBytes(UTF_8));
            String[] response = new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
            return new Page(Integer.parseInt(response[0].substring(9, 12)), response[1].strip());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Socket dial() throws IOException {
        return new Socket(InetAddress.getLoopbackAddress(), server.millrace().monitorPort());
    }
}
