package io.millrace.cluster.route;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.ByteSink;
import io.millrace.net.Topology;
import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import io.millrace.testing.TestServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MeshFormingTest extends WithNodes {
    @Test
    void serversThatShareOneSeedFindEachOther() {
        Node a = node("a", "name: C");
        Node b = node("b", "name: C, " + a.asSeed());
        Node c = node("c", "name: C, " + a.asSeed());
        b.awaitRoutesTo("a", "c");
        c.awaitLinksTo("a", "b");
        assertThat(c.mesh.seeds()).isEqualTo(new SeedState(1, 0, 0, Set.of("a")));
    }

    @Test
    void serversThatAllDialAtOnceKeepOneRouteAndOneLinkForEachPair() {
        List<Integer> ports =
                Stream.generate(TestCluster::freePort).distinct().limit(4).toList();
        String routes = "routes: "
                + ports.stream()
                        .map(port -> "\"nats://127.0.0.1:" + port + "\"")
                        .toList();
        List<Node> nodes = ports.stream()
                .map(port -> unstarted("n" + port, "name: C, port: " + port + ", " + routes))
                .toList();
        nodes.parallelStream().forEach(node -> node.start(true));

        for (Node node : nodes) {
            String[] others = ports.stream()
                    .filter(port -> port != node.port())
                    .map(port -> "n" + port)
                    .toArray(String[]::new);
            node.awaitRoutesTo(others);
            node.awaitLinksTo(others);
            Await.untilAsserted(() -> assertThat(node.mesh.seeds()).isEqualTo(new SeedState(4, 1, 0, Set.of(others))));
        }
        assertThat(nodes).allSatisfy(node -> assertThat(node.linkEvents).hasSize(3));
        assertThat(log.complaints()).isEmpty();
        assertThat(log.lines()).noneMatch(line -> line.contains("closed"));
    }

    @Test
    void aNameIsTriedUntilItResolvesAndThenAtEachOfItsAddresses() {
        Node a = node("a", "name: C");
        Node b = node("b", "name: C, routes: [\"nats://pods:" + a.port() + "\"]");
        awaitLogged("the name does not resolve");
        assertThat(b.mesh.seeds()).isEqualTo(new SeedState(1, 0, 1, Set.of()));

        b.names.put("pods", List.of("::1", "127.0.0.1"));
        b.awaitRoutesTo("a");
    }

    @Test
    void aServerThatReturnsIsDialledAgainAndToldOfAllInterest() {
        String fixed = "name: C, port: " + TestCluster.freePort();
        Node a = node("a", fixed);
        Node b = node("b", "name: C, " + a.asSeed());
        b.account.subscribe("kept", b.part());
        a.account.subscribe("lost", a.part());
        b.awaitInterestIn("lost", true);
        b.awaitLinksTo("a");

        a.close();
        b.awaitInterestIn("lost", false);
        node("a", fixed).awaitInterestIn("kept", true);
        // A dial may also have reached the server while it was closing.
        Await.untilAsserted(
                () -> assertThat(String.join(", ", b.linkEvents)).matches("(opened a, closed a, )+opened a"));
    }

    @Test
    void serversWithoutAClusterNameAgreeOnOneAndPreferAGivenOne() {
        Node a = node("a", "");
        Node b = node("b", a.asSeed());
        Await.untilAsserted(() -> assertThat(a.mesh.topology()).isEqualTo(b.mesh.topology()));

        node("c", "name: C, " + b.asSeed());
        Await.untilAsserted(() -> assertThat(a.mesh.topology()).isEqualTo(new Topology("C", List.of())));
    }

    @Test
    void anotherClusterIsRefused() {
        Node a = node("a", "name: C");
        node("b", "name: D, " + a.asSeed());
        awaitLogged("cluster name \"C\" does not match \"D\"");
        assertThat(a.routes()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a", "b"})
    void aSecondServerOfTheSameNameIsRefusedAndTheFirstStays(String name) {
        Node a = node("a", "name: C");
        node("b", "name: C, " + a.asSeed()).awaitLinksTo("a");
        Node twin = node(name, "name: C, " + a.asSeed());
        awaitLogged("duplicate server name \"" + name + "\"");
        assertThat(twin.routes()).isEmpty();
        assertThat(a.linkEvents).containsExactly("opened b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "u:wrong@", "v:secret@"})
    void onlyTheRightCredentialsOpenARoute(String credentials) {
        String guarded = "name: C, authorization { user: u, password: secret }";
        Node a = node("a", guarded);
        String seed = ", routes: [\"nats://%s127.0.0.1:" + a.port() + "\"]";
        node("stranger", "name: C" + seed.formatted(credentials));
        awaitLogged("A route was refused by 127.0.0.1:" + a.port() + ": Authorization Violation");

        node("b", guarded + seed.formatted("u:secret@"));
        node("c", guarded + seed.formatted("u:secret@")).awaitRoutesTo("a", "b");
        a.awaitRoutesTo("b", "c");
        assertThat(log.lines()).noneMatch(line -> line.contains("secret") || line.contains("wrong"));
    }

    @ParameterizedTest
    @CsvSource({"CONNECT {}, it is a client", "INFO {}, it is a nats-server", "GET /, it does not speak"})
    void whatIsNoPeerIsToldSoAndNamedInTheLog(String opening, String diagnosis) throws IOException {
        assertThat(answerTo(node("a", "name: C"), new ByteSink(16).put(opening)))
                .isEqualTo(Wire.PREAMBLE);
        awaitLogged(diagnosis);
    }

    @Test
    void aServerWithNoVersionInCommonIsRefused() throws IOException {
        answerTo(
                node("a", "name: C"),
                new ByteSink(16)
                        .put(Wire.PREAMBLE)
                        .putInt(3)
                        .putByte(Handshake.HELLO)
                        .putVarint(7)
                        .putVarint(9));
        awaitLogged("route protocol versions 7 to 9 and 1 to 1 have none in common");
    }

    @Test
    void aStrangerCanNeitherAnnounceALargeFrameNorSkipTheHandshakeNorLinger() throws IOException {
        Node patient = node("a", "name: C, authorization { timeout: 1h }");
        answerTo(patient, new ByteSink(16).put(Wire.PREAMBLE).putInt(1 << 20));
        answerTo(patient, new ByteSink(16).put(Wire.PREAMBLE).putInt(1).putByte(Handshake.ACCEPT));
        assertThat(patient.routes()).isEmpty();
        assertThat(answerTo(node("b", "name: C, authorization { timeout: 0.05 }"), new ByteSink(0)))
                .isEqualTo(Wire.PREAMBLE);
    }

    @Test
    void idleConnectionsMakeWayForARealServer() throws IOException {
        Node a = node("a", "name: C, authorization { timeout: 1h }");
        List<Socket> idle = new ArrayList<>();
        try {
            while (idle.size() < Handshakes.MOST_UNPROVEN) {
                Socket socket = connectTo(a);
                idle.add(socket);
                assertThat(socket.getInputStream().read()).isEqualTo('-');
            }
            node("b", "name: C, " + a.asSeed()).awaitRoutesTo("a");
            assertThat(idle.get(0).getInputStream().readAllBytes()).isNotEmpty();
        } finally {
            for (Socket socket : idle) {
                socket.close();
            }
        }
    }

    private static Socket connectTo(Node node) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), node.port());
        socket.setSoTimeout((int) TestServer.PATIENCE.toMillis());
        return socket;
    }

    /** Returns the greeting, once the node has hung up. */
    private static String answerTo(Node node, ByteSink sent) throws IOException {
        try (Socket socket = connectTo(node)) {
            byte[] greeting = socket.getInputStream().readNBytes(Wire.PREAMBLE.length());
            socket.getOutputStream().write(sent.toBytes());
            socket.getInputStream().readAllBytes();
            return new String(greeting, US_ASCII);
        }
    }
}
