package io.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.BackupClient;
import io.millrace.testing.ReleasedStores;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class ReleasedClusterFormatTest extends WithJetStreamCluster {
    @Test
    void theStoresOfAReleasedClusterOpenWhole() throws IOException {
        ReleasedStores.unpack("format-2.zip", stores);
        start(3);
        BackupClient client = user(1);

        assertThat(messages(settled(client, "ORDERS", 3))).isEqualTo(20);
        assertThat(messages(settled(client, "JOBS", 3))).isEqualTo(16);
        assertThat(messages(settled(client, "SINGLE", 1))).isEqualTo(20);
        assertThat(messages(settled(client, "LATE", 3))).isEqualTo(1);
        assertThat(client.wire()
                        .request("$JS.API.CONSUMER.MSG.NEXT.JOBS.worker", "")
                        .text())
                .isEqualTo("jobs 5");
        assertThat(client.wire()
                        .request("orders", "again", "Nats-Msg-Id: id-19")
                        .text())
                .contains("\"seq\":19,", "duplicate");
        assertThat(publish(client, "orders")).isEqualTo(21);
        assertThat(cluster.log().lines()).noneMatch(line -> line.contains("damage"));
    }
}
