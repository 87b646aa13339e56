package io.millrace.account;

import static io.millrace.account.Logins.account;
import static io.millrace.account.Logins.accounts;
import static io.millrace.account.Logins.as;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class JetStreamThroughImportsTest {
    private static final String ACCOUNTS = accounts(
            account("A", """
                    jetstream: enabled
                    exports: [
                      {service: "$JS.API.>", response_type: stream}, {service: "$JS.ACK.>"}, {service: "$JS.FC.>"}
                      {service: "orders.*"}, {stream: "deliver.>"}, {stream: "events.>"}, {stream: ">", accounts: [W]}
                    ]"""),
            account("B", """
                    jetstream: enabled
                    imports: [
                      {service: {account: A, subject: "$JS.API.>"}, to: "JS.A.API.>"}
                      {service: {account: A, subject: "$JS.ACK.>"}}, {service: {account: A, subject: "$JS.FC.>"}}
                      {service: {account: A, subject: "orders.*"}, to: "place.*"}
                      {stream: {account: A, subject: "deliver.>"}}, {stream: {account: A, subject: "events.>"}, prefix: a}
                    ]"""),
            account("N", "imports: [{service: {account: A, subject: \"$JS.API.>\"}}]"),
            account("W", "jetstream: enabled, imports: [{stream: {account: A, subject: \">\"}}]"));

    @TempDir
    Path store;

    private AutoCloseable running;
    private Function<String, WireClient> others;
    private WireClient a;
    private WireClient b;

    /** In a cluster, the exporting account's client is on another server than the others. */
    private void start(int size) throws IOException {
        if (size == 1) {
            TestServer server = TestServer.start(store, 2, Clock.SYSTEM, "jetstream: true\n" + ACCOUNTS);
            running = server;
            others = name -> server.wire(as(name));
            a = others.apply("A");
        } else {
            TestCluster cluster = TestCluster.start(
                    size, 1, node -> "jetstream { store_dir: '" + store.resolve("n" + node) + "' }\n" + ACCOUNTS);
            running = cluster;
            others = name -> cluster.wire(1, as(name));
            a = cluster.wire(0, as("A"));
        }
        b = others.apply("B");
        Await.untilAsserted(() -> api(a, "$JS.API.STREAM.CREATE.ORDERS", "{'name':'ORDERS','subjects':['orders.*']}"));
    }

    @AfterEach
    void stop() throws Exception {
        running.close();
    }

    private static JsonNode api(WireClient client, String subject, String body) {
        WireMessage reply = client.request(subject, body.replace('\'', '"'));
        assertThat(reply.status()).isZero();
        assertThat(reply.text()).doesNotContain("\"error\"");
        return JsonMapper.shared().readTree(reply.text());
    }

    private void awaitMessages(WireClient client, String stream, int count) {
        Await.untilAsserted(() -> assertThat(api(client, "$JS.API.STREAM.INFO." + stream, "")
                        .at("/state/messages")
                        .asInt())
                .isEqualTo(count));
    }

    private void consumer(String config) {
        api(
                b,
                "JS.A.API.CONSUMER.CREATE.ORDERS.C",
                "{'stream_name':'ORDERS','config':{'durable_name':'C','ack_policy':'explicit'" + config + "}}");
    }

    private int ofConsumer(String path) {
        return api(a, "$JS.API.CONSUMER.INFO.ORDERS.C", "").at(path).asInt();
    }

    @Test
    void anImporterPublishesPullsAndAcknowledges() throws IOException {
        start(1);
        publishPullAndAcknowledge();
    }

    private void publishPullAndAcknowledge() {
        List<String> bodies = List.of("one", "", "three");
        bodies.forEach(body -> api(b, "place.x", body));
        consumer("");
        int inbox = b.sub("inbox");
        b.pubWithReply("JS.A.API.CONSUMER.MSG.NEXT.ORDERS.C", "inbox", "3");

        for (String body : bodies) {
            WireMessage message = b.next(inbox);
            assertThat(List.of(message.subject(), message.text(), message.headerBlock()))
                    .containsExactly("orders.x", body, "");
            assertThat(b.request(message.reply(), "+ACK").status()).isZero();
        }
        assertThat(ofConsumer("/ack_floor/stream_seq")).isEqualTo(3);
    }

    @Test
    void aFastBatchKeepsItsStateAcrossAnImport() throws IOException {
        start(1);
        api(a, "$JS.API.STREAM.UPDATE.ORDERS", "{'name':'ORDERS','subjects':['orders.*'],'allow_batched':true}");
        int acks = b.sub("in.>");

        b.pubWithReply("place.x", "in.id.10.ok.1.0.$FI", "1");
        assertThat(b.next(acks).text()).contains("\"type\":\"ack\"");
        b.pubWithReply("place.x", "in.id.10.ok.2.1.$FI", "2").pubWithReply("place.x", "in.id.10.ok.3.2.$FI", "3");

        assertThat(b.next(acks).text()).contains("\"batch\":\"id\"", "\"count\":3");
    }

    @Test
    void aPullWhoseRequesterHasGoneCostsNoMessage() throws IOException {
        start(1);
        consumer("");
        int inbox = b.sub("inbox");
        b.pubWithReply("JS.A.API.CONSUMER.MSG.NEXT.ORDERS.C", "inbox", "1");
        Await.untilAsserted(() -> assertThat(ofConsumer("/num_waiting")).isOne());
        b.unsub(inbox);
        b.flush().flush();

        api(a, "orders.x", "kept");

        assertThat(b.request("JS.A.API.CONSUMER.MSG.NEXT.ORDERS.C", "1").text()).isEqualTo("kept");
    }

    @Test
    void aPushConsumerDeliversThroughAStreamImportOnceSomeoneListens() throws IOException {
        start(1);
        api(a, "orders.x", "one");
        consumer(",'deliver_subject':'deliver.b'");

        WireMessage message = b.next(b.sub("deliver.b"));
        b.request(message.reply(), "+ACK");

        assertThat(message.subject()).isEqualTo("orders.x");
        assertThat(ofConsumer("/ack_floor/stream_seq")).isOne();
    }

    @Test
    void aMirrorAndASourceCopyFromAnotherAccountUnderFlowControl() throws IOException {
        start(1);
        mirrorAndSource(300);
    }

    private void mirrorAndSource(int count) {
        String origin = "{'name':'ORDERS','external':{'api':'JS.A.API','deliver':'deliver.b'}}";
        IntStream.range(0, count).forEach(i -> a.pub("orders.x", "x".repeat(64 << 10)));

        api(b, "$JS.API.STREAM.CREATE.M", "{'name':'M','mirror':" + origin + "}");
        api(b, "$JS.API.STREAM.CREATE.S", "{'name':'S','sources':[" + origin + "]}");

        awaitMessages(b, "M", count);
        awaitMessages(b, "S", count);
    }

    @Test
    void streamsOfBothAccountsStoreAnExportedMessage() throws IOException {
        start(1);
        storeInBoth();
    }

    private void storeInBoth() {
        api(a, "$JS.API.STREAM.CREATE.E", "{'name':'E','subjects':['events.>']}");
        api(b, "$JS.API.STREAM.CREATE.E", "{'name':'E','subjects':['a.events.>']}");
        if (running instanceof TestCluster cluster) {
            cluster.awaitInterest();
        }

        a.pub("events.1", "x");

        awaitMessages(a, "E", 1);
        awaitMessages(b, "E", 1);
    }

    @Test
    void anAccountWithoutJetStreamCanUseAnothersUnderTheUsualSubjects() throws IOException {
        start(1);

        assertThat(api(others.apply("N"), "$JS.API.STREAM.NAMES", "").get("streams"))
                .hasToString("[\"ORDERS\"]");
    }

    @Test
    void importingEveryStreamDoesNotOpenTheImportersApiToTheExporter() throws IOException {
        start(1);
        WireClient w = others.apply("W");
        api(w, "$JS.API.STREAM.CREATE.ORDERS", "{'name':'ORDERS','subjects':['own']}");

        api(a, "$JS.API.STREAM.DELETE.ORDERS", "");

        assertThat(api(w, "$JS.API.STREAM.NAMES", "").get("streams")).hasToString("[\"ORDERS\"]");
    }

    @Test
    void allOfItHoldsInACluster() throws IOException {
        start(3);
        storeInBoth();
        mirrorAndSource(3);
        api(a, "$JS.API.STREAM.DELETE.ORDERS", "");
        api(a, "$JS.API.STREAM.CREATE.ORDERS", "{'name':'ORDERS','subjects':['orders.*'],'num_replicas':3}");
        publishPullAndAcknowledge();
    }
}
