package io.millrace.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.nats.client.Connection;
import io.nats.client.ConsumerContext;
import io.nats.client.Nats;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.StreamConfiguration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The examples of docs/testing.md. */
class ManualTest {
    @Test
    @MillraceTest
    void anOrderComesAgainUnlessItIsAcknowledged(MillraceServer server) throws Exception {
        try (Connection nats = Nats.connect(server.clientUrl())) {
            nats.jetStreamManagement()
                    .addStream(StreamConfiguration.builder().name("orders").build());
            nats.jetStream().publish("orders", new byte[0]);
            ConsumerContext worker = nats.getStreamContext("orders")
                    .createOrUpdateConsumer(ConsumerConfiguration.builder()
                            .ackWait(Duration.ofMinutes(10))
                            .build());
            assertEquals(1, worker.next().metaData().deliveredCount());

            server.advance(Duration.ofMinutes(10));

            assertEquals(2, worker.next().metaData().deliveredCount());
        }
    }

    @Test
    @MillraceTest(nodes = 3)
    void ordersAreTakenWhileTheLeaderIsCutOff(MillraceCluster cluster) throws Exception {
        try (Connection nats = Nats.connect(cluster.clientUrl())) {
            nats.jetStreamManagement()
                    .addStream(StreamConfiguration.builder()
                            .name("orders")
                            .replicas(3)
                            .build());
        }
        MillraceServer first = cluster.awaitLeaderOf("orders");

        cluster.partition(first);

        MillraceServer second = cluster.awaitLeaderOf("orders");
        assertNotEquals(first, second);
        try (Connection nats = Nats.connect(second.clientUrl())) {
            assertEquals(1, nats.jetStream().publish("orders", new byte[0]).getSeqno());
        }
        cluster.heal();
    }

    @Test
    void theManualShowsOnlyTheseTests() throws IOException {
        String source = Files.readString(Path.of("junit/src/test/java/io/millrace/junit/ManualTest.java"));
        List<String> examples = Pattern.compile("```java\\R(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of("docs/testing.md")))
                .results()
                .map(example -> example.group(1))
                .toList();

        assertThat(examples)
                .isNotEmpty()
                .allSatisfy(example -> assertThat(source).containsIgnoringWhitespaces(example));
    }
}
