package io.millrace.clients;

import static io.millrace.testing.Await.untilAsserted;
import static io.millrace.testing.WithOfficialClient.bytes;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.nats.client.Connection;
import io.nats.client.Message;
import io.nats.client.Subscription;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Each cause, for the consumer C of the stream S. Single quotes in JSON stand for double ones. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ExplainTest {
    private static final String NEXT = "$JS.API.CONSUMER.MSG.NEXT.S.C";

    private final ManualClock clock = new ManualClock();
    private TestServer server;
    private Connection nats;

    @TempDir
    Path store;

    @BeforeEach
    void start() throws Exception {
        server = TestServer.start(store, 2, clock, "");
        nats = server.connect();
        done("STREAM.CREATE.S", "{'name':'S','subjects':['orders.>'],'storage':'memory'}");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private JsonNode ask(String operation, String body) {
        Message reply = nats.request("$JS.API." + operation, bytes(body.replace('\'', '"')))
                .join();
        return JsonMapper.shared().readTree(reply.getData());
    }

    private JsonNode done(String operation, String body) {
        JsonNode reply = ask(operation, body);
        assertThat(reply.path("error").toString()).as(operation).isEmpty();
        return reply;
    }

    private void consumer(String settings) {
        done(
                "CONSUMER.CREATE.S.C",
                "{'stream_name':'S','config':{'durable_name':'C','ack_policy':'explicit'%s}}"
                        .formatted(settings.isEmpty() ? "" : "," + settings));
    }

    private void publish(String... subjects) {
        for (String subject : subjects) {
            nats.request(subject, bytes("x")).join();
        }
    }

    private void publishLarge(int count) {
        for (int i = 0; i < count; i++) {
            nats.request("orders.large", new byte[512 * 1024]).join();
        }
    }

    private Subscription pull(String request) {
        Subscription inbox = nats.subscribe(nats.createInbox());
        nats.publish(NEXT, inbox.getSubject(), bytes(request.replace('\'', '"')));
        return inbox;
    }

    private Message take(String request) throws Exception {
        return pull(request).nextMessage(TestServer.PATIENCE);
    }

    private void answer(Message delivery, String verb) {
        nats.request(delivery.getReplyTo(), bytes(verb)).join();
    }

    /** Waits for the cause, since pulls and subscriptions take other ways through the server. */
    private JsonNode explained(String cause, String... words) {
        JsonNode[] reply = new JsonNode[1];
        untilAsserted(() -> {
            reply[0] = done("MILLRACE.EXPLAIN.S.C", "");
            assertThat(reply[0].path("cause").asString()).as("%s", reply[0]).isEqualTo(cause);
        });
        for (String word : words) {
            assertThat(reply[0].path("detail").asString()).contains(word);
        }
        assertThat(reply[0].path("blocking").isArray()).isTrue();
        return reply[0];
    }

    private static long[] blocking(JsonNode reply) {
        return reply.findValues("seq").stream().mapToLong(JsonNode::asLong).toArray();
    }

    @Test
    void aConsumerWaitsForAPullThenForAnAckAndThenHasCaughtUp() throws Exception {
        consumer("");
        explained("caught_up", "empty");
        publish("orders.a");
        assertThat(blocking(explained("no_pull_requests", "1 message "))).isEmpty();
        Message delivery = take("1");
        assertThat(blocking(explained("awaiting_acks", "sent again in 30s"))).containsExactly(1);
        answer(delivery, "+ACK");
        explained("caught_up", "every message");
    }

    @Test
    void theAckLimitNamesTheMessagesThatFillIt() throws Exception {
        consumer("'max_ack_pending':1");
        publish("orders.a", "orders.b");
        answer(take("1"), "-NAK");
        take("1");
        clock.advance(ofSeconds(5));
        assertThat(explained("max_ack_pending", "raise max_ack_pending")
                        .path("blocking")
                        .toString())
                .isEqualTo("[{\"seq\":1,\"subject\":\"orders.a\",\"deliveries\":2,\"age\":5000000000}]");
    }

    @Test
    void onlyTheOldestTenAreNamed() {
        consumer("'max_ack_pending':12");
        LongStream.range(0, 13).forEach(each -> publish("orders.a"));
        pull("12");
        assertThat(blocking(explained("max_ack_pending")))
                .containsExactly(LongStream.rangeClosed(1, 10).toArray());
    }

    @Test
    void atTheAckLimitARedeliveryThatIsDueWantsAPull() throws Exception {
        consumer("'max_ack_pending':1");
        publish("orders.a", "orders.b");
        take("1");
        explained("max_ack_pending");
        clock.advance(ofSeconds(30));
        explained("no_pull_requests");
        assertThat(take("1").getSubject()).isEqualTo("orders.a");
    }

    @Test
    void aNakWithADelaySaysWhenThatEnds() throws Exception {
        consumer("");
        publish("orders.a");
        answer(take("1"), "-NAK 5m");
        explained("awaiting_acks", "sent again in 5m0s");
    }

    @Test
    void aPauseComesBeforeTheLackOfPulls() {
        consumer("'pause_until':'2030-01-01T00:01:00Z'");
        publish("orders.a");
        explained("paused", "1m0s");
        clock.advance(ofSeconds(60));
        explained("no_pull_requests");
    }

    @Test
    void aMessageThatRanOutOfDeliveriesIsNamed() throws Exception {
        consumer("'max_deliver':1");
        publish("orders.a");
        answer(take("1"), "-NAK");
        assertThat(blocking(explained("max_deliveries"))).containsExactly(1);
    }

    @Test
    void aDeadLetterWithNowhereToGoIsTheCauseUntilThereIsAnother() throws Exception {
        consumer("'metadata':{'millrace.dead_letter':'dead.orders'}");
        publish("orders.a");
        answer(take("1"), "+TERM");
        assertThat(blocking(explained("dead_letter_blocked", "dead.orders"))).containsExactly(1);
        publish("orders.b");
        explained("no_pull_requests", "dead.orders");
    }

    @Test
    void onlyTheMessagesWithOthersOfTheirKeyBehindThemBlock() throws Exception {
        consumer("'metadata':{'millrace.order_by':'subject'}");
        publish("orders.a", "orders.b", "orders.b", "orders.b");
        take("1");
        explained("no_pull_requests");
        Message first = take("1");
        assertThat(blocking(explained("keys_blocked", "2 messages"))).containsExactly(2);
        answer(first, "+ACK");
        explained("no_pull_requests");
    }

    @Test
    void aFreeKeyWhoseMessageIsRemovedLeavesNothingToPull() throws Exception {
        publish("orders.a", "orders.a");
        consumer("'metadata':{'millrace.order_by':'subject'}");
        take("1");
        publish("orders.b");
        explained("no_pull_requests");

        done("STREAM.MSG.DELETE.S", "{'seq':3,'no_erase':true}");
        assertThat(blocking(explained("keys_blocked"))).containsExactly(1);
    }

    @Test
    void aFilterOutsideTheStreamIsToldWhatThatCaptures() {
        consumer("'filter_subject':'order.new'");
        explained("filter_matches_nothing", "It captures \"orders.>\"");
    }

    @Test
    void aFilterThatNoMessageMatchesIsToldTheNearestSubject() {
        publish("orders.eu.paid", "orders.eu.created", "orders.us.sent");
        consumer("'filter_subject':'orders.*.craeted'");
        explained("filter_matches_nothing", "the nearest is \"orders.eu.created\"");
    }

    @Test
    void aFilterWhoseMessagesHaveComeAndGoneIsNotDoubtedUntilItChanges() throws Exception {
        publish("orders.a", "orders.b");
        consumer("'filter_subject':'orders.a'");
        answer(take("1"), "+ACK");
        done("STREAM.PURGE.S", "{'filter':'orders.a'}");
        explained("caught_up");
        consumer("'filter_subject':'orders.c'");
        explained("filter_matches_nothing");
    }

    @Test
    void aConsumerOfNewMessagesIsToldThatItPassedOverTheRest() {
        publish("orders.a");
        consumer("'filter_subject':'orders.a','deliver_policy':'new'");
        explained("caught_up", "deliver_policy new");
    }

    @Test
    void aStartSequenceMayLieAhead() {
        publish("orders.a");
        consumer("'deliver_policy':'by_start_sequence','opt_start_seq':100");
        explained("not_started", "sequence 100");
    }

    @Test
    void aStartTimeMayLieAhead() {
        publish("orders.a");
        consumer("'deliver_policy':'by_start_time','opt_start_time':'2031-01-01T00:00:00Z'");
        explained("not_started", "2031");
    }

    @Test
    void replayAtTheOriginalPaceWouldServeNoPull() throws Exception {
        publish("orders.a");
        clock.advance(ofSeconds(20));
        publish("orders.b");
        clock.advance(ofSeconds(1));
        consumer("'replay_policy':'original'");
        answer(take("1"), "+ACK");
        assertThat(blocking(explained("replay_pace", "20s"))).containsExactly(2);
    }

    @Test
    void aPullThatIsTooSmallForTheNextMessageIsRememberedForAMinute() throws Exception {
        consumer("");
        publish("orders.a");
        assertThat(take("{'batch':1,'max_bytes':5}").isStatusMessage()).isTrue();
        assertThat(blocking(explained("max_bytes", "max_bytes 5"))).containsExactly(1);
        clock.advance(ofSeconds(60));
        explained("no_pull_requests");
    }

    @Test
    void aRefusedPullIsMentioned() throws Exception {
        consumer("'max_batch':2");
        publish("orders.a");
        take("{'batch':3}");
        explained("no_pull_requests", "Exceeded MaxRequestBatch of 2");
    }

    @Test
    void othersStandByForAPinnedClient() throws Exception {
        consumer("'priority_groups':['g'],'priority_policy':'pinned_client'");
        publish("orders.a", "orders.b");
        take("{'batch':1,'group':'g'}");
        explained("pinned_client", "unpin");
    }

    @Test
    void overflowPullsWaitForTheirThreshold() {
        consumer("'priority_groups':['g'],'priority_policy':'overflow'");
        publish("orders.a");
        pull("{'batch':1,'group':'g','min_pending':10}");
        explained("overflow", "1 undelivered");
    }

    @Test
    void aPushConsumerWantsASubscriberInItsGroup() {
        consumer("'deliver_subject':'out','deliver_group':'workers'");
        publish("orders.a");
        nats.subscribe("out");
        explained("no_subscriber", "\"out\"", "\"workers\"");
    }

    @Test
    void unansweredFlowControlStopsAPushConsumer() {
        publishLarge(8);
        nats.subscribe("out");
        consumer("'deliver_subject':'out','flow_control':true,'idle_heartbeat':5000000000");
        explained("flow_control");
    }

    @Test
    void aRateLimitHoldsAPushConsumerBack() {
        publishLarge(4);
        nats.subscribe("out");
        consumer("'deliver_subject':'out','rate_limit_bps':8000");
        explained("rate_limit", "8000");
    }

    @Test
    void aClientThatDoesNotReadIsSlow() {
        publishLarge(64);
        consumer("");
        WireClient deaf = server.wire();
        deaf.sub("inbox");
        deaf.pubWithReply(NEXT, "inbox", "64");
        untilAsserted(() -> {
            clock.advance(ofMillis(1));
            assertThat(done("MILLRACE.EXPLAIN.S.C", "").path("cause").asString())
                    .isEqualTo("slow_client");
        });
    }

    @Test
    void askingDoesNotKeepAnInactiveConsumerAlive() {
        consumer("'inactive_threshold':10000000000");
        clock.advance(ofSeconds(9));
        explained("caught_up");
        clock.advance(ofSeconds(3));
        untilAsserted(() -> assertThat(
                        ask("MILLRACE.EXPLAIN.S.C", "").at("/error/err_code").asInt(0))
                .isEqualTo(10014));
    }

    @Test
    void anUnknownStreamIsTheOrdinaryError() {
        assertThat(ask("MILLRACE.EXPLAIN.T.C", "").at("/error/err_code").asInt())
                .isEqualTo(10059);
    }

    @Test
    void aStreamThatIsArrivingHasNoConsumersYet() {
        done("STREAM.CREATE.M", "{'name':'M','mirror':{'name':'S'},'metadata':{'millrace.migration':'mirror'}}");
        assertThat(done("MILLRACE.EXPLAIN.M.C", "").path("cause").asString()).isEqualTo("stream_arriving");
    }

    @Test
    void aStreamWhoseFilesAreRuinedIsOffline() throws Exception {
        done("STREAM.CREATE.F", "{'name':'F'}");
        publish("F");
        server.stop();
        try (Stream<Path> files = Files.walk(store.resolve("streams"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Files.write(file, new byte[(int) Files.size(file)]);
            }
        }
        server.restart();
        nats = server.connect();
        assertThat(done("MILLRACE.EXPLAIN.F.C", "").path("cause").asString()).isEqualTo("stream_offline");
    }
}
