package io.millrace.account;

import static io.millrace.account.Logins.account;
import static io.millrace.account.Logins.accounts;
import static io.millrace.account.Logins.as;
import static io.millrace.account.Logins.listen;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ServiceImportsTest {
    private static final String INFO = "Nats-Request-Info";
    private static final String CONFIG = accounts(
            account("A", """
                    exports: [
                      {service: "calc.>", accounts: [B], response_threshold: 10s}
                      {service: many, response_type: stream, response_threshold: 10s}
                      {service: timed, latency: "results", response_threshold: 10s}
                      {service: traced, latency: {sampling: headers, subject: results}}
                    ]"""),
            account("B", """
                    exports: [{service: add}]
                    imports: [
                      {service: {account: A, subject: calc.add}, to: add}
                      {service: {account: A, subject: "calc.*.*"}, to: "open.$2.$1", share: true}
                      {service: {account: A, subject: many}}
                      {service: {account: A, subject: timed}}
                      {service: {account: A, subject: traced}}
                    ]"""),
            account("C", "imports: [{service: {account: B, subject: add}, to: sum}]"));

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

    private WireClient a;
    private WireClient b;
    private int requests;
    private int answers;

    private void serve(String filter) throws IOException {
        start(CONFIG);
        a = login("A");
        b = login("B");
        requests = listen(a, filter);
        answers = listen(b, "answer");
    }

    private WireMessage call(String subject, String... headers) {
        b.pubWithReply(subject, "answer", "?", headers).flush();
        return a.next(requests);
    }

    private List<String> answered(WireMessage request, String... responses) {
        for (String response : responses) {
            a.pub(request.reply(), response);
        }
        a.flush();
        // Two turns of each shard take a response along both of its legs.
        clock.advance(Duration.ZERO);
        return b.drain(answers).stream().map(WireMessage::text).toList();
    }

    private static JsonNode json(String text) {
        return JsonMapper.shared().readTree(text);
    }

    @Test
    void aReplySubjectIsGoodForOneResponseAndNoOtherLeadsBack() throws IOException {
        serve("calc.>");
        WireMessage request = call("add");
        String guess = request.reply().replaceFirst("\\.[a-p]+$", ".aaaaaaaaaaaaaaaa");
        a.pub("answer", "direct").pub(guess, "guessed");

        assertThat(request.subject()).isEqualTo("calc.add");
        assertThat(answered(request, "first", "second")).containsExactly("first");
    }

    @Test
    void aReplySubjectLapsesAtTheThreshold() throws IOException {
        serve("calc.>");
        WireMessage early = call("add");
        clock.advance(Duration.ofSeconds(6));
        WireMessage late = call("add");
        clock.advance(Duration.ofSeconds(6));

        assertThat(answered(early, "x")).isEmpty();
        assertThat(answered(late, "y")).containsExactly("y");
    }

    @Test
    void manyResponsesKeepTheWayOpenUntilAnEmptyOne() throws IOException {
        serve("many");
        WireMessage request = call("many");
        clock.advance(Duration.ofSeconds(6));
        assertThat(answered(request, "1")).containsExactly("1");
        clock.advance(Duration.ofSeconds(6));

        assertThat(answered(request, "2", "", "3")).containsExactly("2", "");
    }

    @Test
    void aResponseCanItselfBeAnswered() throws IOException {
        serve("calc.>");
        int thanks = listen(a, "thanks");
        a.pubWithReply(call("add").reply(), "thanks", "2");

        b.pub(b.next(answers).reply(), "ta");

        assertThat(a.next(thanks).text()).isEqualTo("ta");
    }

    @Test
    void aServiceLearnsOnlyTheAccountUnlessTheImportShares() throws IOException {
        serve("calc.>");

        assertThat(json(call("add").header(INFO)).propertyNames())
                .contains("acc")
                .isSubsetOf("acc", "rtt");
        WireMessage shared = call("open.x.y");
        assertThat(shared.subject()).isEqualTo("calc.y.x");
        assertThat(shared.header(INFO)).contains("\"acc\":\"B\"", "\"user\":\"B\"", "\"host\":\"127.0.0.1\"");
    }

    @Test
    void nobodyCanForgeWhoIsCalling() throws IOException {
        serve("calc.>");
        String[] forged = {INFO + ": forged", "nats-request-info : forged", "Kept: 1\n" + INFO + ": forged", "Last: 2"};

        WireMessage imported = call("add", forged);
        WireMessage local = a.pub("calc.add", "?", forged).next(requests);

        assertThat(imported.headerBlock())
                .contains("\"acc\":\"B\"", "Kept: 1\r\n")
                .doesNotContain("forged");
        assertThat(local.headerBlock()).isEqualTo("NATS/1.0\r\nKept: 1\r\nLast: 2\r\n\r\n");
    }

    @Test
    void aChainOfImportsLeadsThereAndBack() throws IOException {
        serve("calc.>");
        WireClient c = login("C");
        int sums = listen(c, "result");
        c.pubWithReply("sum", "result", "1+1");

        WireMessage request = a.next(requests);
        a.pub(request.reply(), "2");

        assertThat(request.header(INFO)).contains("\"acc\":\"C\"", "\"svc\":\"B\"");
        assertThat(c.next(sums).text()).isEqualTo("2");
    }

    @Test
    void aServiceThatNobodyOffersHasNoResponders() throws IOException {
        serve("other");

        assertThat(b.request("add", "?").status()).isEqualTo(503);
        assertThat(login("C").request("sum", "?").status()).isEqualTo(503);
    }

    @Test
    void aReloadKeepsTheResponsesOfAnImportThatStaysAndCutsOffOneThatGoes() throws IOException {
        serve("calc.>");
        WireMessage kept = call("add");
        WireMessage cut = call("open.x.y");

        server.reload("jetstream: false\n" + CONFIG.replaceFirst(".*share: true.*", ""));

        assertThat(answered(kept, "x")).containsExactly("x");
        assertThat(answered(cut, "y")).isEmpty();
        assertThat(b.request("open.x.y", "?").status()).isEqualTo(503);
    }

    @Test
    void latencyIsReportedForEachOutcome() throws IOException {
        serve("timed");
        int results = listen(a, "results");

        WireMessage request = call("timed");
        clock.advance(Duration.ofSeconds(3));
        JsonNode served = json(a.pub(request.reply(), "!").next(results).text());
        call("timed");
        clock.advance(Duration.ofSeconds(10));
        JsonNode late = json(a.next(results).text());
        b.pub("timed", "no reply subject");
        JsonNode bad = json(a.next(results).text());
        a.unsub(requests);
        a.flush();
        b.request("timed", "?");
        JsonNode unserved = json(a.next(results).text());

        assertThat(List.of(served, late, bad, unserved))
                .extracting(result -> result.get("status").asInt())
                .containsExactly(200, 504, 400, 503);
        assertThat(served.get("service").asLong()).isEqualTo(3_000_000_000L);
        assertThat(served.at("/requestor/acc").asString()).isEqualTo("B");
        assertThat(served.at("/responder/acc").asString()).isEqualTo("A");
    }

    @Test
    void tracingHeadersDecideWhichRequestsAreMeasured() throws IOException {
        serve("traced");
        int results = listen(a, "results");

        answered(call("traced", "traceparent: 00-aa-bb-00"), "!");
        answered(call("traced", "uber-trace-id: a:b:0:1", "Other: x"), "!");

        assertThat(json(a.next(results).text()).get("header")).hasToString("{\"Uber-Trace-Id\":[\"a:b:0:1\"]}");
    }
}
