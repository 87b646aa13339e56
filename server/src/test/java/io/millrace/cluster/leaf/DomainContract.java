package io.millrace.cluster.leaf;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What holds between two JetStream domains that a leaf connection joins, whichever server is at each end. */
abstract class DomainContract {
    final Servers servers = new Servers(Clock.SYSTEM);

    @TempDir
    Path folder;

    /** Each of these starts a server with that config, and returns its client port. */
    abstract int startHub(String config) throws IOException;

    abstract int startLeaf(String config) throws IOException;

    @AfterEach
    void stop() {
        servers.close();
    }

    private String jetStream(String domain) {
        return "jetstream { domain: %s, store_dir: '%s' }\n".formatted(domain, folder.resolve(domain));
    }

    private List<WireClient> join(String leafConfig) throws IOException {
        String address = "127.0.0.1:" + TestCluster.freePort();
        int hub = startHub(jetStream("hub") + "leafnodes { listen: \"" + address + "\" }");
        int leaf = startLeaf(leafConfig + Servers.remote("nats://" + address, ""));
        List<WireClient> clients = Stream.of(hub, leaf)
                .map(port -> servers.closedLater(WireClient.connect(port)))
                .toList();
        awaitAnswer(clients.get(1), "$JS.hub.API.INFO", "\"domain\":\"hub\"");
        return clients;
    }

    private static void awaitAnswer(WireClient client, String subject, String part) {
        Await.untilAsserted(() -> assertThat(ask(client, subject, "")).contains(part));
    }

    private static String ask(WireClient client, String subject, String json) {
        return client.request(subject, json.replace('\'', '"')).text();
    }

    @Test
    void eachSideCopiesAndConsumesTheOthersStreamByItsDomain() throws IOException {
        List<WireClient> clients = join(jetStream("edge"));
        awaitAnswer(clients.get(0), "$JS.edge.API.INFO", "\"domain\":\"edge\"");

        copyAndConsume(clients.get(0), clients.get(1), "edge");
        copyAndConsume(clients.get(1), clients.get(0), "hub");
    }

    private static void copyAndConsume(WireClient near, WireClient far, String domain) {
        String api = "$JS." + domain + ".API";
        ask(far, "$JS.API.STREAM.CREATE.S", "{'name':'S','subjects':['" + domain + ".*']}");
        // More than one window of flow control.
        String payload = "x".repeat(16 << 10);
        IntStream.range(0, 300).forEach(number -> far.pub(domain + "." + number, payload));
        String origin = "{'name':'S','external':{'api':'" + api + "'}}";

        ask(near, "$JS.API.STREAM.CREATE.M", "{'name':'M','mirror':" + origin + "}");
        ask(near, "$JS.API.STREAM.CREATE.O", "{'name':'O','sources':[" + origin + "]}");
        for (String copy : List.of("M", "O")) {
            awaitAnswer(near, "$JS.API.STREAM.INFO." + copy, "\"messages\":300");
            assertThat(ask(near, "$JS.API.STREAM.MSG.GET." + copy, "{'seq':300}"))
                    .contains(domain + ".299");
        }

        ask(
                near,
                api + ".CONSUMER.CREATE.S.c",
                "{'stream_name':'S','config':{'durable_name':'c','ack_policy':'explicit'}}");
        WireMessage pulled = near.request(api + ".CONSUMER.MSG.NEXT.S.c", "1");
        assertThat(pulled.subject()).isEqualTo(domain + ".0");
        assertThat(near.request(pulled.reply(), "+ACK").headerBlock()).isEmpty();
        awaitAnswer(far, "$JS.API.CONSUMER.INFO.S.c", "\"ack_floor\":{\"consumer_seq\":1");
    }

    @Test
    void aBucketIsReachedOnlyByItsDomain() throws IOException {
        List<WireClient> clients = join(jetStream("edge"));
        ask(clients.get(0), "$JS.API.STREAM.CREATE.KV_b", "{'name':'KV_b','subjects':['$KV.b.>']}");

        assertThat(ask(clients.get(1), "$JS.hub.API.$KV.b.key", "v")).contains("\"seq\":1");
        assertThat(clients.get(1).request("$KV.b.key", "v").status()).isEqualTo(503);
        assertThat(ask(clients.get(1), "$JS.API.STREAM.INFO.KV_b", "")).contains("stream not found");
    }

    @Test
    void aLeafWithoutJetStreamUsesItsDefaultDomain() throws IOException {
        WireClient leaf = join("default_js_domain { \"$G\": hub }\n").get(1);

        ask(leaf, "$JS.API.STREAM.CREATE.KV_b", "{'name':'KV_b','subjects':['$KV.b.>']}");

        assertThat(ask(leaf, "$KV.b.key", "v")).contains("\"domain\":\"hub\"", "\"seq\":1");
    }
}
