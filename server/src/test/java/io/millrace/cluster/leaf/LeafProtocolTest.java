package io.millrace.cluster.leaf;

import static io.millrace.cluster.leaf.Servers.HUB;
import static io.millrace.cluster.leaf.Servers.awaitLeaves;
import static io.millrace.cluster.leaf.Servers.leafPort;
import static io.millrace.cluster.leaf.Servers.options;
import static io.millrace.cluster.leaf.Servers.subjectsUntilEnd;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.server.Server;
import io.millrace.testing.Await;
import io.millrace.testing.ManualClock;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A hub, and a leaf node that the test plays by hand. */
class LeafProtocolTest {
    private static final String USER = "'name':'n','headers':true,'user':'leaf','pass':'p'";

    private final ManualClock clock = new ManualClock();
    private final Servers servers = new Servers(clock);

    @AfterEach
    void stop() {
        servers.close();
    }

    private static String guarded(String leafUser, String account) {
        return HUB.formatted("")
                + "accounts { A { users: [{user: a, password: p}, {user: leaf, password: p, %s}]\n%s } }\n"
                        .formatted(leafUser, account);
    }

    /** What the hub has sent by the time that it answers a ping. */
    private static List<String> heard(WireClient leaf) {
        leaf.send("PING\r\n");
        return Stream.generate(leaf::line)
                .takeWhile(line -> !line.equals("PONG"))
                .toList();
    }

    @Test
    void queueGroupsAreToldWithTheirWeightAndNamedOnOneCopy() throws IOException {
        Server hub = servers.hub();
        WireClient client = servers.client(hub);
        client.sub("own", "q");
        client.sub("own", "q");
        WireClient leaf = servers.knock(hub, "'headers':true").send("LS+ job\r\nLS+ * a 3\r\nLS+ job b 1\r\n");
        assertThat(heard(leaf)).contains("LS+ own q 2");

        client.pub("job", "x").pubWithReply("job", "r", "y").flush();

        assertThat(heard(leaf)).containsExactly("LMSG job | a b 1", "x", "LMSG job + r a b 1", "y");
    }

    @Test
    void onlyTheGroupsThatAMessageNamesGetItHoweverItIsSplit() throws IOException {
        Server hub = servers.hub();
        WireClient client = servers.client(hub);
        int named = client.sub("job", "a");
        int other = client.sub("job", "b");
        WireClient leaf = servers.knock(hub, "");

        "HMSG job + r a 12 14\r\nNATS/1.0\r\n\r\nhi\r\n".chars().forEach(each -> leaf.send(new byte[] {(byte) each}));

        WireMessage message = client.next(named);
        assertThat(List.of(message.reply(), message.text())).containsExactly("r", "hi");
        assertThat(client.flush().drain(other)).isEmpty();
    }

    @Test
    void permissionsHoldAgainstALeafThatIgnoresThem() throws IOException {
        Server hub = servers.start(guarded(
                "permissions {publish {deny: \"in.no\"}, subscribe {allow: [\"out.*\"], deny: \"out.no\"}}", ""));
        WireClient client = servers.client(hub, "a");
        int seen = client.sub(">");
        WireClient leaf = servers.knock(hub, USER).send("LS+ >\r\n");
        assertThat(heard(leaf).get(0))
                .contains(
                        "\"import\":{\"allow\":[\"out.*\"],\"deny\":[\"out.no\"]}",
                        "\"export\":{\"deny\":[\"in.no\"]}");

        leaf.send(
                "LMSG in.no 0\r\n\r\nLMSG $KV.b.k 0\r\n\r\nLMSG in.yes $JS.API.STREAM.DELETE.S 0\r\n\r\nLMSG in.yes 0\r\n\r\nLMSG end 0\r\n\r\n");
        assertThat(subjectsUntilEnd(client, seen)).containsExactly("in.yes");

        client.pub("out.no", "").pub("elsewhere", "").pub("out.yes", "x").flush();
        assertThat(heard(leaf)).containsExactly("LMSG out.yes 1", "x");
    }

    @Test
    void aRequestToJetStreamCannotShowAnotherSubject() throws IOException {
        Server hub = servers.hub();
        WireClient client = servers.client(hub);
        int seen = client.sub(">");
        String ack = " $JS.ACK.S.c@d.1.1.1.1.0@shown 0\r\n\r\n";

        servers.knock(hub, "").send("LMSG inbox" + ack + "LMSG $JS.d.API.INFO" + ack + "LMSG end 0\r\n\r\n");

        assertThat(client.next(seen))
                .extracting(WireMessage::subject, WireMessage::reply)
                .containsExactly("shown", "$JS.ACK.S.c@d.1.1.1.1.0");
        assertThat(subjectsUntilEnd(client, seen)).containsExactly("$JS.d.API.INFO");
    }

