package io.millrace.scenario;

import static io.millrace.testing.TestServer.PATIENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.millrace.testing.TestServer;
import io.millrace.testing.WithOfficialClient;
import io.nats.client.JetStreamManagement;
import io.nats.client.api.StreamConfiguration;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** An operator who misses a stream can find out what became of it. */
class WhereIsMyStreamTest extends WithOfficialClient {
    @Test
    void aNameInAnotherCaseIsAMissingStream() throws Exception {
        admin.addStream(orders().build());

        assertRefused(10059, () -> admin.getStreamInfo("orders"));
        assertRefused(10059, () -> admin.purgeStream("Orders"));
        assertRefused(10059, () -> admin.deleteStream("Orders"));
    }

    @Test
    void namesThatDifferOnlyInCaseStayApartOnAnyFileSystem() throws Exception {
        for (String name : List.of("ORDERS", "orders")) {
            admin.addStream(StreamConfiguration.builder().name(name).build());
            publish(name, "sent to " + name);
        }
        restart();

        assertThat(admin.getMessage("ORDERS", 1).getData()).isEqualTo(bytes("sent to ORDERS"));
        assertThat(admin.getMessage("orders", 1).getData()).isEqualTo(bytes("sent to orders"));
        try (Stream<Path> paths = Files.walk(store())) {
            assertThat(paths.map(path -> path.toString().toLowerCase(Locale.ROOT)))
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void theLogSaysWhoCreatedUpdatedPurgedAndDeletedIt() throws Exception {
        JetStreamManagement deployment = server.connect("deployment").jetStreamManagement(PATIENT);
        JetStreamManagement cleanup = server.connect("nightly-cleanup").jetStreamManagement(PATIENT);

        deployment.addStream(orders().build());
        deployment.updateStream(orders().maxMessages(10).build());
        publish("orders.new", "one", "two");
        cleanup.purgeStream("ORDERS");
        cleanup.deleteStream("ORDERS");

        assertThat(server.log().lines())
                .filteredOn(line -> line.contains("'ORDERS'"))
                .satisfiesExactly(
                        line -> assertThat(line).contains("created by", "deployment", "127.0.0.1"),
                        line -> assertThat(line).contains("updated by", "deployment"),
                        line -> assertThat(line).contains("purged of 2 message(s) by", "nightly-cleanup"),
                        line -> assertThat(line).contains("deleted by", "nightly-cleanup"));
    }

    @Test
    void aStoreThatCannotBeWrittenStopsTheStartAndIsNamed() throws Exception {
        Path unwritable =
                Files.createFile(folder.resolve("a file, not a folder")).resolve("store");

        assertThatIOException()
                .isThrownBy(() -> TestServer.start(unwritable, shardCount))
                .withMessageContaining(unwritable.toString());
    }
}
