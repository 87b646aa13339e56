package io.millrace.monitor;

import static io.millrace.monitor.Watched.each;
import static io.millrace.monitor.Watched.json;
import static io.millrace.monitor.Watched.login;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ConnectionReportsTest {
    @TempDir
    Path store;

    private final ManualClock clock = new ManualClock();
    private TestServer server;

    @AfterEach
    void stop() {
        server.close();
    }

    @BeforeEach
    void start() throws IOException {
        server = TestServer.start(
                store, 2, clock, Watched.HTTP + Watched.ACCOUNTS + "max_closed_clients: 3, max_payload: 100");
    }

    @Test
    void aConnectionShowsItsTrafficAndOnRequestItsUserAndSubjects() {
        WireClient app = server.wire(login("app", "billing"));
        app.sub("t", "workers");
        app.pub("t", "1234").pub("unheard", "12").flush();

        assertThat(Watched.get(server.millrace(), "/connz"))
                .contains(
                        "\"in_msgs\": 2,",
                        "\"in_bytes\": 6,",
                        "\"out_msgs\": 1,",
                        "\"out_bytes\": 4,",
                        "\"name\": \"billing\"")
                .doesNotContain("authorized_user", "APP", "subscriptions_list");
        assertThat(Watched.get(server.millrace(), "/connz?auth=1&subs=detail"))
                .contains("\"authorized_user\": \"app\"", "\"account\": \"APP\"", "\"qgroup\": \"workers\"")
                .doesNotContain("secret-pw");
    }

    @Test
    void connectionsAreFilteredSortedAndPaged() {
        server.wire(login("app", "a"));
        server.wire(login("other", "b")).pub("t", "1").flush();
        server.wire(login("app", "c")).pub("t", "1").pub("t", "2").sub("orders.*");

        assertThat(names("")).containsExactly("a", "b", "c");
        assertThat(names("sort=msgs_from")).containsExactly("c", "b", "a");
        assertThat(names("offset=1&limit=1")).containsExactly("b");
        assertThat(names("acc=APP")).containsExactly("a", "c");
        assertThat(names("user=other")).containsExactly("b");
        assertThat(names("cid=3")).containsExactly("c");
        assertThat(names("acc=APP&filter_subject=orders.new")).containsExactly("c");
        assertThat(Watched.get(server.millrace(), "/connz?sort=stop")).startsWith("sort by stop only valid on closed");
    }

    @Test
    void theRoundTripIsTheTimeThatAPingWaitedForItsPong() {
        WireClient app = server.wire(login("app", "a"));
        clock.advance(Duration.ofSeconds(2));
        while (!app.line().equals("PING")) {
            // INFO comes first.
        }
        clock.advance(Duration.ofMillis(7));
        app.send("PONG\r\n").flush();

        assertThat(each(get("/connz").get("connections"), "rtt")).containsExactly("7ms");
    }

    @Test
    void onlyTheLatestClosedConnectionsAreRememberedEachWithItsReason() throws IOException {
        server.wire(login("app", "forgotten")).send("NONSENSE\r\n").linesUntilClosed();
        WireClient leaving = server.wire(login("app", "left"));
        leaving.endOutput();
        leaving.linesUntilClosed();
        server.wire(login("app", "large")).send("PUB t 101\r\n").linesUntilClosed();
        try (WireClient stranger = WireClient.open(server.port())) {
            stranger.send("CONNECT {\"name\":\"stranger\"}\r\n").linesUntilClosed();
        }
        server.wire(login("app", "open"));

        assertThat(each(get("/connz?state=closed").get("connections"), "reason"))
                .containsExactly("Client Closed", "Maximum Message Payload Exceeded", "Authentication Failure");
        assertThat(names("state=any")).containsExactly("left", "large", "stranger", "open");
    }

    @Test
    void subszListsWhatASubjectWouldReach() {
        WireClient app = server.wire(login("app", "a"));
        app.sub("orders.*");
        app.sub("invoices.*");
        server.wire(login("other", "b")).sub("orders.>");

        assertThat(each(get("/subsz?subs=1&test=orders.1").get("subscriptions_list"), "account"))
                .containsExactly("APP", "OTHER");
        assertThat(each(get("/subsz?subs=1&acc=APP").get("subscriptions_list"), "subject"))
                .containsExactly("orders.*", "invoices.*");
    }

    @Test
    void anAccountKeepsTheTrafficOfConnectionsThatHaveLeft() {
        server.wire(login("app", "a")).pub("t", "123").send("NONSENSE\r\n").linesUntilClosed();
        server.wire(login("other", "b"));

        assertThat(each(get("/accstatz").get("account_statz"), "acc")).containsExactly("OTHER");
        assertThat(get("/accstatz?unused=1").at("/account_statz/1/received")).hasToString("{\"msgs\":1,\"bytes\":3}");
        assertThat(get("/accountz?acc=OTHER")
                        .at("/account_detail/client_connections")
                        .asInt())
                .isOne();
    }

    private List<String> names(String options) {
        return each(get("/connz?" + options).get("connections"), "name");
    }

    private JsonNode get(String target) {
        return json(Watched.get(server.millrace(), target));
    }
}
