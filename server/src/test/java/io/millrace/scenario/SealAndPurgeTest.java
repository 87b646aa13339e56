package io.millrace.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import io.millrace.testing.WithOfficialClient;
import io.nats.client.api.StreamConfiguration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An auditor relies on a sealed stream never changing, and a reader on a purge being all or nothing. */
class SealAndPurgeTest extends WithOfficialClient {
    @Test
    void aSealedStreamRefusesEveryChangeAndStaysSealedForGood() throws Exception {
        admin.addStream(orders().build());
        publish("orders.2029", "the last order of the year");
        StreamConfiguration sealed = admin.updateStream(orders().seal().build()).getConfiguration();
        restart();

        assertRefused(10109, () -> publish("orders.2029", "a backdated order"));
        assertRefused(10109, () -> admin.purgeStream("ORDERS"));
        assertRefused(10109, () -> admin.deleteMessage("ORDERS", 1));

        String unsealed = sealed.toJson().replace("\"sealed\":true", "\"sealed\":false");
        assertThatThrownBy(() -> admin.updateStream(StreamConfiguration.instance(unsealed)))
                .hasMessageContaining("can not unseal a sealed stream");

        assertThat(storedOrders()).isOne();
        assertThat(admin.getMessage("ORDERS", 1).getData()).isEqualTo(bytes("the last order of the year"));
    }

    @Test
    void aReaderSeesAStreamBeforeAPurgeOrAfterItButNeverHalfPurged() throws Exception {
        admin.addStream(orders().allowDirect(true).build());
        for (int order = 1; order < 2000; order++) {
            nats.publish("orders." + order, bytes("old"));
        }
        publish("orders.2000", "the one to keep");
        WireClient reader = server.wire();
        List<Integer> firstSeen = new ArrayList<>(List.of(firstSequence(reader)));

        // The reader keeps asking for the oldest message while someone else purges all but the newest.
        server.wire().pub("$JS.API.STREAM.PURGE.ORDERS", "{\"filter\":\"orders.*\",\"keep\":1}");
        while (!firstSeen.contains(2000)) {
            firstSeen.add(firstSequence(reader));
        }

        assertThat(firstSeen).containsOnly(1, 2000);
    }

    private static int firstSequence(WireClient reader) {
        WireMessage oldest = reader.request("$JS.API.DIRECT.GET.ORDERS", "{\"seq\":1,\"next_by_subj\":\"orders.*\"}");
        return Integer.parseInt(oldest.header("Nats-Sequence"));
    }
}
