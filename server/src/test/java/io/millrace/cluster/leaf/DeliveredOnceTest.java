package io.millrace.cluster.leaf;

import static io.millrace.cluster.leaf.Servers.HUB;
import static io.millrace.cluster.leaf.Servers.awaitLeaves;
import static io.millrace.cluster.leaf.Servers.remote;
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
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Every server of a cluster has the account's imports and mappings, but only one may apply them to a message. */
class DeliveredOnceTest {
    private static final String ACCOUNTS = """
            accounts {
              SHOP { users: [{user: shop, password: p}]
                     mappings { old: new, bill: pay, half: [{destination: new, weight: 50%}] }
                     imports: [{service: {account: BANK, subject: pay}}, {stream: {account: BANK, subject: rates}}] }
              BANK { users: [{user: bank, password: p}], exports: [{service: pay}, {stream: rates}] }
            }
            """;
    private static final int MESSAGES = 40;

    private final Servers servers = new Servers(Clock.SYSTEM);

    @AfterEach
    void stop() {
        servers.close();
    }

    @Test
    void fromAHubToALeafCluster() throws IOException {
        Server hub = servers.hub();
        List<Server> leaves = servers.cluster("L", node -> ACCOUNTS + remote(url("", hub), "account: SHOP"));
        awaitLeaves(hub, 2);

        assertEachArrivesOnce(servers.client(hub), leaves);
    }

    @Test
    void fromAHubClusterToALeafCluster() throws IOException {
        List<Server> hubs = servers.cluster("H", node -> HUB.formatted(""));
        List<Server> leaves = servers.cluster("L", node -> ACCOUNTS + remote(url("", hubs.get(node)), "account: SHOP"));

        assertEachArrivesOnce(servers.client(hubs.get(0)), leaves);
    }

    @Test
    void fromALoneLeafToAHubCluster() throws IOException {
        List<Server> hubs = servers.cluster("H", node -> ACCOUNTS + HUB.formatted(""));
        Server leaf = servers.leaf(remote(url("shop:p@", hubs.get(0)), ""));

        assertEachArrivesOnce(servers.client(leaf), hubs);
    }

    @Test
    void fromOneHubToAnotherByAStreamThatALeafClusterImports() throws IOException {
        Server bank = servers.hub();
        Server shop = servers.hub();
        String remotes = "leafnodes { remotes: [{url: \"%s\", account: BANK}, {url: \"%s\", account: SHOP}] }"
                .formatted(url("", bank), url("", shop));
        servers.cluster("L", node -> ACCOUNTS + remotes);
        WireClient reader = servers.client(shop);
        int rates = reader.sub("rates");
        Await.untilAsserted(() ->
                assertThat(Servers.interest(bank)).filteredOn("rates"::equals).hasSize(2));

        send(servers.client(bank), "rates");

        assertOnce(List.of(new Inbox(reader, rates)));
    }

    private record Inbox(WireClient client, int sid) {}

    private void assertEachArrivesOnce(WireClient sender, List<Server> cluster) {
        List<WireClient> banks =
                cluster.stream().map(each -> servers.client(each, "bank")).toList();
        List<WireClient> shops =
                cluster.stream().map(each -> servers.client(each, "shop")).toList();
        List<Inbox> tellers = subscribe(banks, "pay", "tellers");
        List<Inbox> auditors = subscribe(banks, "pay", "");
        List<Inbox> clerks = subscribe(shops, "new", "clerks");
        List<Inbox> readers = subscribe(shops, "new", "");
        List<Inbox> unmapped = subscribe(shops, "half", "");
        // These draw a copy of every message to each server.
        subscribe(shops, "*", "");
        awaitKnown(banks, banks);
        awaitKnown(shops, List.of(shops.get(0), shops.get(1), sender));

        for (String subject : List.of("pay", "bill")) {
            send(sender, subject);
            assertOnce(tellers);
            auditors.forEach(each -> assertOnce(List.of(each)));
        }
        send(sender, "old");
        assertOnce(clerks);
        readers.forEach(each -> assertOnce(List.of(each)));
        send(sender, "half");
        IntStream.range(0, 2).forEach(node -> assertOnce(List.of(readers.get(node), unmapped.get(node))));

        int receipt = sender.sub("the.receipt");
        awaitKnown(List.of(sender), shops);
        sender.pubWithReply("pay", "the.receipt", "");
        Inbox auditor = auditors.get(1);
        auditor.client.pub(auditor.client.next(auditor.sid).reply(), "paid");
        assertThat(sender.next(receipt).text()).isEqualTo("paid");
    }

    private static List<Inbox> subscribe(List<WireClient> clients, String subject, String queue) {
        return clients.stream()
                .map(client -> new Inbox(client, client.sub(subject, queue)))
                .toList();
    }

    /** Interest travels in order, so the askers know of all earlier subscriptions once they know of a new one. */
    private static void awaitKnown(List<WireClient> subscribers, List<WireClient> askers) {
        for (WireClient subscriber : subscribers) {
            String ready = "ready." + System.identityHashCode(subscriber);
            subscriber.sub(ready);
            askers.forEach(asker -> Await.untilAsserted(
                    () -> assertThat(Servers.hasResponder(asker, ready)).isTrue()));
        }
    }

    private static void send(WireClient sender, String subject) {
        IntStream.range(0, MESSAGES).forEach(number -> sender.pub(subject, subject + number));
    }

    private static void assertOnce(List<Inbox> inboxes) {
        List<WireMessage> got = new ArrayList<>();
        Await.untilAsserted(() -> {
            inboxes.forEach(inbox -> got.addAll(inbox.client.flush().drain(inbox.sid)));
            assertThat(got.stream().map(WireMessage::text).distinct()).hasSize(MESSAGES);
        });
        assertThat(got.size()).isEqualTo(MESSAGES);
    }
}
