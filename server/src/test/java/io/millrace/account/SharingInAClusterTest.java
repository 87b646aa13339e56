package io.millrace.account;

import static io.millrace.account.Logins.account;
import static io.millrace.account.Logins.accounts;
import static io.millrace.account.Logins.as;
import static io.millrace.account.Logins.listen;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SharingInAClusterTest {
    private static final String CONFIG = accounts(
            account("A", "exports: [{stream: \"news.>\"}, {service: calc}]"),
            account("B", """
                    imports: [{stream: {account: A, subject: "news.>"}, prefix: a}, {service: {account: A, subject: calc}}]
                    mappings { where: [{dest: here, weight: 100, cluster: C}, {dest: anywhere, weight: 100}] }"""),
            account("L", "limits { max_connections: 1 }"));

    private final TestCluster cluster = TestCluster.start(3, 2, node -> CONFIG);

    @AfterEach
    void stop() {
        cluster.close();
    }

    private static List<String> untilTheEnd(WireClient client, int ends, int sid) {
        client.next(ends);
        return client.drain(sid).stream().map(WireMessage::text).toList();
    }

    @Test
    void anImportedMessageReachesEachSubscriberAndOneMemberOfAGroupOnce() {
        List<WireClient> importers = IntStream.range(0, 3)
                .mapToObj(node -> cluster.wire(node, as("B")))
                .toList();
        int plain = 0;
        int member = 0;
        int ends = 0;
        for (WireClient each : importers) {
            plain = each.sub("a.news.*");
            member = each.sub("a.news.*", "group");
            ends = listen(each, "a.news.the.end");
        }
        cluster.awaitInterest();
        WireClient exporter = cluster.wire(0, as("A"));
        List<String> sent = IntStream.range(0, 30).mapToObj(Integer::toString).toList();

        sent.forEach(text -> exporter.pub("news.x", text));
        exporter.pub("news.the.end", "");

        List<String> shared = new ArrayList<>();
        for (WireClient each : importers) {
            assertThat(untilTheEnd(each, ends, plain)).isEqualTo(sent);
            each.drain(member).forEach(message -> shared.add(message.text()));
        }
        assertThat(shared).containsExactlyInAnyOrderElementsOf(sent);
    }

    @Test
    void aRequestReachesAServiceOnAnotherServerOnceAndIsAnswered() {
        WireClient caller = cluster.wire(0, as("B"));
        assertThat(caller.request("calc", "?").status()).isEqualTo(503);
        WireClient service = cluster.wire(1, as("A"));
        int requests = listen(service, "calc");
        int answers = listen(caller, "answer");
        cluster.awaitInterest();

        caller.pubWithReply("calc", "answer", "1").pub("calc", "2");
        service.pub(service.next(requests).reply(), "one");

        assertThat(caller.next(answers).text()).isEqualTo("one");
        assertThat(service.next(requests).text()).isEqualTo("2");
        assertThat(service.drain(requests)).isEmpty();
    }

    @Test
    void aClustersOwnDestinationsTakeThePlaceOfTheOthers() {
        WireClient listener = cluster.wire(1, as("B"));
        int sid = listen(listener, "*");
        cluster.awaitInterest();

        cluster.wire(0, as("B")).pub("where", "x");

        assertThat(listener.next(sid).subject()).isEqualTo("here");
    }

    @Test
    void theLimitOnConnectionsCountsThoseOfAllServers() {
        cluster.wire(0, as("L"));
        cluster.awaitInterest();

        try (WireClient second = WireClient.open(cluster.node(1).clientPort())) {
            assertThat(second.send("CONNECT {" + as("L") + "}\r\n").linesUntilClosed())
                    .contains("-ERR 'maximum account active connections exceeded'");
        }
        cluster.stop(0);
        cluster.awaitRoutes();
        Await.untilAsserted(() -> assertThat(cluster.wire(1, as("L")).errors()).isEmpty());
    }
}
