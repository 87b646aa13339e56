package io.millrace.scenario;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import io.millrace.testing.WithOfficialClient;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.RetentionPolicy;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Workers are pulling and acknowledging when their consumer, or the whole server, goes away. That is no error. */
class InterruptedWorkersTest extends WithOfficialClient {
    private static final String NEXT = "$JS.API.CONSUMER.MSG.NEXT.ORDERS.packer";
    private static final int ORDERS = 100;

    @BeforeEach
    void queueTheOrders() throws Exception {
        admin.addStream(orders().retentionPolicy(RetentionPolicy.WorkQueue).build());
        admin.createConsumer(
                "ORDERS", ConsumerConfiguration.builder().durable("packer").build());
        for (int order = 1; order < ORDERS; order++) {
            nats.publish("orders.new", bytes("order " + order));
        }
        publish("orders.new", "the last order");
    }

    @Test
    void whenTheConsumerIsDeletedWaitingPullsAreToldAndLateAcksDoNoHarm() throws Exception {
        WireClient busy = server.wire();
        WireClient idle = server.wire();
        int busyInbox = askForMoreThanThereIs(busy, "busy");
        List<WireMessage> inHand = take(busy, busyInbox);
        int idleInbox = askForMoreThanThereIs(idle, "idle");
        acknowledge(busy, inHand.subList(0, 40));

        admin.deleteConsumer("ORDERS", "packer");

        assertThat(busy.next(busyInbox).statusLine()).isEqualTo("409 Consumer Deleted");
        assertThat(idle.next(idleInbox).statusLine()).isEqualTo("409 Consumer Deleted");

        inHand.subList(40, ORDERS).forEach(late -> busy.pub(late.reply(), "+ACK"));
        assertThat(busy.flush().errors()).isEmpty();
        assertThat(storedOrders()).isEqualTo(60);
        assertThat(server.log().complaints()).isEmpty();
    }

    @Test
    void whenTheServerStopsWaitingPullsAreToldAndUnfinishedWorkComesBack() throws Exception {
        try (WireClient worker = WireClient.connect(server.port())) {
            int inbox = askForMoreThanThereIs(worker, "worker");
            acknowledge(worker, take(worker, inbox).subList(0, 40));

            server.stop();

            assertThat(worker.next(inbox).statusLine()).isEqualTo("409 Server Shutdown");
        }
        restart();
        clock.advance(ofSeconds(31));

        assertThat(server.wire().request(NEXT, "1").text()).isEqualTo("order 41");
        assertThat(storedOrders()).isEqualTo(60);
        assertThat(server.log().complaints()).isEmpty();
    }

    /** Returns the inbox once the server has the pull, which the round trip behind it proves. */
    private static int askForMoreThanThereIs(WireClient worker, String inbox) {
        int sid = worker.sub(inbox);
        worker.pubWithReply(NEXT, inbox, "{\"batch\":" + 2 * ORDERS + "}");
        worker.request("$JS.API.CONSUMER.INFO.ORDERS.packer", "");
        return sid;
    }

    private static List<WireMessage> take(WireClient worker, int inbox) {
        return Stream.generate(() -> worker.next(inbox)).limit(ORDERS).toList();
    }

    private static void acknowledge(WireClient worker, List<WireMessage> done) {
        done.forEach(message -> worker.request(message.reply(), "+ACK"));
    }
}
