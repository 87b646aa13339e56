package io.millrace.jetstream.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.millrace.io.Clock;
import io.millrace.testing.AccountClient;
import io.millrace.testing.Await;
import io.millrace.testing.BackupClient;
import io.millrace.testing.ManualClock;
import io.millrace.testing.TestCluster;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class HintsTest {
    private static final String CONFIG = """
            jetstream { domain: hub }
            no_auth_user: shop
            accounts {
              SHOP {
                jetstream { max_streams: 3 }
                users: [
                  {user: shop, password: pw}
                  {user: clerk, password: pw, permissions: {publish: {deny: [
                    "$JS.API.STREAM.NAMES", "$JS.API.STREAM.LIST", "$JS.API.CONSUMER.NAMES.*", "$JS.API.CONSUMER.LIST.*"]}}}
                  {user: lister, password: pw, permissions: {publish: ["$JS.hub.API.STREAM.>"]}}
                ]
                exports: [{service: "$JS.API.>"}]
              }
              BANK { jetstream: enabled, users: [{user: bank, password: pw}] }
              GUEST {
                users: [{user: guest, password: pw}]
                imports: [{service: {account: SHOP, subject: "$JS.API.>"}}]
              }
            }
            """;

    private final ManualClock clock = new ManualClock();

    @AutoClose
    private TestServer server;

    private AccountClient shop;

    @BeforeEach
    void start(@TempDir Path store) throws IOException {
        server = TestServer.start(store, 1, clock, CONFIG);
        shop = as("shop");
        assertThat(shop.create("ORDERS", "'allow_atomic':true,'allow_batched':true"))
                .isZero();
    }

    private AccountClient as(String user) {
        return new AccountClient(server.wire(AccountClient.login(user)));
    }

    private void restart() throws IOException {
        server.restart();
        shop = as("shop");
    }

    private static String hint(AccountClient client, String operation, String body) {
        return client.ask(operation, body).required("hint").asString();
    }

    private static String hint(AccountClient client, String operation) {
        return hint(client, operation, "");
    }

    private JsonNode publish(String subject, String... headers) {
        return BackupClient.json(shop.wire().request(subject, "x", headers));
    }

    @Test
    void theErrorStaysAsItWasAndTheHintStandsBesideIt() {
        JsonNode reply = shop.ask("STREAM.INFO.orders", "");
        assertThat(reply.get("error"))
                .hasToString("{\"code\":404,\"err_code\":10059,\"description\":\"stream not found\"}");
        assertThat(reply.get("hint").asString()).contains("\"ORDERS\"", "case");
        assertThat(hint(shop, "CONSUMER.INFO.ODRERS.c")).contains("\"ORDERS\"", "typo");
        assertThat(shop.done("STREAM.INFO.ORDERS", "").has("hint")).isFalse();
    }

    @Test
    void aStoreIsNewOnlyAtItsFirstStart() throws IOException {
        assertThat(hint(shop, "STREAM.INFO.NOPE")).contains("new at this start", "store_dir");
        restart();
        assertThat(hint(shop, "STREAM.INFO.NOPE")).startsWith("Check the name");
    }

    @Test
    void aDeletedStreamIsToldOfWithItsTimeAndNoLongerOffered() throws IOException {
        assertThat(hint(shop, "STREAM.INFO.orders")).contains("ORDERS");
        clock.advance(Duration.ofMinutes(5));
        shop.done("STREAM.DELETE.ORDERS", "");
        assertThat(hint(shop, "STREAM.INFO.orders")).doesNotContain("ORDERS");
        restart();
        assertThat(hint(shop, "STREAM.PURGE.ORDERS")).contains("deleted at 2030-01-01T00:05:00Z");
        assertThat(hint(as("bank"), "STREAM.INFO.ORDERS")).doesNotContain("deleted");
        assertThat(hint(as("guest"), "STREAM.INFO.ORDERS")).doesNotContain("deleted");
    }

    @Test
    void aMissingConsumerWasDeletedOrExpiredOrIsMistyped() throws IOException {
        shop.addConsumer("ORDERS", "billing", "");
        shop.addConsumer("ORDERS", "idle", "'inactive_threshold':60000000000");
        assertThat(hint(shop, "CONSUMER.INFO.ORDERS.biling")).contains("\"billing\"");
        shop.done("CONSUMER.DELETE.ORDERS.billing", "");
        assertThat(hint(shop, "CONSUMER.INFO.ORDERS.biling")).doesNotContain("billing");
        clock.advance(Duration.ofMinutes(1));
        restart();

        assertThat(hint(shop, "CONSUMER.INFO.ORDERS.billing")).contains("deleted at 2030-01-01T00:00:00Z");
        assertThat(hint(shop, "CONSUMER.DELETE.ORDERS.idle"))
                .contains("expired at 2030-01-01T00:01:00Z", "inactive_threshold of 1m0s");
    }

    @Test
    void namesAreGivenOnlyToThoseWhoMayListThem() {
        shop.addConsumer("ORDERS", "billing", "");
        String overlapping = "{'name':'B','subjects':['*'],'no_ack':true}";
        assertThat(hint(shop, "STREAM.CREATE.B", overlapping)).contains("\"ORDERS\"");

        for (String user : new String[] {"clerk", "guest"}) {
            assertThat(hint(as(user), "STREAM.INFO.orders")).doesNotContain("ORDERS");
            assertThat(hint(as(user), "STREAM.CREATE.B", overlapping)).doesNotContain("ORDERS");
            assertThat(hint(as(user), "CONSUMER.INFO.ORDERS.biling")).doesNotContain("billing");
        }
        assertThat(hint(as("bank"), "STREAM.INFO.orders")).doesNotContain("ORDERS");
    }

    @Test
    void permissionsHoldThroughTheDomain() {
        String subject = "$JS.hub.API.STREAM.INFO.orders";
        assertThat(as("lister").wire().request(subject, "").text()).contains("ORDERS");
        assertThat(as("clerk").wire().request(subject, "").text())
                .contains("hint")
                .doesNotContain("ORDERS");
    }

    @Test
    void aHubGivesNoNameToALeafsClientWhosePermissionsItCannotKnow(@TempDir Path stores) throws IOException {
        int port = TestCluster.freePort();
        String hubConfig = "jetstream { domain: hub }, leafnodes { listen: '127.0.0.1:%d' }".formatted(port);
        String leafConfig =
                "jetstream { domain: leaf }, leafnodes { remotes: [{url: 'nats://127.0.0.1:%d'}] }".formatted(port);
        try (TestServer hub = TestServer.start(stores.resolve("hub"), 1, Clock.SYSTEM, hubConfig);
                TestServer leaf = TestServer.start(stores.resolve("leaf"), 1, Clock.SYSTEM, leafConfig)) {
            new AccountClient(hub.wire()).create("ORDERS", "");
            String subject = "$JS.hub.API.STREAM.INFO.orders";
            WireClient ofLeaf = leaf.wire();
            Await.untilAsserted(
                    () -> assertThat(ofLeaf.request(subject, "").text()).contains("hint"));
            assertThat(ofLeaf.request(subject, "").text()).doesNotContain("ORDERS");
            assertThat(hub.wire().request(subject, "").text()).contains("ORDERS");
        }
    }

    @Test
    void aRefusedPublishNamesTheSettingThatWouldAllowIt() {
        assertThat(publish("ORDERS", "Nats-Rollup: sub").path("hint").asString())
                .contains("allow_rollup_hdrs");
        assertThat(publish("ORDERS", "Nats-TTL: 5s").path("hint").asString()).contains("allow_msg_ttl");
        shop.create("FULL", "'max_msgs':1,'discard':'new'");
        assertThat(publish("FULL").has("hint")).isFalse();
        assertThat(publish("FULL").path("hint").asString()).contains("max_msgs ");
    }

    @Test
    void batchesAreRefusedWithHintsToo() {
        JsonNode atomic = publish("ORDERS", "Nats-Batch-Id: a", "Nats-Batch-Sequence: 2");
        assertThat(atomic.path("hint").asString()).contains("None of the batch was stored");

        int sid = shop.wire().sub("fast.>");
        shop.wire().pubWithReply("ORDERS", "fast.b.10.ok.1.0.$FI", "x", "Nats-Rollup: sub");
        JsonNode reply = BackupClient.json(shop.wire().next(sid));
        reply = reply.has("error") ? reply : BackupClient.json(shop.wire().next(sid));
        assertThat(reply.path("hint").asString()).contains("allow_rollup_hdrs");
    }

    @Test
    void everyChangeToASealedStreamIsToldThatSealingIsFinalAndHowToCopyIt() {
        publish("ORDERS");
        assertThat(shop.update("ORDERS", "'sealed':true")).isZero();
        assertThat(new String[] {
                    publish("ORDERS").path("hint").asString(),
                    hint(shop, "STREAM.PURGE.ORDERS"),
                    hint(shop, "STREAM.MSG.DELETE.ORDERS", "{'seq':1}"),
                    hint(shop, "STREAM.UPDATE.ORDERS", "{'name':'ORDERS'}"),
                    hint(shop, "STREAM.UPDATE.ORDERS", "{'name':'ORDERS','sealed':true}")
                })
                .allSatisfy(hint -> assertThat(hint).contains("Sealing is final", "--source"));
    }

    @Test
    void anAccountsLimitIsGivenOnlyWithinTheAccount() {
        shop.create("B", "");
        shop.create("C", "");
        assertThat(hint(shop, "STREAM.CREATE.D", "{'name':'D'}")).contains("max_streams is 3");
        assertThat(hint(as("guest"), "STREAM.CREATE.D", "{'name':'D'}"))
                .contains("max_streams")
                .doesNotContain("3");
    }

    @Test
    void oneConsumerTooManyIsToldWhoseLimitItMet() {
        shop.create("B", "'max_consumers':1");
        shop.addConsumer("B", "first", "");
        assertThat(hint(shop, "CONSUMER.CREATE.B.second", "{'stream_name':'B','config':{}}"))
                .startsWith("The stream's max_consumers is 1.");
    }

    @Test
    void theOfficialClientReadsErrorsAsBefore() throws Exception {
        Connection client = server.connect();
        assertThatExceptionOfType(JetStreamApiException.class)
                .isThrownBy(() -> client.jetStreamManagement(TestServer.PATIENT).getStreamInfo("orders"))
                .withMessage("stream not found [10059]");
        shop.update("ORDERS", "'sealed':true");
        assertThatExceptionOfType(JetStreamApiException.class)
                .isThrownBy(() -> client.jetStream(TestServer.PATIENT).publish("ORDERS", new byte[1]))
                .withMessage("invalid operation on sealed stream [10109]");
    }
}
