package io.millrace.account;

import static io.millrace.account.Logins.account;
import static io.millrace.account.Logins.accounts;
import static io.millrace.account.Logins.as;
import static io.millrace.account.Logins.heard;
import static io.millrace.account.Logins.listen;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MappingsAndLimitsTest {
    @TempDir
    Path store;

    private final ManualClock clock = new ManualClock();
    private TestServer server;

    private void start(String config) throws IOException {
        server = TestServer.start(store, 2, clock, "jetstream: false\n" + config);
    }

    private WireClient login(String account) {
        return server.wire(as(account));
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void aMessageIsMappedOnceByTheFirstMappingThatMatches() throws IOException {
        start("mappings { a: b, b: c, \"x.y\": first, \"x.*\": \"z.{{wildcard(1)}}\" }");
        WireClient client = server.wire();

        assertThat(heard(client, listen(client, ">"), client, "a", "b", "x.y", "x.q", "other"))
                .containsExactly("b", "c", "first", "z.q", "other");
    }

    @Test
    void theShareThatNoDestinationHasStaysUnlessTheSourceIsOneOfThem() throws IOException {
        start("""
                mappings {
                  split: [{dest: one, weight: 50%}, {dest: never, weight: 100, cluster: elsewhere}]
                  lossy: [{dest: lossy, weight: 50}]
                }""");
        WireClient client = server.wire();
        int sid = listen(client, ">");

        assertThat(heard(client, sid, client, Collections.nCopies(200, "split").toArray(String[]::new)))
                .hasSize(200)
                .containsOnly("split", "one");
        assertThat(heard(client, sid, client, Collections.nCopies(200, "lossy").toArray(String[]::new)))
                .hasSizeBetween(50, 150);
    }

    @Test
    void itIsTheMappedSubjectThatMustBePermittedAndServed() throws IOException {
        start(accounts(account("A", "mappings { a: denied, b: unserved }"))
                .replace("user: A,", "user: A, permissions: {publish: {deny: denied}},"));
        WireClient a = login("A");

        assertThat(a.pub("a", "x").flush().errors()).containsExactly("Permissions Violation for Publish to \"denied\"");
        assertThat(a.request("b", "x").status()).isEqualTo(503);
    }

    @Test
    void aReloadChangesMappings() throws IOException {
        start("mappings { a: b }");
        WireClient client = server.wire();
        int sid = listen(client, ">");

        server.reload("jetstream: false\nmappings { c: d }");

        assertThat(heard(client, sid, client, "a", "c")).containsExactly("a", "d");
    }

    @Test
    void anAccountTracesMessagesWhoseParentIsSampled() throws IOException {
        start(accounts(account("A", "msg_trace { dest: report }, mappings { a: b }")));
        WireClient a = login("A");
        int reports = listen(a, "report");

        a.pub("unsampled", "x", "traceparent: 00-aa-bb-00").pub("a", "x", "traceparent: 00-aa-bb-01");

        assertThat(a.next(reports).text()).contains("\"subj\":\"a\"", "\"type\":\"sm\"", "\"to\":\"b\"");
    }

    private static String limited(String limits) {
        return "jetstream: false\n" + accounts(account("A", "limits {" + limits + "}"), account("B", ""));
    }

    private List<String> refusal(String operations) {
        try (WireClient client = WireClient.open(server.port())) {
            return client.send(operations).linesUntilClosed();
        }
    }

    @Test
    void aConnectionBeyondTheLimitIsRefusedUntilAnotherLeaves() throws IOException {
        start(limited("max_connections: 1") + "no_auth_user: A");
        WireClient first = login("A");

        assertThat(refusal("CONNECT {" + as("A") + "}\r\n"))
                .containsExactly("-ERR 'maximum account active connections exceeded'");
        assertThat(refusal("SUB without.connect 1\r\n"))
                .containsExactly("-ERR 'maximum account active connections exceeded'");
        assertThat(login("B").errors()).isEmpty();
        first.endOutput();
        first.linesUntilClosed();
        assertThat(login("A").errors()).isEmpty();
    }

    @Test
    void subscriptionsAndPayloadsAreLimitedForEachConnection() throws IOException {
        start(limited("max_subs: 1, max_payload: 4"));
        WireClient a = server.wire(as("A"), "\"protocol\":1");
        int sid = listen(a, "one");
        listen(a, "two");

        assertThat(a.errors()).containsExactly("maximum subscriptions exceeded");
        assertThat(a.info()).contains("\"max_payload\":4,");
        assertThat(a.pub("one", "1234").next(sid).text()).isEqualTo("1234");
        assertThat(a.pub("one", "12345").linesUntilClosed()).containsExactly("-ERR 'Maximum Payload Violation'");
    }

    @Test
    void aReloadClosesTheNewestConnectionsAndThoseWithTooManySubscriptions() throws IOException {
        start(limited(""));
        WireClient oldest = login("A");
        WireClient greedy = login("A");
        WireClient newest = login("A");
        listen(oldest, "one");
        listen(greedy, "one");
        listen(greedy, "two");

        server.reload(limited("max_conn: 2"));
        assertThat(newest.linesUntilClosed()).containsExactly("-ERR 'maximum account active connections exceeded'");
        server.reload(limited("max_conn: 2, max_subs: 1"));
        assertThat(greedy.linesUntilClosed()).containsExactly("-ERR 'maximum subscriptions exceeded'");
        assertThat(oldest.flush().errors()).isEmpty();
    }
}
