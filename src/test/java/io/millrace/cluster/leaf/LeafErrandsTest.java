package io.millrace.cluster.leaf;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.testing.AccountClient;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Path;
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
}
