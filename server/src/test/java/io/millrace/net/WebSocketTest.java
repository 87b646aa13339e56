package io.millrace.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.config.ServerOptions;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.testing.Await;
import io.millrace.testing.Jwts;
import io.millrace.testing.ManualClock;
import io.millrace.testing.TestAuthority;
import io.millrace.testing.TestCluster;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.nats.client.Connection;
import io.nats.client.Nats;
import io.nats.client.Options;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WebSocketTest {
    private static final String DEFLATE = "Sec-WebSocket-Extensions: permessage-deflate; client_max_window_bits";
    private static final String HELLO = "CONNECT {\"verbose\":false}\r\nPING\r\n";
    private static final String REFUSED = "-ERR 'Authorization Violation'";

    @TempDir
    Path folder;

    private final ManualClock clock = new ManualClock();
    private final List<AutoCloseable> opened = new ArrayList<>();
    private TestServer server;

    @AfterEach
    void closeAll() throws Exception {
        while (!opened.isEmpty()) {
            opened.remove(opened.size() - 1).close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"ws", "wss"})
    void theJavaClientPublishesAndSubscribes(String scheme) throws Exception {
        TestAuthority authority = new TestAuthority(folder);
        boolean secure = scheme.equals("wss");
        start(secure ? authority.block("") : "", "");
        Options.Builder options = Options.builder()
                .server(scheme + "://127.0.0.1:" + server.millrace().webSocketPort())
                .connectionTimeout(TestServer.PATIENCE)
                .noReconnect();
        Connection client = Nats.connect((secure ? options.sslContext(authority.client()) : options).build());
        opened.add(client);

        TlsTest.assertCarriesMessages(client);
    }

    @Test
    void theUpgradePingsAndTheCloseFollowTheStandard() throws IOException {
        start("headers { X-Frame-Options: DENY }", "");
        WebSocketClient client = open(DEFLATE);

        assertThat(client.response)
                .contains("Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=", "X-Frame-Options: DENY")
                .doesNotContain("deflate");
        assertThat(client.send(0x89, "there?".getBytes(UTF_8)).readUntil("there?"))
                .startsWith("INFO {")
                .endsWith("there?");
        client.send(0x88, new byte[] {0x03, (byte) 0xe9}).readToTheEnd();
        assertThat(client.closeStatus).isEqualTo(1001);
    }

    @Test
    void compressedMessagesPassBothWays() throws IOException {
        start("compression: true", "");
        String payload = "again and ".repeat(70_000);
        WebSocketClient client = open(DEFLATE).sendCompressed(HELLO + "SUB a 1\r\n");

        client.sendCompressed("PUB a 700000\r\n" + payload + "\r\n").send("PUB a 4\r\nlast\r\n");

        assertThat(client.readUntil("last")).contains("MSG a 1 700000\r\n" + payload + "\r\nMSG a 1 4\r\nlast");
        assertThat(client.compressedFrames).isPositive();
    }

    @Test
    void allThatOneSmallReadInflatesToIsActedOnBeforeTheClientsGoodbye() throws IOException {
        start("compression: true", "");
        WireClient listener = server.wire();
        int sid = listener.sub("last");
        String many = ("PUB a 1000\r\n" + "x".repeat(1000) + "\r\n").repeat(5000);

        open(DEFLATE)
                .sendCompressed(HELLO + many + "PUB last 2\r\nok\r\n")
                .socket
                .shutdownOutput();

        assertThat(listener.next(sid).subject()).isEqualTo("last");
    }

    @Test
    void inflatedBytesAreHeldToTheLimitsOfPlainOnes() throws IOException {
        start("compression: true", "");
        WebSocketClient client = open(DEFLATE).sendCompressed("CONNECT " + "x".repeat(5_000_000));

        assertThat(client.readToTheEnd()).endsWith("-ERR 'maximum control line exceeded'\r\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            same_origin: true                | Origin: http://EXAMPLE.com:80   | 101
            same_origin: true                | Origin: http://example.com:81   | 403
            same_origin: true                | Origin: null                    | 403
            same_origin: true                | User-Agent: no browser          | 101
            origins: ["https://app.example"] | Origin: https://app.example     | 101
            origins: ["https://app.example"] | Origin: http://app.example:443  | 403
            origins: ["https://app.example"] | Origin: https://app.example.org | 403
            compress: false                  | Origin: https://any.example     | 101
            compress: false                  | Content-Length: 5               | 400
            """)
    void theRequestDecidesTheStatus(String settings, String header, int status) throws IOException {
        start(settings, "");

        assertThat(open(header).response).startsWith("HTTP/1.1 " + status);
    }

    @Test
    void anUpgradeThatStallsIsEnded() throws IOException {
        start("handshake_timeout: 5s", "");
        try (Socket stalled =
                new Socket(InetAddress.getLoopbackAddress(), server.millrace().webSocketPort())) {
            // Connections are taken in order, so the first has its deadline once the second is answered.
            open();

            clock.advance(Duration.ofSeconds(6));

            stalled.setSoTimeout((int) TestServer.PATIENCE.toMillis());
            assertThat(stalled.getInputStream().read()).isEqualTo(-1);
        }
    }

    @Test
    void theBlocksOwnUserReplacesTheServersAndMayComeInCookies() throws IOException {
        start(
                "authorization { user: web, password: pw }\nuser_cookie: U, pass_cookie: P",
                "authorization { token: t }");

        assertThat(answerTo("{}", "Cookie: other=1; U=web; P=pw")).contains("PONG");
        assertThat(answerTo("{\"user\":\"web\",\"pass\":\"pw\"}", "Cookie: U=x; P=y"))
                .contains("PONG");
        assertThat(answerTo("{}", "Cookie: U=web; P=wrong")).contains(REFUSED);
        assertThat(answerTo("{}", "Cookie: U=other; P=pw")).contains(REFUSED);
        assertThat(answerTo("{\"auth_token\":\"t\"}")).contains(REFUSED);
    }

    @Test
    void aJwtInACookieMustBeABearerToken() throws IOException {
        Jwts jwts = new Jwts();
        Signer shop = Signer.random(KeyKind.ACCOUNT);
        String operator = jwts.config("MEMORY", jwts.account(shop, ""));
        start("jwt_cookie: J", operator);

        assertThat(answerTo(
                        "{}",
                        "Cookie: J="
                                + jwts.user(shop, "", "'bearer_token':true").jwt()))
                .contains("PONG");
        assertThat(answerTo("{}", "Cookie: J=" + jwts.user(shop).jwt())).contains(REFUSED);
        assertThatThrownBy(() -> server.reload(config("authorization { token: t }", operator)))
                .hasMessageContaining("not compatible with an operator");
    }

    @Test
    void theGuestAndTheConnectionTypesApplyToWebSocketAlone() throws IOException {
        start("no_auth_user: guest", """
                authorization { users: [
                  {user: guest, password: g, permissions: {publish: open}, allowed_connection_types: [WEBSOCKET]}
                  {user: app, password: a, allowed_connection_types: [STANDARD]}
                ] }""");

        assertThat(open().send("CONNECT {}\r\nPUB shut 0\r\n\r\nPING\r\n").readUntil("PONG"))
                .contains("Permissions Violation for Publish to \"shut\"", "PONG");
        assertThat(answerTo("{\"user\":\"app\",\"pass\":\"a\"}")).contains(REFUSED);
        try (WireClient plain = WireClient.open(server.port())) {
            assertThat(plain.send(HELLO).linesUntilClosed()).containsExactly(REFUSED);
        }
    }

    @Test
    void aReloadClosesAClientWhoseTokenIsGone() throws IOException {
        start("authorization { token: old }\ntoken_cookie: T", "");
        WebSocketClient client = open("Cookie: T=old").send(HELLO);
        assertThat(client.readUntil("PONG")).contains("PONG");

        server.reload(config("authorization { token: new }", ""));

        assertThat(client.readToTheEnd()).contains(REFUSED);
        assertThat(client.closeStatus).isEqualTo(1008);
    }

    @Test
    void clientsAreToldTheWebSocketPortsOfTheCluster() throws IOException {
        try (TestCluster cluster = TestCluster.start(2, 1, node -> "websocket { port: -1, no_tls: true }")) {
            Await.untilAsserted(() -> assertThat(cluster.node(0)).satisfies(node -> {
                try (WebSocketClient client = new WebSocketClient(node.webSocketPort(), "/")) {
                    assertThat(client.readUntil("\r\n"))
                            .contains("\"connect_urls\":[\"127.0.0.1:%d\",\"127.0.0.1:%d\"]"
                                    .formatted(
                                            node.webSocketPort(),
                                            cluster.node(1).webSocketPort()));
                }
            }));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            compress: true             | debug: false                                      | 127.0.0.1
            compress: true             | authorization { user: a, password: b }            | 0.0.0.0
            authorization { token: t } | debug: false                                      | 0.0.0.0
            no_auth_user: a            | authorization { users: [{user: a, password: b}] } | 127.0.0.1
            """)
    void withoutAnAddressItLeavesLoopbackOnlyIfAllMustAuthenticate(String inside, String outside, String host) {
        String config = "websocket { port: 1, no_tls: true, " + inside + " }\n" + outside;

        assertThat(ServerOptions.parse(config, Map.of()).webSocket().host()).isEqualTo(host);
    }

    @Test
    void goingWithoutTlsMustBeAskedFor() {
        assertThatThrownBy(() -> ServerOptions.parse("websocket { port: 1 }", Map.of()))
                .hasMessageContaining("websocket requires TLS configuration");
    }

    private static String config(String inside, String outside) {
        return "jetstream: false\nwebsocket { port: -1, no_tls: true\n" + inside + "\n}\n" + outside;
    }

    private void start(String inside, String outside) throws IOException {
        server = TestServer.start(folder, 1, clock, config(inside, outside));
        opened.add(server);
    }

    private WebSocketClient open(String... headers) throws IOException {
        WebSocketClient client = new WebSocketClient(server.millrace().webSocketPort(), "/", headers);
        opened.add(client);
        return client;
    }

    private String answerTo(String connect, String... headers) throws IOException {
        return open(headers).send("CONNECT " + connect + "\r\nPING\r\n").readUntil("PONG");
    }
}
