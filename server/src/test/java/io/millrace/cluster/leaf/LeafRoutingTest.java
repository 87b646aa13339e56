package io.millrace.cluster.leaf;

import static io.millrace.cluster.leaf.Servers.HUB;
import static io.millrace.cluster.leaf.Servers.awaitInterest;
import static io.millrace.cluster.leaf.Servers.awaitLeaves;
import static io.millrace.cluster.leaf.Servers.hasResponder;
import static io.millrace.cluster.leaf.Servers.interest;
import static io.millrace.cluster.leaf.Servers.leafPort;
import static io.millrace.cluster.leaf.Servers.options;
import static io.millrace.cluster.leaf.Servers.remote;
import static io.millrace.cluster.leaf.Servers.subjectsUntilEnd;
import static io.millrace.cluster.leaf.Servers.url;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.server.Server;
import io.millrace.testing.Await;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LeafRoutingTest {
    private final Servers servers = new Servers(Clock.SYSTEM);

    @AfterEach
    void stop() {
        servers.close();
    }

    @Test
    void aRequestAndItsReplyCrossWithTheirHeadersAndNothingComesBack() throws IOException {
        Server hub = servers.hub();
        Server leaf = servers.leaf(remote(url("", hub), ""));
        WireClient service = servers.client(hub);
        WireClient caller = servers.client(leaf);
        int served = service.sub(">");
        awaitInterest(leaf, ">");
        int seen = caller.sub(">");

        caller.pubWithReply("ask", "answer", "x".repeat(1 << 19), "Kind: large");
        WireMessage request = service.next(served);
        service.pub(request.reply(), "").pub("end", "");

        assertThat(request.header("Kind")).isEqualTo("large");
        assertThat(request.payload()).hasSize(1 << 19);
        assertThat(subjectsUntilEnd(caller, seen)).containsExactly("ask", "answer");
    }

    @Test
    void interestEndsWithItsLastSubscriber() throws IOException {
        Server hub = servers.hub();
        Server leaf = servers.leaf(remote(url("", hub), ""));
        WireClient client = servers.client(hub);
        int first = client.sub("work");
        int second = client.sub("work");
        client.unsub(first);
        client.sub("later");
        awaitInterest(leaf, "later", "work");

        client.unsub(second);

        Await.untilAsserted(() -> assertThat(interest(leaf)).doesNotContain("work"));
        assertThat(servers.client(leaf).request("work", "").status()).isEqualTo(503);
    }

    @Test
    void betweenTwoClustersEachSubscriberAndEachGroupGetsEachMessageOnce() throws IOException {
        List<Server> all = new ArrayList<>(servers.cluster("H", node -> HUB.formatted("")));
        all.addAll(servers.cluster("L", node -> remote(url("", all.get(node)), "")));
        all.forEach(server -> awaitLeaves(server, 1));
        List<WireClient> clients = all.stream().map(servers::client).toList();
        // Each group has its only members on one server, and so must be reached from all the others.
        int[] plain = clients.stream().mapToInt(client -> client.sub("m.*")).toArray();
        int[] grouped = IntStream.range(0, 4)
                .map(node -> clients.get(node).sub("m.*", "g" + node))
                .toArray();
        int[] shared =
                clients.stream().mapToInt(client -> client.sub("m.*", "all")).toArray();
        int[] ends = clients.stream().mapToInt(client -> client.sub("end")).toArray();
        clients.forEach(client -> client.sub("ready." + clients.indexOf(client)));
        for (WireClient client : clients) {
            for (int node = 0; node < 4; node++) {
                int ready = node;
                Await.untilAsserted(
                        () -> assertThat(hasResponder(client, "ready." + ready)).isTrue());
            }
        }

        for (WireClient client : clients) {
            client.pub("m." + clients.indexOf(client), "").pub("end", "");
        }

        List<WireMessage> ofShared = new ArrayList<>();
        for (int node = 0; node < 4; node++) {
            WireClient client = clients.get(node);
            for (int sender = 0; sender < 4; sender++) {
                client.next(ends[node]);
            }
            for (int sid : new int[] {plain[node], grouped[node]}) {
                assertThat(client.drain(sid))
                        .extracting(WireMessage::subject)
                        .containsExactlyInAnyOrder("m.0", "m.1", "m.2", "m.3");
            }
            ofShared.addAll(client.drain(shared[node]));
        }
        assertThat(ofShared).hasSize(4);
    }

    @Test
    void aGroupThatIsSpreadOverTheLeavesOfAClusterGetsEachMessageOnce() throws IOException {
        List<Server> hubs = servers.cluster("H", node -> HUB.formatted(""));
        WireClient publisher = servers.client(hubs.get(0));
        List<WireClient> workers = new ArrayList<>();
        for (Server hub : hubs) {
            WireClient worker = servers.client(servers.leaf(remote(url("", hub), "")));
            worker.sub("job", "g");
            worker.sub("*");
            worker.sub("ready." + workers.size());
            String ready = "ready." + workers.size();
            Await.untilAsserted(() -> assertThat(hasResponder(publisher, ready)).isTrue());
            workers.add(worker);
        }

        IntStream.range(0, 200).forEach(each -> publisher.pub("job", ""));
        publisher.pub("end", "");

        assertThat(workers)
                .allSatisfy(worker -> assertThat(subjectsUntilEnd(worker, 2)).hasSize(200));
        assertThat(workers.stream().flatMap(worker -> worker.drain(1).stream())).hasSize(200);
    }

    @Test
    void aLeafMovesToAServerThatItWasOnlyToldOf() throws IOException {
        List<Server> hubs = servers.cluster("H", node -> HUB.formatted(""));
        String other = "127.0.0.1:" + leafPort(hubs.get(1));
        Await.untilAsserted(() -> assertThat(servers.closedLater(WireClient.open(leafPort(hubs.get(0))))
                        .info())
                .contains(other));
        servers.leaf(remote(url("", hubs.get(0)), ""));

        hubs.get(0).close();

        awaitLeaves(hubs.get(1), 1);
    }

    @Test
    void aLoopIsFoundAndCut() throws IOException {
        Server first = servers.hub();
        Server second = servers.leaf(HUB.formatted("remotes: [{url: \"" + url("", first) + "\"}]"));

        first.config().reload(options(HUB.formatted("remotes: [{url: \"" + url("", second) + "\"}]")));

        servers.awaitLogged("Loop detected for leafnode account=\"$G\"");
    }

    @Test
    void aReloadAddsAndRemovesRemotesAndLeavesTheOthersConnected() throws IOException {
        Server kept = servers.hub();
        Server dropped = servers.hub();
        Server leaf = servers.start("");
        String one = "{url: \"" + url("", kept) + "\"}";

        leaf.config().reload(options("leafnodes { remotes: [" + one + ", {url: \"" + url("", dropped) + "\"}] }"));
        awaitLeaves(leaf, 2);
        leaf.config().reload(options("leafnodes { remotes: [" + one + "] }"));

        awaitLeaves(dropped, 0);
        assertThat(Await.result(kept.leafNodes().report(false)))
                .extracting(LeafReport::id)
                .containsExactly(1L);
    }

    @Test
    void anIsolatedLeafHearsOfTheHubsSubscribersButNotOfOtherLeaves() throws IOException {
        Server hub = servers.hub();
        Server isolated = servers.leaf(remote(url("", hub), "request_isolation: true"));
        Server plain = servers.leaf(remote(url("", hub), ""));
        servers.client(servers.leaf(remote(url("", hub), ""))).sub("of.leaf");
        awaitInterest(plain, "of.leaf");

        servers.client(hub).sub("of.hub");

        awaitInterest(isolated, "of.hub");
        assertThat(interest(isolated)).doesNotContain("of.leaf");
    }

    @Test
    void importsAndMappingsServeALeafAsTheyDoAClient() throws IOException {
        Server hub = servers.start(HUB.formatted("") + """
                accounts {
                  SHOP { users: [{user: shop, password: p}], mappings { old: new }
                         imports: [{service: {account: BANK, subject: pay}}, {stream: {account: BANK, subject: rates}}] }
                  BANK { users: [{user: bank, password: p}], exports: [{service: pay}, {stream: rates}] }
                }""");
        Server leaf = servers.leaf(remote(url("shop:p@", hub), ""));
        WireClient bank = servers.client(hub, "bank");
        WireClient shop = servers.client(hub, "shop");
        WireClient till = servers.client(leaf);
        int payments = bank.sub("pay");
        int renamed = shop.sub("new", "group");
        int seen = till.sub("*");
        awaitInterest(leaf, "pay", "old", "new");

        till.pub("old", "").pubWithReply("pay", "receipt", "");
        String back = bank.next(payments).reply();
        bank.pub("rates", "").pub("secret", "").pub(back, "");

        assertThat(shop.next(renamed).subject()).isEqualTo("new");
        assertThat(Stream.generate(() -> till.next(seen).subject()).limit(4))
                .containsExactlyInAnyOrder("old", "pay", "rates", "receipt");
    }
}
