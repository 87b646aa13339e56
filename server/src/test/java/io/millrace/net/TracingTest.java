package io.millrace.net;

import static io.millrace.testing.BackupClient.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.BackupClient;
import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

@Timeout(60)
class TracingTest {
    private static final String TRACED = "Nats-Trace-Dest: reports";
    private static final String ONLY = "Nats-Trace-Only: true";

    private TestServer server;
    private WireClient wire;
    private BackupClient client;
    private int reports;

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        server = TestServer.start(folder, 2, new ManualClock(), "");
        wire = server.wire();
        client = new BackupClient(wire);
        reports = wire.sub("reports");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private JsonNode nextEvents() {
        return json(wire.next(reports)).required("events");
    }

    @Test
    void aTracedMessageIsDeliveredUnchangedAndReportsOneMemberOfAGroup() {
        int plain = wire.sub("a.*");
        wire.sub("a.b", "group");
        wire.sub("a.b", "group");

        wire.pub("a.b", "x", TRACED);

        assertThat(wire.next(plain).header("Nats-Trace-Dest")).isEqualTo("reports");
        JsonNode events = nextEvents();
        assertThat(events.findValuesAsString("type")).containsExactly("in", "eg", "eg");
        assertThat(events.findValuesAsString("sub")).containsExactly("a.*", "a.b");
        assertThat(events.findValuesAsString("queue")).containsExactly("group");
    }

    @Test
    void aMessageThatIsOnlyTracedIsNeitherDeliveredNorStoredNorObeyed() {
        client.api("STREAM.CREATE.S", "{\"name\":\"S\"}");
        int plain = wire.sub("S");

        wire.pub("S", "x", TRACED, ONLY);
        assertThat(nextEvents().findValuesAsString("type")).containsExactly("in", "eg", "js");
        assertThat(wire.drain(plain)).isEmpty();
        assertThat(wire.request("$JS.API.STREAM.DELETE.S", "", TRACED, ONLY).status())
                .isEqualTo(503);
        assertThat(json(wire.request("S", "x")).required("seq").asInt()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"S0", "S1"})
    void aStreamOnEitherShardStoresATracedMessageWithItsTraceDisabledAndReportsADuplicate(String name) {
        client.api("STREAM.CREATE.S0", "{\"name\":\"S0\"}");
        client.api("STREAM.CREATE.S1", "{\"name\":\"S1\"}");

        wire.pub(name, "x", TRACED, "Nats-Msg-Id: 1").pub(name, "y").pub(name, "x", TRACED, "Nats-Msg-Id: 1");

        assertThat(nextEvents().at("/1/subject").asString()).isEqualTo(name);
        assertThat(nextEvents().at("/1/error").asString()).isEqualTo("msgid is duplicate");
        assertThat(client.sequences(name)).containsExactly(1L, 2L);
        assertThat(client.api("STREAM.MSG.GET." + name, "{\"seq\":1}")
                        .at("/message/hdrs")
                        .binaryValue())
                .asString(UTF_8)
                .isEqualTo("NATS/1.0\r\nNats-Trace-Dest: trace disabled\r\nNats-Msg-Id: 1\r\n\r\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "trace disabled", "two words"})
    void aDestinationThatIsNoSubjectGetsNoReport(String destination) {
        int everything = wire.sub(">");

        wire.pub("a", "x", "Nats-Trace-Dest: " + destination);

        assertThat(wire.drain(everything)).extracting(WireMessage::subject).containsExactly("a");
    }

    @Test
    void aReportIsCompressedOnRequest() throws IOException {
        wire.pub("a", "x", TRACED, "Accept-Encoding: gzip");

        WireMessage report = wire.next(reports);
        assertThat(report.header("Content-Encoding")).isEqualTo("gzip");
        assertThat(new GZIPInputStream(new ByteArrayInputStream(report.payload())).readAllBytes())
                .asString(UTF_8)
                .contains("\"subj\":\"a\"");
    }
}
