package io.millrace.junit;

import static io.millrace.junit.Orders.PATIENCE;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.nats.client.Connection;
import io.nats.client.ConsumerContext;
import io.nats.client.JetStreamManagement;
import io.nats.client.Message;
import io.nats.client.Subscription;
import io.nats.client.api.StreamConfiguration;
import io.nats.client.impl.Headers;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@MillraceTest
class AdvanceTest {
    private Connection nats;
    private JetStreamManagement management;

    @BeforeEach
    void connect(MillraceServer server) throws Exception {
        nats = Orders.connect(server.clientUrl());
        management = nats.jetStreamManagement(Orders.PATIENT);
    }

    @AfterEach
    void disconnect() throws InterruptedException {
        nats.close();
    }

    @Test
    void aMessageGoesAtItsTtlAndNotBefore(MillraceServer server) throws Exception {
        Orders.create(nats, Orders.stream().allowMessageTtl());
        nats.jetStream().publish("orders.new", new Headers().put("Nats-TTL", "1h"), new byte[1]);

        server.advance(ofMinutes(59));
        assertThat(Orders.count(nats, "ORDERS")).isOne();
        server.advance(ofMinutes(1));
        assertThat(Orders.count(nats, "ORDERS")).isZero();
    }

    @Test
    void moreMessagesThanOneTurnRemovesAreAllGoneAtTheirMaxAge(MillraceServer server) throws Exception {
        Orders.create(nats, Orders.stream().maxAge(ofDays(30)));
        for (int i = 0; i < 45_000; i++) {
            nats.publish("orders.new", null);
            if (i % 4000 == 0) {
                nats.flush(PATIENCE);
            }
        }
        assertThat(Orders.place(nats)).isEqualTo(45_001);

        server.advance(ofDays(30));

        assertThat(Orders.count(nats, "ORDERS")).isZero();
    }

    @Test
    void eachBackoffPassesInTurnAndTheLastMakesADeadLetter(MillraceServer server) throws Exception {
        Orders.create(nats, Orders.stream());
        Orders.create(nats, StreamConfiguration.builder().name("dead"));
        Orders.place(nats);
        ConsumerContext worker = nats.getStreamContext("ORDERS")
                .createOrUpdateConsumer(Orders.worker()
                        .backoff(ofMinutes(5), ofHours(1))
                        .maxDeliver(2)
                        .metadata(Map.of("millrace.dead_letter", "dead"))
                        .build());
        worker.next(PATIENCE);

        server.advance(ofMinutes(5));
        assertThat(worker.next(PATIENCE).metaData().deliveredCount()).isEqualTo(2);
        server.advance(ofMinutes(59));
        assertThat(Orders.count(nats, "dead")).isZero();
        server.advance(ofMinutes(1));
        assertThat(Orders.count(nats, "dead")).isOne();
    }

    @Test
    void aRepeatingScheduleFiresOnceForEachAdvance(MillraceServer server) throws Exception {
        Orders.create(nats, Orders.stream().allowMessageSchedules());
        Headers hourly = new Headers().put("Nats-Schedule", "@every 1h").put("Nats-Schedule-Target", "orders.new");
        nats.jetStream().publish("orders.standing", hourly, new byte[1]);

        // Firings are rounded to whole seconds.
        server.advance(ofHours(1).plusSeconds(1));
        assertThat(Orders.count(nats, "ORDERS")).isEqualTo(2);
        server.advance(ofHours(5));
        assertThat(Orders.count(nats, "ORDERS")).isEqualTo(3);
    }

    @Test
    void anIdleConsumerGoesAtItsThreshold(MillraceServer server) throws Exception {
        Orders.create(nats, Orders.stream());
        management.createConsumer(
                "ORDERS", Orders.worker().inactiveThreshold(ofHours(1)).build());

        server.advance(ofMinutes(59));
        assertThat(management.getConsumerNames("ORDERS")).containsExactly("worker");
        server.advance(ofMinutes(1));
        assertThat(management.getConsumerNames("ORDERS")).isEmpty();
    }

    @Test
    void anIdMayBeUsedAgainAfterTheDuplicateWindow(MillraceServer server) throws Exception {
        Orders.create(nats, Orders.stream().duplicateWindow(ofHours(1)));
        Headers id = new Headers().put("Nats-Msg-Id", "1");
        nats.jetStream().publish("orders.new", id, null);

        server.advance(ofHours(1));

        assertThat(nats.jetStream().publish("orders.new", id, null).isDuplicate())
                .isFalse();
    }

    @Test
    void aWaitingPullOutlastsTheJumpAndGetsTheRedelivery(MillraceServer server) throws Exception {
        Orders.create(nats, Orders.stream());
        Orders.place(nats);
        management.createConsumer("ORDERS", Orders.worker().ackWait(ofHours(1)).build());
        Subscription inbox = pull("{\"batch\":2,\"expires\":60000000000}");
        inbox.nextMessage(PATIENCE);

        server.advance(ofHours(1));

        assertThat(inbox.nextMessage(PATIENCE).metaData().deliveredCount()).isEqualTo(2);
    }

    @Test
    void aPullStillExpiresByItself(MillraceServer server) throws Exception {
        Orders.create(nats, Orders.stream());
        management.createConsumer("ORDERS", Orders.worker().build());
        server.advance(ofHours(1));

        Message answer = pull("{\"batch\":1,\"expires\":10000000}").nextMessage(PATIENCE);

        assertThat(answer.getStatus().getCode()).isEqualTo(408);
    }

    @Test
    @MillraceTest(config = "ping_max: 1")
    void daysOfJumpsDisconnectNobody(MillraceServer server) throws Exception {
        for (int day = 0; day < 5; day++) {
            server.advance(ofDays(1));
        }

        nats.flush(PATIENCE);
        assertThat(nats.getStatistics().getReconnects()).isZero();
    }

    @Test
    void theStoreAndTheJumpOutlastARestartAndTheClientReconnects(MillraceServer server) throws Exception {
        Orders.create(nats, Orders.stream());
        Orders.place(nats);
        Instant tomorrow = Instant.now().plus(ofDays(1));
        server.advance(ofDays(1));

        server.restart();

        Await.until("a reconnect", () -> nats.getStatistics().getReconnects() == 1);
        assertThat(Orders.place(nats)).isEqualTo(2);
        assertThat(management.getMessage("ORDERS", 2).getTime().toInstant()).isBetween(tomorrow, server.now());
    }

    @Test
    void theClockGoesNeitherBackNorToOverflow(MillraceServer server) {
        assertThatIllegalArgumentException().isThrownBy(() -> server.advance(ofHours(-1)));
        assertThatIllegalArgumentException().isThrownBy(() -> server.advance(ofDays(400_000)));
    }

    private Subscription pull(String request) {
        Subscription inbox = nats.subscribe("inbox");
        nats.publish("$JS.API.CONSUMER.MSG.NEXT.ORDERS.worker", "inbox", request.getBytes(StandardCharsets.UTF_8));
        return inbox;
    }
}
