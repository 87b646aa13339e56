package io.millrace.cluster.route;

import static io.millrace.testing.TestAuthority.pem;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.server.Server;
import io.millrace.testing.Await;
import io.millrace.testing.CapturedLog;
import io.millrace.testing.TestAuthority;
import io.millrace.testing.TestAuthority.Identity;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bouncycastle.asn1.x509.GeneralName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RouteTlsTest {
    @TempDir
    Path folder;

    private final CapturedLog log = new CapturedLog();
    private final List<Server> servers = new ArrayList<>();
    private TestAuthority authority;

    @BeforeEach
    void makeAnAuthority() throws Exception {
        authority = new TestAuthority(folder);
    }

    @AfterEach
    void stopAll() {
        servers.forEach(Server::close);
        log.close();
    }

    @Test
    void aReplicatedStreamWorksOverRoutesAndLinksWithTls() throws Exception {
        int first = TestCluster.freePort();
        String routes = "routes: [\"nats://127.0.0.1:" + first + "\", \"nats://127.0.0.1:%d\"]\n";
        int second = TestCluster.freePort();
        for (int port : List.of(first, second)) {
            start(
                    port,
                    routes.formatted(second) + authority.block(""),
                    "jetstream { store_dir: '" + folder.resolve("s" + port) + "' }");
        }

        try (WireClient client = WireClient.connect(servers.get(0).clientPort())) {
            String create = "{\"name\":\"S\",\"num_replicas\":2}";
            Await.untilAsserted(() -> assertThat(
                            client.request("$JS.API.STREAM.CREATE.S", create).text())
                    .contains("\"created\""));
            assertThat(client.request("S", "x".repeat(200_000)).text()).contains("\"seq\":1");
        }
    }

    @Test
    void serversThatAreToldOfByAddressMayShowTheSeedsName() throws Exception {
        Identity named = authority.issue("EC", "CN=server", new GeneralName(GeneralName.dNSName, "localhost"));
        String seed = routeTo("localhost", start(-1, authority.block(named, ""), ""));

        start(-1, seed + authority.block(named, ""), "");
        start(-1, seed + authority.block(named, ""), "");

        Await.untilAsserted(
                () -> assertThat(servers).allMatch(server -> server.mesh().routeCount() == 2));
    }

    @Test
    void aServerWithACertificateOfAnotherAuthorityIsRefused() throws Exception {
        Identity forged = new TestAuthority(folder).issue("EC", "CN=server", TestAuthority.LOOPBACK);
        Server seed = start(-1, authority.block(""), "");
        Path file = authority.file(pem(forged.certificate()) + forged.pkcs8());

        start(-1, routeTo("127.0.0.1", seed) + authority.block(file, file, ""), "");

        assertRefused("TLS handshake error");
    }

    @Test
    void aServerWhoseCertificateIsForAnotherHostIsRefused() throws Exception {
        Identity other = authority.issue("EC", "CN=server", new GeneralName(GeneralName.dNSName, "other.example"));
        Server seed = start(-1, authority.block(other, ""), "");

        start(-1, routeTo("127.0.0.1", seed) + authority.block(""), "");

        assertRefused("No subject alternative names matching");
    }

    @Test
    void aServerWithoutTlsIsRefused() throws Exception {
        start(-1, routeTo("127.0.0.1", start(-1, authority.block(""), "")), "");

        assertRefused("the peer does not speak TLS");
    }

    private void assertRefused(String why) {
        Await.untilAsserted(() -> assertThat(log.complaints()).anyMatch(line -> line.contains(why)));
        assertThat(servers).allMatch(server -> server.mesh().routeCount() == 0);
    }

    private static String routeTo(String host, Server server) {
        return "routes: [\"nats://" + host + ":" + server.mesh().address().getPort() + "\"]\n";
    }

    private Server start(int port, String inside, String outside) throws IOException {
        String config = "server_name: n%d, listen: \"127.0.0.1:-1\"\ncluster { name: C, port: %d\n%s}\n%s"
                .formatted(servers.size(), port, inside, outside);
        Server server = Server.start(ServerOptions.parse(config, Map.of()), Clock.SYSTEM, 1);
        servers.add(server);
        return server;
    }
}