    @Test
    void badInputEndsTheConnectionWithItsReason() throws IOException {
        Server hub = servers.start(guarded("", ""));
        Map<String, String> reasons = Map.of(
                "LMSG a 99999999\r\n",
                "Maximum Payload Violation",
                "HMSG a 5 4\r\n",
                "Parser Error",
                "LMSG a ? q 0\r\n\r\n",
                "Parser Error",
                "LS+ a q\r\n",
                "Parser Error",
                "LMSG a 1\r\nlong\r\n",
                "Unknown Protocol Operation",
                "x".repeat(65_537),
                "maximum control line exceeded");

        reasons.forEach((input, reason) -> assertThat(
                        servers.knock(hub, USER).send(input).linesUntilClosed())
                .last()
                .isEqualTo("-ERR '" + reason + "'"));
    }

    @Test
    void nothingIsHeardBeforeTheRightCredentials() throws IOException {
        Server hub = servers.start(guarded("allowed_connection_types: [STANDARD]", ""));
        String refused = "-ERR 'Authorization Violation'";

        assertThat(servers.knock(hub, "'user':'a','pass':'wrong'").linesUntilClosed())
                .containsExactly(refused);
        assertThat(servers.knock(hub, USER).linesUntilClosed()).containsExactly(refused);
        assertThat(WireClient.open(leafPort(hub)).send("LS+ >\r\n").linesUntilClosed())
                .containsExactly(refused);
        assertThat(servers.knock(hub, "'lang':'go'").linesUntilClosed())
                .containsExactly("-ERR 'attempted to connect to leaf node port'");
    }

    @Test
    void aSilentPeerIsDroppedBeforeAndAfterItJoins() throws IOException {
        Server hub = servers.hub();
        WireClient joined = servers.knock(hub, "");
        heard(joined);
        WireClient silent = servers.closedLater(WireClient.open(leafPort(hub)));

        IntStream.range(0, 3).forEach(each -> clock.advance(Duration.ofMinutes(2)));

        assertThat(silent.linesUntilClosed()).containsExactly("-ERR 'Authentication Timeout'");
        assertThat(joined.linesUntilClosed()).endsWith("PING", "-ERR 'Stale Connection'");
    }

    @Test
    void aLeafThatComesAgainReplacesItselfAndAnotherIsOverTheLimit() throws IOException {
        Server hub = servers.start(guarded("", "limits { max_leafnodes: 1 }"));
        WireClient earlier = servers.knock(hub, USER);
        heard(earlier);

        heard(servers.knock(hub, USER));

        assertThat(earlier.linesUntilClosed()).containsExactly("-ERR 'Duplicate Remote LeafNode Connection'");
        assertThat(servers.knock(hub, USER.replace("'n'", "'other'")).linesUntilClosed())
                .containsExactly("-ERR 'maximum account active connections exceeded'");
    }

    @Test
    void aReloadClosesALeafWhosePermissionsHaveChangedAndNoOther() throws IOException {
        Server hub = servers.start(guarded("", ""));
        WireClient changed = servers.knock(hub, USER);
        WireClient same = servers.knock(hub, "'name':'m','user':'a','pass':'p'");
        heard(changed);
        heard(same);

        hub.config().reload(options(guarded("permissions {publish: only}", "")));

        assertThat(changed.linesUntilClosed()).doesNotContain("PONG");
        heard(same);
        awaitLeaves(hub, 1);
    }

    @Test
    void aLeafThatReadsNothingHoldsPublishersUpOnlyUntilItIsDropped() throws Exception {
        Server hub = servers.hub();
        heard(servers.knock(hub, "").send("LS+ flood\r\n"));
        WireClient client = servers.client(hub);
        String payload = "x".repeat(1 << 20);

        CompletableFuture<Void> published =
                CompletableFuture.runAsync(() -> IntStream.range(0, 32).forEach(each -> client.pub("flood", payload)));
        Await.untilAsserted(() -> {
            clock.advance(Duration.ofSeconds(1));
            assertThat(hub.leafNodes().stats().slowConsumers.sum()).isOne();
        });

        Await.result(published);
        awaitLeaves(hub, 0);
    }
}
