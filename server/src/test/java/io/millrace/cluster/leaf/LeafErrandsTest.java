package io.millrace.cluster.leaf;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.server.Server;
import io.millrace.testing.AccountClient;
import io.millrace.testing.Await;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeafErrandsTest {
    @Test
    void aLeafNodeCannotHaveAStreamPublishWhereItsUserMayNot(@TempDir Path store) throws IOException {
        String config = Servers.HUB.formatted("") + """
                jetstream: enabled
                accounts { A { jetstream: enabled, users: [
                  {user: a, password: pw}
                  {user: leaf, password: pw, permissions: {publish: {deny: ["secret", "open.shut"]}}}
                ] } }""";
        try (TestServer hub = TestServer.start(store, 1, Clock.SYSTEM, config);
                WireClient leaf = WireClient.open(Servers.leafPort(hub.millrace()))) {
            AccountClient client = new AccountClient(hub.wire(AccountClient.login("a")));
            client.create("SECRET", "'subjects':['secret']");
            client.create("OPEN", "'subjects':['open.*'],'allow_msg_schedules':true");
            int inbox = client.wire().sub("inbox");
            client.wire().flush();
            String schedule = "NATS/1.0\r\nNats-Schedule: @every 1h\r\nNats-Schedule-Target: open.shut\r\n\r\n";

            leaf.send("CONNECT {\"name\":\"n\",\"headers\":true,\"user\":\"leaf\",\"pass\":\"pw\"}\r\n")
                    .send("LMSG open.1 secret 0\r\n\r\n")
                    .send("HMSG open.2 %d %d\r\n%s\r\n".formatted(schedule.length(), schedule.length(), schedule))
                    .send("LMSG open.3 inbox 0\r\n\r\n");

            assertThat(client.wire().next(inbox).text()).contains("\"seq\":1");
            assertThat(client.messages("SECRET")).isZero();
        }
    }

    private static final String DOMAINS = """
            jetstream { domain: %s, store_dir: "%s" }
            accounts { A { jetstream: enabled, users: [
              {user: a, password: p}
              {user: denied, password: p, permissions: {
                publish: {deny: ["secret", "$JS.API.STREAM.DELETE.*", "$JS.API.CONSUMER.CREATE.SECRET.>"]}}}
              {user: listed, password: p, permissions: {publish: ["$JS.hub.API.CONSUMER.>", "$JS.FC.>", "$JS.ACK.>"]}}
            ] } }
            """;

    private record Sides(AccountClient hub, AccountClient leaf) {
        static Sides start(Servers servers, Path store, String user) throws IOException {
            Server hub = servers.start(Servers.HUB.formatted("") + DOMAINS.formatted("hub", store.resolve("hub")));
            Server leaf = servers.leaf(Servers.remote(Servers.url(user + ":p@", hub), "account: A")
                    + DOMAINS.formatted("leaf", store.resolve("leaf")));
            Sides sides = new Sides(
                    new AccountClient(servers.client(hub, "a")), new AccountClient(servers.client(leaf, "a")));
            sides.hub.create("SECRET", "'subjects':['secret']");
            sides.hub.create("OPEN", "'subjects':['open']");
            sides.hub.publish("open", "first");
            Await.untilAsserted(() -> assertThat(Servers.interest(leaf)).anyMatch(each -> each.startsWith("$JS.hub.")));
            return sides;
        }

        int askHub(String operation, String body) {
            return leaf.publish("$JS.hub.API." + operation, body.replace('\'', '"'));
        }
    }

    @Test
    void requestsUnderTheHubsDomainAreHeldToTheLeafsUser(@TempDir Path store) throws IOException {
        try (Servers servers = new Servers(Clock.SYSTEM)) {
            Sides sides = Sides.start(servers, store, "denied");
            String push = "{'stream_name':'OPEN','config':{'name':'c','deliver_subject':'%s'}}";

            sides.leaf.wire().pubWithReply("$JS.hub.API.STREAM.DELETE.OPEN", "inbox", "");

            assertThat(sides.askHub("CONSUMER.CREATE.OPEN.c", push.formatted("secret")))
                    .isEqualTo(10012);
            assertThat(sides.askHub("STREAM.CREATE.R", "{'name':'R','republish':{'src':'>','dest':'secret'}}"))
                    .isEqualTo(10052);
            assertThat(sides.askHub("STREAM.CREATE.S", "{'name':'S','sources':[{'name':'SECRET'}]}"))
                    .isEqualTo(10052);
            assertThat(sides.askHub("CONSUMER.CREATE.OPEN.c", push.formatted("mine")))
                    .isZero();
            assertThat(sides.hub.streams()).containsExactlyInAnyOrder("OPEN", "SECRET");
        }
    }

    @Test
    void aRestrictedLeafStillMirrorsSourcesAndPulls(@TempDir Path store) throws IOException {
        for (String user : List.of("denied", "listed")) {
            try (Servers servers = new Servers(Clock.SYSTEM)) {
                Sides sides = Sides.start(servers, store.resolve(user), user);
                String origin = "{'name':'OPEN','external':{'api':'$JS.hub.API'}}";

                sides.leaf.create("M", "'mirror':" + origin);
                sides.leaf.create("S", "'sources':[" + origin + "]");
                sides.hub.addConsumer("OPEN", "pull", "");

                Await.untilAsserted(() -> assertThat(List.of(sides.leaf.messages("M"), sides.leaf.messages("S")))
                        .containsOnly(1L));
                assertThat(sides.leaf
                                .wire()
                                .request("$JS.hub.API.CONSUMER.MSG.NEXT.OPEN.pull", "1")
                                .text())
                        .isEqualTo("first");
            }
        }
    }
}
