package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.AccountClient;
import io.millrace.testing.TestServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ExplainCommandTest {
    private static final String HOSTILE = "orders.new.\u001b[2J\u009b";

    private TestServer server;

    @BeforeAll
    void start(@TempDir Path store) throws IOException {
        server = TestServer.start(store, 1);
        AccountClient client = new AccountClient(server.wire());
        // More than a page of streams comes before those that matter.
        IntStream.range(0, 300).forEach(i -> stream(client, "A" + i, "'subjects':['filler." + i + ".>']"));
        stream(client, "ORDERS", "'subjects':['orders.*.*']");
        stream(client, "RAW", "'subjects':['raw.>'],'subject_transform':{'src':'raw.>','dest':'cooked.>'}");
        consumer(client, "ORDERS", "NEW", "'filter_subject':'orders.new.*','max_ack_pending':1");
        consumer(client, "ORDERS", "PAID", "'filter_subjects':['orders.paid.*','orders.sent.*']");
        consumer(client, "RAW", "COOK", "'filter_subject':'cooked.a'");
        client.publish(HOSTILE, "x");
        client.fetch("ORDERS", "NEW");
    }

    private static void stream(AccountClient client, String name, String settings) {
        client.done("STREAM.CREATE." + name, "{'name':'%s','storage':'memory',%s}".formatted(name, settings));
    }

    private static void consumer(AccountClient client, String stream, String name, String settings) {
        client.done(
                "CONSUMER.CREATE." + stream + "." + name,
                "{'stream_name':'%s','config':{'durable_name':'%s','ack_policy':'explicit','ack_wait':600000000000,%s}}"
                        .formatted(stream, name, settings));
    }

    @AfterAll
    void stop() {
        server.close();
    }

    private String explain(int status, String line) {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        PrintStream both = new PrintStream(output, true, UTF_8);
        Main main = new Main(Map.of("NATS_URL", "nats://127.0.0.1:" + server.port()), both, both);
        assertThat(main.run(("explain " + line).split(" ", 0))).as("%s", output).isEqualTo(status);
        return output.toString(UTF_8);
    }

    @Test
    void itPrintsTheCauseAndTheMessagesWithNothingThatATerminalActsOn() {
        assertThat(explain(0, "ORDERS NEW"))
                .startsWith("max_ack_pending: ")
                .containsPattern("1 +1 +\\S+ +orders\\.new\\.")
                .doesNotContain("\u001b", "\u009b");
    }

    @Test
    void jsonKeepsTheSubjectExactly() {
        String text = explain(0, "ORDERS NEW --json");
        JsonNode reply = JsonMapper.shared().readTree(text);
        assertThat(text).doesNotContain("\u001b", "\u009b");
        assertThat(reply.at("/blocking/0/subject").asString()).isEqualTo(HOSTILE);
    }

    @Test
    void aSubjectIsTracedToItsStreamAndConsumers() {
        assertThat(explain(0, "orders.sent.1")).contains("Stream ORDERS captures", "take it: PAID.");
        assertThat(explain(0, "orders.lost.1")).contains("No consumer takes it");
        assertThat(explain(0, "raw.a")).contains("stores it as cooked.a", "take it: COOK.");
        assertThat(explain(0, "raw.a --json")).contains("\"consumers\":[\"COOK\"]");
    }

    @ParameterizedTest
    @CsvSource({
        "Orders.new.1, stream ORDERS",
        "ordres.new.1, stream ORDERS",
        "orders.new, stream ORDERS",
        "eu.orders.new.1, stream ORDERS",
        "filer.299.x.y.z, stream A299",
        "weather.today, None comes near",
        "orderz, there is ORDERS"
    })
    void aSubjectThatNoStreamCapturesIsToldTheNearest(String subject, String expected) {
        assertThat(explain(0, subject)).contains("No stream captures " + subject, expected);
    }

    @Test
    void aStreamsNameExplainsEachOfItsConsumers() {
        assertThat(explain(0, "ORDERS"))
                .contains("NEW: max_ack_pending", "PAID: filter_matches_nothing")
                .doesNotContain("No stream captures");
    }

    @Test
    void mistakesAreNamed() {
        assertThat(explain(1, "")).contains("needs a stream and a consumer");
        assertThat(explain(1, "a..b")).contains("not a subject");
        assertThat(explain(1, "ORDERS a.b")).contains("no spaces, dots or wildcards");
        assertThat(explain(1, "ORDERS OLD")).contains("consumer not found");
    }
}
