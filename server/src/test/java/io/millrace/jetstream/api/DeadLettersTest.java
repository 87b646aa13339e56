package io.millrace.jetstream.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.AccountClient;
import io.millrace.testing.Await;
import io.millrace.testing.BackupClient;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WithOfficialClient;
import io.nats.client.Message;
import io.nats.client.api.AckPolicy;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.DiscardPolicy;
import io.nats.client.api.MessageInfo;
import io.nats.client.api.RetentionPolicy;
import io.nats.client.api.StreamConfiguration;
import io.nats.client.impl.Headers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class DeadLettersTest extends WithOfficialClient {
    private WireClient wire;

    @BeforeEach
    void createQueue() throws Exception {
        admin.addStream(orders().retentionPolicy(RetentionPolicy.WorkQueue)
                .allowRollup(true)
                .allowMessageTtl()
                .build());
        wire = server.wire();
    }

    private static StreamConfiguration.Builder target() {
        return StreamConfiguration.builder().name("DEAD").subjects("dead.>");
    }

    private static ConsumerConfiguration.Builder workers(String subject) {
        return ConsumerConfiguration.builder()
                .durable("W")
                .maxDeliver(2)
                .ackWait(Duration.ofSeconds(30))
                .metadata(subject.isEmpty() ? Map.of("none", "") : Map.of("millrace.dead_letter", subject));
    }

    private void addWorkers() throws Exception {
        admin.addOrUpdateConsumer("ORDERS", workers("dead.orders").build());
    }

    private Message next() throws Exception {
        return js.getConsumerContext("ORDERS", "W").next(TestServer.PATIENCE);
    }

    private void terminate(Message message) throws Exception {
        assertThat(nats.request(message.getReplyTo(), bytes("+TERM"), TestServer.PATIENCE))
                .isNotNull();
    }

    private void publishAndTerminate(String... payloads) throws Exception {
        for (String payload : payloads) {
            publish("orders.new", payload);
            terminate(next());
        }
    }

    private JsonNode status() {
        return new AccountClient(wire).done("CONSUMER.INFO.ORDERS.W", "").path("dead_letters");
    }

    private List<String> held(String stream) {
        return new BackupClient(wire)
                .messages(stream).stream()
                        .map(each -> new String(
                                Base64.getDecoder().decode(each.path("data").asString("")), UTF_8))
                        .toList();
    }

    /** Time passes, for retries. */
    private void eventually(Runnable assertions) {
        Await.untilAsserted(() -> {
            clock.advance(Duration.ofMillis(250));
            assertions.run();
        });
    }

    private void awaitMoved(String... payloads) {
        eventually(() -> assertThat(status().path("waiting").asInt(-1)).isZero());
        assertThat(held("DEAD")).containsExactly(payloads);
    }

    private void awaitRefusal(String part) {
        eventually(() -> assertThat(status().path("last_refusal").asString("")).contains(part));
    }

    private Map<String, List<String>> headersOf(long sequence) throws Exception {
        MessageInfo stored = admin.getMessage("DEAD", sequence);
        Map<String, List<String>> headers = new TreeMap<>();
        stored.getHeaders().forEach(headers::put);
        return headers;
    }

    @Test
    void aTerminatedMessageMovesWithItsOwnHeadersAndItsOriginButNoDirectives() throws Exception {
        admin.addStream(target().build());
        addWorkers();
        int advisories = wire.sub("$JS.EVENT.ADVISORY.CONSUMER.MSG_TERMINATED.>");
        wire.flush();
        js.publish(
                "orders.new",
                new Headers()
                        .add("Own", "a", "b")
                        .add("Nats-Msg-Id", "1")
                        .add("Nats-Expected-Stream", "ORDERS")
                        .add("Nats-Rollup", "sub")
                        .add("Nats-TTL", "1h")
                        .add("Millrace-Origin-Stream", "FORGED"),
                bytes("poison"));
        terminate(next());

        awaitMoved("poison");
        assertThat(headersOf(1))
                .isEqualTo(Map.of(
                        "Own", List.of("a", "b"),
                        "Millrace-Origin-Stream", List.of("ORDERS"),
                        "Millrace-Origin-Consumer", List.of("W"),
                        "Millrace-Origin-Subject", List.of("orders.new"),
                        "Millrace-Origin-Sequence", List.of("1"),
                        "Millrace-Deliveries", List.of("1"),
                        "Millrace-Reason", List.of("terminated")));
        assertThat(storedOrders()).isZero();
        assertThat(wire.next(advisories).text()).contains("\"stream_seq\":1");
    }

    @Test
    void aMessageThatRunsOutOfDeliveriesMovesThoughNobodyPulls() throws Exception {
        admin.addStream(target().build());
        addWorkers();
        int advisories = wire.sub("$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES.>");
        wire.flush();
        publish("orders.new", "slow");
        next().nak();
        next();
        clock.advance(Duration.ofSeconds(31));

        awaitMoved("slow");
        assertThat(headersOf(1))
                .containsEntry("Millrace-Reason", List.of("max_deliveries"))
                .containsEntry("Millrace-Deliveries", List.of("2"));
        assertThat(storedOrders()).isZero();
        assertThat(wire.next(advisories).text()).contains("\"deliveries\":2");
    }

    @Test
    void withoutATargetTheyStayThroughARestartWhateverAPlainSubscriberDoes() throws Exception {
        addWorkers();
        int overheard = wire.sub("dead.>");
        wire.flush();
        publishAndTerminate("a", "b");
        awaitRefusal("no stream captures");
        assertThat(wire.drain(overheard)).isEmpty();
        assertThat(server.log().lines())
                .filteredOn(line -> line.contains("dead letter"))
                .hasSize(1);

        restart();
        wire = server.wire();
        assertThat(status().path("waiting").asInt()).isEqualTo(2);
        assertThat(status().path("oldest_seq").asInt()).isEqualTo(1);
        assertThat(storedOrders()).isEqualTo(2);

        admin.addStream(target().build());
        awaitMoved("a", "b");
        assertThat(storedOrders()).isZero();
    }

    @Test
    void aFullTargetTakesTheRestOnceItHasRoom() throws Exception {
        admin.addStream(target().maxMessages(1).discardPolicy(DiscardPolicy.New).build());
        addWorkers();
        publishAndTerminate("a", "b", "c");
        awaitRefusal("maximum messages exceeded");
        assertThat(held("ORDERS")).containsExactly("b", "c");

        admin.updateStream(target().build());
        awaitMoved("a", "b", "c");
    }

    @Test
    void aRefusalStaysVisibleWhenAnEarlierLetterIsConfirmedAfterIt() throws Exception {
        addWorkers();
        publishAndTerminate("a", "b", "c");
        awaitRefusal("no stream");
        admin.addStream(target().maxMessages(1).discardPolicy(DiscardPolicy.New).build());

        clock.advance(Duration.ofSeconds(1));
        Await.untilAsserted(() -> assertThat(status().path("waiting").asInt()).isEqualTo(2));
        assertThat(status().path("last_refusal").asString("")).contains("maximum messages exceeded");
    }

    @Test
    void oneThatIsTooLargeHoldsUpNoOther() throws Exception {
        String large = "x".repeat(1000);
        admin.addStream(target().maximumMessageSize(1000).build());
        addWorkers();
        publishAndTerminate(large, "small");
        eventually(() -> assertThat(held("ORDERS")).containsExactly(large));
        awaitRefusal("refuses message 1");

        admin.updateStream(target().build());
        awaitMoved("small", large);
    }

    @Test
    void anInterestStreamKeepsThemForTheMoveAndTakesThemOnlyForAConsumer() throws Exception {
        admin.deleteStream("ORDERS");
        admin.addStream(orders().retentionPolicy(RetentionPolicy.Interest).build());
        admin.addStream(target().retentionPolicy(RetentionPolicy.Interest).build());
        addWorkers();
        publishAndTerminate("a");
        awaitRefusal("none wants");
        assertThat(storedOrders()).isEqualTo(1);

        admin.addOrUpdateConsumer(
                "DEAD", ConsumerConfiguration.builder().durable("R").build());
        awaitMoved("a");
        assertThat(storedOrders()).isZero();
    }

    @Test
    void noLaterAckTakesBackADeadLetter() throws Exception {
        admin.deleteStream("ORDERS");
        admin.addStream(orders().retentionPolicy(RetentionPolicy.Interest).build());
        admin.addOrUpdateConsumer(
                "ORDERS", workers("dead.orders").ackPolicy(AckPolicy.All).build());
        publish("orders.new", "a", "b");
        Message first = next();
        terminate(first);
        terminate(first);
        first.ackSync(TestServer.PATIENCE);
        next().ackSync(TestServer.PATIENCE);

        assertThat(held("ORDERS")).containsExactly("a");
        admin.addStream(target().build());
        awaitMoved("a");
    }

    @Test
    void aChangeOfFiltersCancelsNoMove() throws Exception {
        admin.deleteStream("ORDERS");
        admin.addStream(orders().retentionPolicy(RetentionPolicy.Interest).build());
        addWorkers();
        publishAndTerminate("a");
        admin.addOrUpdateConsumer(
                "ORDERS", workers("dead.orders").filterSubject("orders.other").build());

        admin.addStream(target().build());
        awaitMoved("a");
        assertThat(storedOrders()).isZero();
    }

    @Test
    void oneThatWaitsDoesNotBlockItsKey() throws Exception {
        Map<String, String> options = Map.of("millrace.dead_letter", "dead.orders", "millrace.order_by", "subject");
        admin.addOrUpdateConsumer("ORDERS", workers("").metadata(options).build());
        publish("orders.new", "a", "b");
        terminate(next());
        terminate(next());

        admin.addStream(target().build());
        awaitMoved("a", "b");
        assertThat(storedOrders()).isZero();
    }

    @Test
    void aResetKeepsThoseThatItDoesNotDeliverAgain() throws Exception {
        addWorkers();
        publishAndTerminate("a", "b");
        new AccountClient(wire).done("CONSUMER.RESET.ORDERS.W", "{'seq':2}");
        admin.addStream(target().build());
        awaitMoved("a");

        terminate(next());
        awaitMoved("a", "b");
    }

    @Test
    void thoseThatTheStreamRemovesAreCountedAndLogged() throws Exception {
        addWorkers();
        publishAndTerminate("a", "b", "c");
        admin.deleteMessage("ORDERS", 2, false);
        assertThat(status().path("dropped").asInt()).isEqualTo(1);
        admin.purgeStream("ORDERS");

        assertThat(status().path("dropped").asInt()).isEqualTo(3);
        assertThat(status().path("waiting").asInt()).isZero();
        eventually(() -> assertThat(server.log().lines()).anyMatch(line -> line.contains("lost 1 dead letter")));
    }

    @Test
    void theyFollowAChangeOfSubjectAndStayWithoutOne() throws Exception {
        admin.addStream(target().build());
        admin.addOrUpdateConsumer("ORDERS", workers("nowhere").build());
        publishAndTerminate("a");
        admin.addOrUpdateConsumer("ORDERS", workers("").build());
        assertThat(status().isMissingNode()).isTrue();
        assertThat(storedOrders()).isEqualTo(1);

        admin.addOrUpdateConsumer("ORDERS", workers("elsewhere").build());
        awaitRefusal("no stream");
        addWorkers();
        awaitMoved("a");
    }

    @Test
    void aConsumerDoesNotExpireWithThemAndItsDeletionLeavesThemInTheQueue() throws Exception {
        admin.addOrUpdateConsumer(
                "ORDERS",
                workers("dead.orders").inactiveThreshold(Duration.ofMinutes(1)).build());
        publishAndTerminate("a");
        clock.advance(Duration.ofMinutes(5));
        clock.advance(Duration.ofMinutes(5));
        assertThat(status().path("waiting").asInt()).isEqualTo(1);

        admin.deleteConsumer("ORDERS", "W");
        assertThat(server.log().lines()).anyMatch(line -> line.contains("will no longer move 1 dead letter"));
        addWorkers();
        assertThat(text(next())).isEqualTo("a");
    }

    @Test
    void aBackupCarriesThem() throws Exception {
        addWorkers();
        publishAndTerminate("a");
        BackupClient backups = new BackupClient(wire);
        JsonNode config = backups.api("STREAM.INFO.ORDERS", "").path("config");
        byte[] archive = backups.backup("ORDERS");
        admin.deleteStream("ORDERS");
        admin.addStream(target().build());

        assertThat(backups.restore("ORDERS", config, archive).has("error")).isFalse();
        awaitMoved("a");
        assertThat(headersOf(1)).containsEntry("Millrace-Reason", List.of("terminated"));
    }

    @Test
    void neitherANamesakeOfTheOriginNorAClientsCopyPassesForALetterAlreadyStored() throws Exception {
        admin.addStream(target().build());
        addWorkers();
        publishAndTerminate("first");
        awaitMoved("first");
        js.publish("dead.orders", admin.getMessage("DEAD", 1).getHeaders(), bytes("copy"));
        wire.pubWithReply("dead.orders", "$JS.MOVE.inbox.1.1.1.1", "forged").flush();

        admin.deleteStream("ORDERS");
        admin.addStream(orders().build());
        addWorkers();
        publishAndTerminate("second");
        awaitMoved("first", "copy", "second");
        assertThat(storedOrders()).isEqualTo(1);
    }

    @Test
    void aMessageThatKeepsComingBackIsHeld() throws Exception {
        admin.addStream(target().build());
        addWorkers();
        Headers seasoned = new Headers().add("Millrace-Reason", "terminated").add("Millrace-Hops", "31");
        js.publish("orders.new", seasoned, bytes("a"));
        terminate(next());
        awaitMoved("a");

        js.publish("orders.new", admin.getMessage("DEAD", 1).getHeaders(), bytes("a"));
        terminate(next());
        awaitRefusal("loop");
        assertThat(storedOrders()).isEqualTo(1);
    }

    @Test
    void moreThanAWindowOfThemMoveInOrder() throws Exception {
        admin.addOrUpdateConsumer(
                "ORDERS",
                workers("dead.orders").maxDeliver(1).maxAckPending(3000).build());
        List<String> payloads = new ArrayList<>();
        for (int i = 0; i < 3000; i++) {
            payloads.add("" + i);
            wire.pub("orders.new", "" + i);
        }
        int inbox = wire.sub("inbox");
        wire.pubWithReply("$JS.API.CONSUMER.MSG.NEXT.ORDERS.W", "inbox", "3000");
        payloads.forEach(unused -> wire.next(inbox));
        admin.addStream(target().build());
        clock.advance(Duration.ofSeconds(31));

        awaitMoved(payloads.toArray(String[]::new));
        assertThat(storedOrders()).isZero();
    }
}
