package io.millrace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.nats.client.Connection;
import io.nats.client.Nats;
import io.nats.client.api.PublishAck;
import io.nats.client.api.StreamConfiguration;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class EmbeddingManualTest {
    @Test
    void theExampleRuns() throws Exception {
        try (Millrace server = Millrace.builder().config("max_payload: 2MB").start();
                Connection client = Nats.connect(server.clientUrl())) {
            client.jetStreamManagement()
                    .addStream(StreamConfiguration.builder().name("ORDERS").build());
            PublishAck ack = client.jetStream().publish("ORDERS", "tea".getBytes(UTF_8));
            assertThat(ack.getSeqno()).isEqualTo(1);
        }
    }

    @Test
    void theManualShowsThatExample() throws Exception {
        String shown = Files.readString(Path.of("docs/embedding.md")).split("```(java)?\n", -1)[2];

        assertThat(shown).contains("Millrace.builder()");
        assertThat(Files.readString(Path.of("server/src/test/java/io/millrace/EmbeddingManualTest.java")))
                .containsIgnoringWhitespaces(shown);
    }
}
