package io.millrace.auth;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.ServerOptions;
import io.millrace.testing.Await;
import io.millrace.testing.ManualClock;
import io.millrace.testing.Refusals;
import io.millrace.testing.TestAuthority;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.nats.client.Nats;
import io.nats.client.Options;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What guards one listener must not be got round by way of another. */
class WaysInTest {
    private static final String REFUSED = "-ERR 'Authorization Violation'";
    private static final String LEAVES = "leafnodes { port: -1 }\n";
    private static final String WEBSOCKET = "websocket { port: -1, no_tls: true }\n";
    private static final String USERS = "authorization { users: [{user: 'CN=ann'}, {user: bob, password: pw}] }\n";

    private final List<TestServer> servers = new ArrayList<>();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        for (int i = servers.size() - 1; i >= 0; i--) {
            servers.get(i).close();
        }
    }

    @Test
    void theNameOfACertificatesUserOpensNoOtherListener() throws Exception {
        TestServer server = start(USERS + LEAVES + WEBSOCKET + new TestAuthority(folder).block("verify_and_map: true"));

        Nats.connect(byWebSocket(server, "bob", "pw").build()).close();
        assertThat(Refusals.of(byWebSocket(server, "CN=ann", ""))).contains("Authorization Violation");
        assertThat(answerTo(leafPort(server), "\"user\":\"bob\",\"pass\":\"pw\""))
                .startsWith("INFO");
        assertThat(answerTo(leafPort(server), "\"user\":\"CN=ann\"")).isEqualTo(REFUSED);
    }

    @Test
    void aReloadThatTiesAUserToACertificateClosesWhoOnlyGaveItsName() throws Exception {
        String tls = "websocket { port: -1, " + new TestAuthority(folder).block("%s") + "}\n";
        TestServer server = start(USERS + tls.formatted(""));
        try (WireClient ann = server.wire("\"user\":\"CN=ann\"")) {
            server.reload(USERS + tls.formatted("verify_and_map: true"));

            assertThat(ann.send("PING\r\n").linesUntilClosed()).contains(REFUSED);
        }
        assertThat(answerTo(server.port(), "\"user\":\"CN=ann\"")).isEqualTo(REFUSED);
    }

    @Test
    void aLeafNodeNeedsTheWebSocketsSecretWhereNothingElseGuardsIt() throws IOException {
        TestServer hub = start(LEAVES + "websocket { port: -1, no_tls: true, authorization { token: t0ken } }");
        String remote = "leafnodes { remotes: [{url: 'ws://%s127.0.0.1:"
                + hub.millrace().webSocketPort() + "'}] }";

        TestServer leaf = start(remote.formatted(""));
        Await.untilAsserted(
                () -> assertThat(leaf.log().lines()).anyMatch(line -> line.contains("Authorization Violation")));
        assertThat(hub.millrace().leafNodes().count()).isZero();

        leaf.reload(remote.formatted("t0ken@"));
        Await.untilAsserted(() -> assertThat(hub.millrace().leafNodes().count()).isOne());
    }

    @Test
    void aWebSocketPortThatLeadsToAnOpenLeafUserStaysOnLoopback() {
        String config = "authorization { token: t0ken }\n" + WEBSOCKET + "leafnodes { port: -1, authorization { %s } }";

        assertThat(parse(config.formatted("user: edge")).webSocket().host()).isEqualTo("127.0.0.1");
        assertThat(parse(config.formatted("user: edge, password: pw"))
                        .webSocket()
                        .host())
                .isEqualTo("0.0.0.0");
    }

    @Test
    void aLeafPortThatTakesAnyPublicCertificateStaysOnLoopback() {
        String config = "leafnodes { port: -1, tls { cert_file: c.pem, key_file: k.pem, verify: true, %s } }";

        assertThat(parse(config.formatted("")).leaf().listener().host()).isEqualTo("127.0.0.1");
        assertThat(parse(config.formatted("ca_file: ca.pem")).leaf().listener().host())
                .isEqualTo("0.0.0.0");
    }

    @Test
    void aTokenThatALeafNodeAlsoGivesAsItsUserIsNotLogged() throws IOException {
        TestServer hub = start(USERS + LEAVES);

        assertThat(answerTo(leafPort(hub), "\"user\":\"t0ken\",\"auth_token\":\"t0ken\""))
                .isEqualTo(REFUSED);

        assertThat(hub.log().lines())
                .anyMatch(line -> line.contains("authentication error"))
                .noneMatch(line -> line.contains("t0ken"));
    }

    private TestServer start(String config) throws IOException {
        TestServer server = TestServer.start(folder.resolve("store" + servers.size()), 1, new ManualClock(), config);
        servers.add(server);
        return server;
    }

    private static ServerOptions parse(String config) {
        return ServerOptions.parse(config, Map.of());
    }

    private static int leafPort(TestServer server) {
        return server.millrace().leafNodes().address().getPort();
    }

    private static String answerTo(int port, String login) {
        try (WireClient client = WireClient.open(port)) {
            return client.send("CONNECT {\"verbose\":false," + login + "}\r\nPING\r\n")
                    .line();
        }
    }

    private static Options.Builder byWebSocket(TestServer server, String user, String password) {
        return Options.builder()
                .server("ws://127.0.0.1:" + server.millrace().webSocketPort())
                .userInfo(user, password)
                .connectionTimeout(TestServer.PATIENCE);
    }
}
