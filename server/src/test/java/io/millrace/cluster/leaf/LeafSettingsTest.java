package io.millrace.cluster.leaf;

import static io.millrace.cluster.leaf.Servers.HUB;
import static io.millrace.cluster.leaf.Servers.awaitInterest;
import static io.millrace.cluster.leaf.Servers.awaitLeaves;
import static io.millrace.cluster.leaf.Servers.leafPort;
import static io.millrace.cluster.leaf.Servers.remote;
import static io.millrace.cluster.leaf.Servers.url;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.io.Clock;
import io.millrace.server.Server;
import io.millrace.testing.TestAuthority;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeafSettingsTest {
    private final Servers servers = new Servers(Clock.SYSTEM);

    @AfterEach
    void stop() {
        servers.close();
    }

    @Test
    void aSecureWebSocketCarriesALeafConnection(@TempDir Path folder) throws Exception {
        TestAuthority authority = new TestAuthority(folder);
        int port = TestCluster.freePort();
        Server hub = servers.start(
                HUB.formatted("") + "websocket { listen: \"127.0.0.1:" + port + "\"\n" + authority.block("") + "}");

        Server leaf = servers.leaf(remote("wss://127.0.0.1:" + port, authority.block("")));

        assertCrosses(hub, leaf);
        assertCrosses(leaf, hub);
    }

    @Test
    void aServerThatDialsAsTheHubPassesMessagesBetweenThoseItDialled() throws IOException {
        Server first = servers.hub();
        Server second = servers.hub();

        Server middle = servers.start("leafnodes { remotes: [{url: \"%s\", hub: true}, {url: \"%s\", hub: true}] }"
                .formatted(url("", first), url("", second)));

        awaitLeaves(middle, 2);
        assertCrosses(first, second);
        assertCrosses(second, first);
    }

    @Test
    void aLeafBelowTheLeastVersionIsRefusedAndOneAboveItJoins() throws IOException {
        Server hub = servers.start(HUB.formatted("min_version: \"2.10.0\""));

        assertThat(servers.knock(hub, "'name':'old','version':'2.9.25'").linesUntilClosed())
                .anyMatch(line -> line.contains("minimum version required is \"2.10.0\""));
        assertCrosses(hub, servers.leaf(remote(url("", hub), "")));
    }

    @Test
    void aLameDuckKeepsItsLeavesButAcceptsNoMore() throws IOException {
        Server hub = servers.hub();
        Server leaf = servers.leaf(remote(url("", hub), ""));
        WireClient staying = servers.client(hub);
        int seen = staying.sub("late");
        awaitInterest(leaf, "late");

        hub.lameDuck();

        assertThatThrownBy(() -> new Socket(InetAddress.getLoopbackAddress(), leafPort(hub)).close())
                .isInstanceOf(ConnectException.class);
        servers.client(leaf).pub("late", "still");
        assertThat(staying.next(seen).text()).isEqualTo("still");
    }

    private void assertCrosses(Server from, Server to) {
        WireClient reader = servers.client(to);
        String subject = "to." + to.clientPort();
        int seen = reader.sub(subject);
        awaitInterest(from, subject);

        servers.client(from).pub(subject, "across");

        assertThat(reader.next(seen).text()).isEqualTo("across");
    }
}
