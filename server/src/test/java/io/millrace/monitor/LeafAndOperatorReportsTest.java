package io.millrace.monitor;

import static io.millrace.monitor.Watched.ask;
import static io.millrace.monitor.Watched.each;
import static io.millrace.monitor.Watched.get;
import static io.millrace.monitor.Watched.json;
import static io.millrace.monitor.Watched.login;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.testing.Jwts;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LeafAndOperatorReportsTest {
    @TempDir
    Path folder;

    @Test
    void aLeafNodeIsListedCountedAndAnnouncedWithoutItsPassword() throws IOException {
        try (TestServer hub = start("hub", Watched.ACCOUNTS + "leafnodes { listen: \"127.0.0.1:-1\" }")) {
            WireClient sys = hub.wire(login("sys", "operator"));
            int connects = sys.sub("$SYS.ACCOUNT.APP.CONNECT");
            int disconnects = sys.sub("$SYS.ACCOUNT.APP.DISCONNECT");
            int port = json(get(hub.millrace(), "/varz")).at("/leaf/port").asInt();

            try (TestServer edge =
                    start("edge", "leafnodes { remotes: [{url: \"nats://app:secret-pw@127.0.0.1:" + port + "\"}] }")) {
                assertThat(sys.next(connects).text()).contains("\"name\":\"edge\"", "\"kind\":\"Leafnode\"");
                assertThat(each(json(get(hub.millrace(), "/leafz")).get("leafs"), "account"))
                        .containsExactly("APP");
                assertThat(ask(sys, "$SYS.REQ.ACCOUNT.OTHER.LEAFZ", "").at("/data/leafs"))
                        .hasToString("[]");
                assertThat(ask(sys, "$SYS.REQ.ACCOUNT.APP.CONNS", "")
                                .get("leafnodes")
                                .asInt())
                        .isOne();
                assertThat(get(edge.millrace(), "/varz"))
                        .contains("127.0.0.1:" + port)
                        .doesNotContain("secret-pw");

                JsonNode id = json(get(hub.millrace(), "/leafz")).at("/leafs/0/id");
                ask(
                        sys,
                        "$SYS.REQ.SERVER." + json(sys.info()).get("server_id").asString() + ".KICK",
                        "{\"cid\":" + id + "}");
                assertThat(sys.next(disconnects).text()).contains("Leafnode", "Kicked");
            }
        }
    }

    @Test
    void inOperatorModeAnAccountShowsItsJwtAndAUserNever() throws IOException {
        Jwts jwts = new Jwts();
        Signer key = Signer.random(KeyKind.ACCOUNT);
        String accountJwt = jwts.account(key, "'name':'billing'", "");
        Jwts.User user = jwts.user(key);
        try (TestServer server = start("hub", jwts.config("MEMORY", accountJwt));
                WireClient client = user.wire(server.port())) {
            assertThat(ask(client, "$SYS.REQ.USER.INFO", "")
                            .at("/data/account_name")
                            .asString())
                    .isEqualTo("billing");
            assertThat(get(server.millrace(), "/accountz?acc=" + key.publicKey()))
                    .contains(accountJwt);
            assertThat(get(server.millrace(), "/connz?auth=1"))
                    .contains(user.key().publicKey(), "\"name_tag\": \"billing\"")
                    .doesNotContain(user.jwt());
        }
    }

    private TestServer start(String name, String config) throws IOException {
        return TestServer.start(
                folder.resolve(name),
                1,
                Clock.SYSTEM,
                Watched.HTTP + "jetstream: false, server_name: " + name + "\n" + config);
    }
}
