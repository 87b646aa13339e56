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
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StreamImportsTest {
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

    private static String importing(String imports) {
        return accounts(
                account("A", "exports: [{stream: \"news.>\"}, {stream: \"for.*\", account_token_position: 2}]"),
                account("B", "exports: [{stream: \">\"}], imports: [" + imports + "]"),
                account("C", "imports: [{stream: {account: B, subject: \"a.>\"}}]"));
    }

    private static final String PREFIXED = "{stream: {account: A, subject: \"news.>\"}, prefix: a}";

    @Test
    void onlyImportedSubjectsArriveAndUnderTheirLocalNames() throws IOException {
        start(importing("""
                {stream: {account: A, subject: "news.eu.>"}, prefix: a}
                {stream: {account: A, subject: "news.*.*"}, to: "swapped.$2.$1"}
                {stream: {account: A, subject: "for.B"}}"""));
        WireClient b = login("B");

        assertThat(heard(b, listen(b, ">"), login("A"), "private", "news.eu.1.2", "news.us.1", "for.C", "for.B"))
                .containsExactly("a.news.eu.1.2", "swapped.1.us", "for.B");
    }

    @Test
    void aStreamGoesNeitherBackNorOnToAThirdAccount() throws IOException {
        start(importing(PREFIXED));
        WireClient a = login("A");
        WireClient c = login("C");
        int sid = listen(c, ">");

        assertThat(heard(c, sid, a, "news.1")).isEmpty();
        assertThat(heard(a, listen(a, ">"), login("B"), "a.news.2")).isEmpty();
        assertThat(c.drain(sid)).extracting(WireMessage::subject).containsExactly("a.news.2");
    }

    @Test
    void anUnsubscribeLimitCountsLocalAndImportedMessagesTogether() throws IOException {
        start(importing(PREFIXED));
        WireClient a = login("A");
        WireClient b = login("B");
        int sid = b.sub("a.news.*");
        b.send("UNSUB " + sid + " 2\r\n").pub("a.news.0", "x").flush();

        assertThat(heard(b, sid, a, "news.1", "news.2")).containsExactly("a.news.0", "a.news.1");
        assertThat(a.request("news.3", "x").status()).isEqualTo(503);
    }

    @Test
    void aDenyRuleScreensImportedMessagesByTheirLocalName() throws IOException {
        start(importing(PREFIXED).replace("user: B,", "user: B, permissions: {subscribe: {deny: a.news.secret}},"));
        WireClient b = login("B");

        assertThat(heard(b, listen(b, ">"), login("A"), "news.secret", "news.open"))
                .containsExactly("a.news.open");
    }

    @Test
    void aReloadBeginsAndEndsAnImportForSubscriptionsThatAreAlreadyThere() throws IOException {
        start(importing(""));
        WireClient a = login("A");
        WireClient b = login("B");
        int sid = listen(b, ">");

        server.reload("jetstream: false\n" + importing(PREFIXED));
        assertThat(heard(b, sid, a, "news.1")).containsExactly("a.news.1");
        server.reload("jetstream: false\n" + importing(""));
        assertThat(heard(b, sid, a, "news.2")).isEmpty();
    }

    @Test
    void aTraceFollowsAMessageOnlyIntoAnAccountThatAllowsIt() throws IOException {
        start(importing("""
                {stream: {account: A, subject: news.open}, to: seen, allow_trace: true}
                {stream: {account: A, subject: news.closed}, to: hidden}"""));
        WireClient a = login("A");
        listen(login("B"), ">");
        int reports = listen(a, "report");

        a.pub("news.open", "x", "Nats-Trace-Dest: report").pub("news.closed", "x", "Nats-Trace-Dest: report");

        assertThat(a.next(reports).text()).contains("\"type\":\"se\"", "\"to\":\"seen\"", "\"type\":\"eg\"");
        assertThat(a.next(reports).text()).doesNotContain("hidden", "\"B\"", "\"eg\"");
    }
}
