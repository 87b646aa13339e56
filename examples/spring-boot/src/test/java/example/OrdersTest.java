package example;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.junit.MillraceServer;
import io.millrace.junit.MillraceTest;
import io.nats.client.Connection;
import io.nats.client.ConsumerContext;
import io.nats.client.Nats;
import io.nats.client.api.ConsumerConfiguration;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Each test has a fresh server, and no Spring context. */
@MillraceTest
class OrdersTest {
    private static final Orders.Order TEA = new Orders.Order("tea");

    @Test
    void receiptsGoOnCountingAfterARestart(MillraceServer server) throws Exception {
        try (Connection nats = Nats.connect(server.clientUrl())) {
            assertThat(new Orders(nats).place(TEA).get().number()).isEqualTo(1);
        }

        server.restart();

        try (Connection nats = Nats.connect(server.clientUrl())) {
            assertThat(new Orders(nats).place(TEA).get().number()).isEqualTo(2);
        }
    }

    @Test
    void anOrderThatIsNotPackedWithinAnHourComesAgain(MillraceServer server) throws Exception {
        try (Connection nats = Nats.connect(server.clientUrl())) {
            new Orders(nats).place(TEA).get();
            ConsumerContext packer = nats.getStreamContext("ORDERS")
                    .createOrUpdateConsumer(ConsumerConfiguration.builder()
                            .ackWait(Duration.ofHours(1))
                            .build());
            packer.next();

            server.advance(Duration.ofHours(1));

            assertThat(packer.next().metaData().deliveredCount()).isEqualTo(2);
        }
    }
}
