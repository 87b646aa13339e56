package io.millrace.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.testing.Jwts;
import io.millrace.testing.TestAuthority;
import io.millrace.testing.TestServer;
import io.nats.client.Connection;
import io.nats.client.Message;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import javax.net.SocketFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConsoleTest {
    private static final String HTTP = "jetstream: false\nhttp: '127.0.0.1:-1'\n";
    private static final String HTTPS = HTTP.replace("http", "https");
    private static final String LOCAL = "Host: localhost:8222";
    private static final String[] REBOUND = {"Host: other.test:8222", "Origin: http://other.test:8222"};
    private static final String ANN = "'user':'ann','pass':'pw'";

    @TempDir
    Path folder;

    private TestServer server;
    private SocketFactory sockets = SocketFactory.getDefault();

    @AfterEach
    void stop() {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void thePageIsServedBelowTheBasePathAndMayLoadNothingFromOutside() throws Exception {
        start(HTTP + "http_base_path: /nats");
        HttpURLConnection page = get("/nats/ui");
        assertThat(page.getInputStream()).asString(UTF_8).contains("src=\"ui/app.js\"");
        assertThat(page.getHeaderField("content-security-policy"))
                .contains("default-src 'none'", "frame-ancestors 'none'");
        assertThat(get("/nats/ui/app.js").getContentType()).startsWith("text/javascript");
        assertThat(get("/nats/ui/access").getHeaderField("access-control-allow-origin"))
                .isNull();
        assertThat(get("/ui").getResponseCode()).isEqualTo(404);
        assertThat(get("/nats/ui/Console.class").getResponseCode()).isEqualTo(404);
        assertThat(get("/nats/ui/..%2fconsole%2fapp.js").getResponseCode()).isEqualTo(404);
        assertThat(get("/nats/ui/socket").getResponseCode()).isEqualTo(400);
    }

    @Test
    void anotherSitesPageGetsNoSocket() throws Exception {
        start(HTTP);
        assertThat(status(LOCAL, "Origin: http://localhost:8222")).isEqualTo(101);
        assertThat(status(LOCAL, "Origin: http://other.test:8222")).isEqualTo(403);
        assertThat(status(LOCAL, "Origin: http://localhost:3000")).isEqualTo(403);
        assertThat(status(LOCAL, "Origin: null")).isEqualTo(403);
    }

    @Test
    void anOpenServerLetsNoReboundNameInWhateverItClaims() throws Exception {
        start(HTTP);
        assertThat(getsIn("", LOCAL)).isTrue();
        assertThat(getsIn("", "Host: [::1]:8222")).isTrue();
        assertThat(getsIn("", "Host: 127.0.0.1.other.test")).isFalse();
        assertThat(getsIn("", REBOUND)).isFalse();
        assertThat(getsIn(ANN + ",'auth_token':'t','jwt':'j'", REBOUND)).isFalse();
        try (ConsoleSocket withoutConnect = open(REBOUND)) {
            assertThat(withoutConnect.say("SUB > 1\r\n")).contains("Authorization Violation");
        }
    }

    @Test
    void aReboundNameGetsInOnlyWithASecretThatWasChecked() throws Exception {
        start(HTTP + "no_auth_user: guest\nauthorization { users: [{user: ann, password: pw}, {user: guest}] }");
        assertThat(getsIn("", LOCAL)).isTrue();
        assertThat(getsIn("", REBOUND)).isFalse();
        assertThat(getsIn("'user':'guest','auth_token':'t'", REBOUND)).isFalse();
        assertThat(getsIn("'user':'ann','pass':'no'", REBOUND)).isFalse();
        assertThat(getsIn(ANN, REBOUND)).isTrue();
    }

    @Test
    void aDefaultSentinelIsNoSecret() throws Exception {
        Jwts jwts = new Jwts();
        Signer account = Signer.random(KeyKind.ACCOUNT);
        String bearer = jwts.user(account, "", "'bearer_token':true").jwt();
        start(HTTP + jwts.config("MEMORY", jwts.account(account, "")) + "\ndefault_sentinel: '" + bearer + "'");
        assertThat(getsIn(ANN, LOCAL)).isTrue();
        assertThat(getsIn(ANN, REBOUND)).isFalse();
        assertThat(getsIn("'jwt':'" + bearer + "'", REBOUND)).isTrue();
    }

    @Test
    void aUsersPermissionsHoldAndItsRemovalClosesTheSocket() throws Exception {
        start(HTTP + "authorization { users: [{user: ann, password: pw, permissions { publish: open }}] }");
        assertThat(getsIn("", LOCAL)).isFalse();
        try (ConsoleSocket ann = open(LOCAL)) {
            assertThat(ann.getsIn(ANN)).isTrue();
            assertThat(ann.say("PUB $JS.API.STREAM.MSG.GET.S 0\r\n\r\n")).contains("Permissions Violation");
            assertThat(ann.say("SUB open 1\r\nPUB open 2\r\nhi\r\n")).contains("MSG open 1 2");
            server.reload(HTTP + "authorization { users: [{user: ann, password: changed}] }");
            assertThat(ann.readUntil("Violation")).contains("Authorization Violation");
        }
    }

    @Test
    void itCountsAsAWebSocketUnlessThatPortAsksForMore() throws Exception {
        String users = "authorization { users: [{user: ann, password: pw, allowed_connection_types: [WEBSOCKET]},"
                + " {user: bob, password: pw, allowed_connection_types: [STANDARD]}] }\n";
        start(HTTP + users);
        assertThat(getsIn(ANN, LOCAL)).isTrue();
        assertThat(getsIn(ANN.replace("ann", "bob"), LOCAL)).isFalse();
        start(HTTP + users + "websocket { listen: '127.0.0.1:-1'\n" + new TestAuthority(folder).block("verify: true")
                + "\n}");
        assertThat(getsIn(ANN, LOCAL)).isFalse();
    }

    @Test
    void whatTlsAsksOfClientsIsNotWaived() throws Exception {
        TestAuthority authority = new TestAuthority(folder);
        start(HTTP + authority.block(""));
        assertThat(status(LOCAL)).isEqualTo(403);
        sockets = authority.client().getSocketFactory();
        start(HTTPS + authority.block(""));
        assertThat(getsIn("", LOCAL, "Origin: https://localhost:8222")).isTrue();
        assertThat(status(LOCAL, "Origin: http://localhost:8222")).isEqualTo(403);
        start(HTTPS + authority.block("verify: true"));
        assertThat(status(LOCAL)).isEqualTo(403);
    }

    @Test
    void aProxyDoesNotMakeItsVisitorsLocal() throws Exception {
        start(HTTP + "authorization { token: t }");
        assertThat(getsIn("'auth_token':'t'", REBOUND)).isTrue();
        assertThat(status(LOCAL, "X-Forwarded-For: 192.0.2.9")).isEqualTo(403);
    }

    @Test
    void anotherMachineNeedsASecretAndAClientPortThatItCouldReach() throws Exception {
        ServerOptions options = ServerOptions.parse(HTTP, Map.of());
        Visitor remote = new Visitor(false, InetAddress.getByName("192.0.2.1"), false, "192.0.2.1", false);
        Map.of("0.0.0.0", true, "192.0.2.1", true, "192.0.2.2", false, "127.0.0.1", false)
                .forEach((address, isReached) -> {
                    Entry entry =
                            new Entry(options, NetUtil.createInetAddressFromIpAddressString(address), false, remote);
                    assertThat(entry.refusal() == null).as(address).isEqualTo(isReached);
                    assertThat(entry.guestRefusal()).contains("own machine");
                });
    }

    @Test
    void theCheckupThatThePagePollsLooksAtNoFile() throws Exception {
        start("");
        try (Connection client = server.connect()) {
            assertThat(checkup(client, "")).contains("\"file_system\"");
            assertThat(checkup(client, "{\"skip_folder\":true}"))
                    .contains("\"machine\"")
                    .doesNotContain("\"file_system\"");
        }
    }

    private static String checkup(Connection client, String body) throws InterruptedException {
        Message reply = client.request("$JS.API.MILLRACE.CHECKUP", body.getBytes(UTF_8), TestServer.PATIENCE);
        return new String(reply.getData(), UTF_8);
    }

    private void start(String config) throws IOException {
        stop();
        server = TestServer.start(folder, 2, Clock.SYSTEM, config);
    }

    private HttpURLConnection get(String path) throws IOException {
        return (HttpURLConnection)
                URI.create("http://127.0.0.1:" + server.millrace().monitorPort() + path)
                        .toURL()
                        .openConnection();
    }

    private ConsoleSocket open(String... headers) throws IOException {
        return new ConsoleSocket(sockets, server.millrace().monitorPort(), headers);
    }

    private int status(String... headers) throws IOException {
        try (ConsoleSocket socket = open(headers)) {
            return socket.status;
        }
    }

    private boolean getsIn(String members, String... headers) throws IOException {
        try (ConsoleSocket socket = open(headers)) {
            assertThat(socket.status).isEqualTo(101);
            return socket.getsIn(members);
        }
    }
}
