package io.millrace.cluster.route;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.server.Server;
import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What clients and operators are told of a cluster. */
class TopologyTest {
    private static final String TAKES_INFO = "\"protocol\":1";

    @AutoClose
    private final TestCluster cluster =
            TestCluster.start(3, 2, node -> node == 2 ? "client_advertise: \"far:7\"" : "http_port: -1");

    @Test
    void aClientThatTakesNewsHearsOfEveryServerThatLeavesOrJoins() {
        WireClient modern = cluster.wire(0, TAKES_INFO);
        WireClient old = cluster.wire(0);
        String greeting = old.info();
        awaitUrls(modern, url(0), url(1), "far:7");
        assertThat(modern.info()).contains("\"cluster\":\"C\"");

        cluster.stop(1);
        cluster.stop(2);
        awaitUrls(modern, url(0));
        cluster.start(1);
        awaitUrls(modern, url(0), url(1));
        assertThat(old.flush().info()).isEqualTo(greeting);
    }

    @Test
    void aLameDuckLeavesEveryListButStillRoutes() {
        WireClient elsewhere = cluster.wire(0, TAKES_INFO);
        WireClient own = cluster.wire(1, TAKES_INFO);
        awaitUrls(own, url(0), url(1), "far:7");
        awaitUrls(elsewhere, url(0), url(1), "far:7");
        int sid = own.sub("news");
        cluster.awaitInterest();

        cluster.node(1).lameDuck();
        assertThat(own.line()).contains("\"ldm\":true", url(0)).doesNotContain(url(1));
        awaitUrls(elsewhere, url(0), "far:7");
        elsewhere.pub("news", "still here");
        assertThat(own.next(sid).text()).isEqualTo("still here");
    }

    @Test
    void aServerThatDoesNotAdvertiseNeitherListsNorIsListed() throws IOException {
        String config =
                "port: -1, cluster { name: C, port: -1, no_advertise: true, routes: [\"nats://127.0.0.1:%d\"] }";
        try (Server shy =
                Server.start(ServerOptions.parse(config.formatted(cluster.routePort(0)), Map.of()), Clock.SYSTEM, 1)) {
            Await.untilAsserted(() -> assertThat(shy.mesh().routeCount()).isEqualTo(3));
            Await.result(shy.mesh().interestKnownEverywhere());
            try (WireClient client = WireClient.connect(shy.clientPort())) {
                assertThat(client.info()).doesNotContain("connect_urls");
            }
            awaitUrls(cluster.wire(0, TAKES_INFO), url(0), url(1), "far:7");
        }
    }

    @Test
    void theMonitorShowsRoutesWithTheirInterestAndTraffic() throws IOException {
        WireClient subscriber = cluster.wire(1);
        int sid = subscriber.sub("jobs", "q");
        cluster.awaitInterest();
        cluster.wire(0).pub("jobs", "12345");
        subscriber.next(sid);

        JsonNode routez = get("/routez?subs=1");
        assertThat(routez.get("num_routes").asInt()).isEqualTo(2);
        assertThat(routez.get("routes").values())
                .filteredOn(route -> route.get("remote_name").asString().equals("n1"))
                .singleElement()
                .extracting(JsonNode::toString)
                .asString()
                .contains("\"out_msgs\":1,", "\"out_bytes\":5,", "\"subscriptions_list\":[", "\"jobs\"");
        assertThat(get("/routez?subs=detail").findValuesAsString("qgroup")).containsExactly("q");
        assertThat(get("/varz").toString())
                .contains("\"routes\":2,\"remotes\":2,", "\"out_bytes\":5,")
                .contains(
                        "\"cluster\":{\"name\":\"C\",\"addr\":\"127.0.0.1\",\"cluster_port\":" + cluster.routePort(0));
    }

    private String url(int node) {
        return "127.0.0.1:" + cluster.node(node).clientPort();
    }

    private JsonNode get(String path) throws IOException {
        try (InputStream page = URI.create("http://127.0.0.1:" + cluster.node(0).monitorPort() + path)
                .toURL()
                .openStream()) {
            return JsonMapper.shared().readTree(page);
        }
    }

    private static void awaitUrls(WireClient client, String... urls) {
        Await.untilAsserted(() -> assertThat(JsonMapper.shared()
                        .readTree(client.flush().info())
                        .path("connect_urls")
                        .values())
                .extracting(JsonNode::asString)
                .containsExactlyInAnyOrder(urls));
    }
}
