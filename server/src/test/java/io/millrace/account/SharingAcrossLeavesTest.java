package io.millrace.account;

import static io.millrace.account.Logins.account;
import static io.millrace.account.Logins.accounts;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.testing.Await;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharingAcrossLeavesTest {
    private static final String HUB = "jetstream: false, leafnodes { listen: \"127.0.0.1:-1\" }\n"
            + accounts(account("A", "exports: [{stream: \"news.>\"}, {service: calc}]"), account("B", """
                            imports: [
                              {stream: {account: A, subject: "news.>"}, prefix: a}
                              {service: {account: A, subject: calc}, to: add}
                            ]
                            mappings { plus: add }"""));

    @TempDir
    Path store;

    private final List<TestServer> servers = new ArrayList<>();
    private WireClient exporter;
    private WireClient importer;

    private TestServer start(String config) throws IOException {
        servers.add(0, TestServer.start(store.resolve("s" + servers.size()), 1, Clock.SYSTEM, config));
        return servers.get(0);
    }

    @BeforeEach
    void joinALeafToEachAccount() throws IOException {
        int port = start(HUB).millrace().leafNodes().address().getPort();
        String leaf = "jetstream: false, leafnodes { remotes: [{url: \"nats://%s:pw@127.0.0.1:%d\"}] }";
        exporter = start(leaf.formatted("A", port)).wire();
        importer = start(leaf.formatted("B", port)).wire();
    }

    @AfterEach
    void stop() {
        servers.forEach(TestServer::close);
    }

    /** Interest takes a moment to cross the leaf connections. */
    private static WireMessage firstToArrive(Runnable publish, WireClient listener, int sid) {
        List<WireMessage> arrived = new ArrayList<>();
        Await.untilAsserted(() -> {
            publish.run();
            arrived.addAll(listener.drain(sid));
            assertThat(arrived).isNotEmpty();
        });
        return arrived.get(0);
    }

    @Test
    void aStreamFlowsFromTheExportersLeafToTheImporters() {
        int sid = importer.sub("a.news.*");

        assertThat(firstToArrive(() -> exporter.pub("news.1", "x"), importer, sid)
                        .subject())
                .isEqualTo("a.news.1");
    }

    @ParameterizedTest
    @CsvSource({"add", "plus"})
    void aRequestGoesFromTheImportersLeafToTheExportersAndIsAnswered(String subject) {
        int answers = importer.sub("answer");
        int requests = exporter.sub("calc");

        WireMessage request = firstToArrive(() -> importer.pubWithReply(subject, "answer", "1+1"), exporter, requests);
        exporter.pub(request.reply(), "2");

        assertThat(request.header("Nats-Request-Info")).contains("\"acc\":\"B\"");
        WireMessage answer = importer.next(answers);
        while (answer.status() == 503) {
            answer = importer.next(answers);
        }
        assertThat(answer.text()).isEqualTo("2");
    }
}
