package io.millrace.scenario;

import static io.millrace.testing.TestServer.PATIENCE;
import static io.millrace.testing.TestServer.PATIENT;
import static io.millrace.testing.WithOfficialClient.bytes;
import static io.millrace.testing.WithOfficialClient.orders;
import static io.millrace.testing.WithOfficialClient.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cli.Main;
import io.millrace.testing.ChildJvm;
import io.millrace.testing.TestServer;
import io.nats.client.Connection;
import io.nats.client.JetStreamManagement;
import io.nats.client.JetStreamSubscription;
import io.nats.client.Message;
import io.nats.client.PublishOptions;
import io.nats.client.PushSubscribeOptions;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.PublishAck;
import io.nats.client.api.StreamInfo;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The server is killed with no warning. All that it had confirmed is there when it starts again. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SuddenDeathTest {
    private static final int BURST = 2000;

    @TempDir
    Path store;

    /** What each confirmed sequence holds. */
    private final NavigableMap<Long, String> confirmed = new ConcurrentSkipListMap<>();

    @Test
    void everyConfirmedMessageAckConfigChangeAndIdOutlivesAKill() throws Exception {
        try (ChildJvm doomed = new ChildJvm(Map.of(), Main.class, "-js", "-p", "-1", "-sd", store.toString());
                Connection nats = TestServer.connectTo(doomed.awaitClientPort(), "shop")) {
            JetStreamManagement admin = nats.jetStreamManagement(PATIENT);
            admin.addStream(orders().build());
            admin.createConsumer(
                    "ORDERS", ConsumerConfiguration.builder().durable("packer").build());
            order(admin, "first").join();
            admin.jetStream()
                    .getConsumerContext("ORDERS", "packer")
                    .next(PATIENCE)
                    .ackSync(PATIENCE);
            admin.updateStream(
                    orders().description("changed at the last moment").build());

            // The kill comes in the middle of a burst, so that some orders are confirmed and others are on their way.
            List<CompletableFuture<Void>> burst = IntStream.range(0, BURST)
                    .mapToObj(number -> order(admin, "order " + number))
                    .toList();
            burst.get(BURST / 4).join();
            doomed.kill();
        }

        try (TestServer reborn = TestServer.start(store, 1)) {
            JetStreamManagement admin = reborn.connect().jetStreamManagement(PATIENT);
            StreamInfo stream = admin.getStreamInfo("ORDERS");
            assertThat(stream.getConfiguration().getDescription()).isEqualTo("changed at the last moment");
            assertThat(admin.getConsumerInfo("ORDERS", "packer").getAckFloor().getStreamSequence())
                    .isOne();
            assertThat(contentsOf(admin, stream)).containsAllEntriesOf(confirmed);

            // A shop that never saw its confirmation sends the order again, and it is not stored twice.
            PublishAck retry = send(admin, confirmed.lastEntry().getValue()).join();
            assertThat(retry.isDuplicate()).isTrue();
            assertThat(retry.getSeqno()).isEqualTo(confirmed.lastKey());

            assertThat(send(admin, "a new order").join().getSeqno())
                    .isGreaterThan(confirmed.lastKey())
                    .isEqualTo(stream.getStreamState().getMsgCount() + 1);
        }
    }

    private CompletableFuture<Void> order(JetStreamManagement admin, String order) {
        return send(admin, order).thenAccept(ack -> confirmed.put(ack.getSeqno(), order));
    }

    private static CompletableFuture<PublishAck> send(JetStreamManagement admin, String order) {
        return admin.jetStream()
                .publishAsync(
                        "orders.new",
                        bytes(order),
                        PublishOptions.builder().messageId(order).build());
    }

    private static Map<Long, String> contentsOf(JetStreamManagement admin, StreamInfo stream) throws Exception {
        JetStreamSubscription all = admin.jetStream()
                .subscribe(
                        "orders.>", PushSubscribeOptions.builder().ordered(true).build());
        Map<Long, String> contents = new HashMap<>();
        while (contents.size() < stream.getStreamState().getMsgCount()) {
            Message message = all.nextMessage(PATIENCE);
            contents.put(message.metaData().streamSequence(), text(message));
        }
        return contents;
    }
}
