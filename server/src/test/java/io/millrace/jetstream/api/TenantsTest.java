package io.millrace.jetstream.api;

import static io.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.testing.AccountClient;
import io.millrace.testing.Await;
import io.millrace.testing.BackupClient;
import io.millrace.testing.Jwts;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class TenantsTest {
    private static final String OTHERS = """
            B { jetstream: on, users: [{user: b, password: pw}] }
            C { users: [{user: c, password: pw}] }
            $SYS { users: [{user: sys, password: pw}] }
            """;

    @TempDir
    Path store;

    private TestServer server;

    @AfterEach
    void stop() {
        server.close();
    }

    private AccountClient as(String user) {
        return new AccountClient(server.wire(AccountClient.login(user)));
    }

    private static String config(String jetStreamOfA) {
        return "jetstream: on\naccounts { A { jetstream: %s, users: [{user: a, password: pw}] }\n%s }"
                .formatted(jetStreamOfA, OTHERS);
    }

    private void start(String jetStreamOfA) throws IOException {
        server = TestServer.start(store, 2, Clock.SYSTEM, config(jetStreamOfA));
    }

    @Test
    void twoAccountsKeepStreamsOfOneNameAndSubjectApartAcrossARestart() throws IOException {
        start("on");
        assertThat(List.of(as("a").create("S", ""), as("b").create("S", ""))).containsOnly(0);
        as("a").publish("S", "of a");

        server.restart();

        assertThat(List.of(as("a").messages("S"), as("b").messages("S"))).containsExactly(1L, 0L);
        assertThat(as("a").done("INFO", "").path("storage").asLong()).isPositive();
        JsonNode ofB = as("b").done("INFO", "");
        assertThat(ofB.path("storage").asLong()).isZero();
        assertThat(ofB.at("/api/total").asLong()).isOne();
    }

    @Test
    void anAccountWithoutJetStreamIsToldSo() throws IOException {
        start("on");

        assertThat(List.of(
                        as("c").outcome("INFO", ""),
                        as("c").create("S", ""),
                        as("sys").create("S", "")))
                .containsOnly(10039);
    }

    @Test
    void acksDeliveriesRepublishesSchedulesSnapshotsAndAdvisoriesStayInTheirAccount() throws IOException {
        start("on");
        AccountClient a = as("a");
        AccountClient b = as("b");
        WireClient listener = as("b").wire();
        b.create("TRAP", "'subjects':['out.>','s.>']");
        int heard = listener.sub(">");
        listener.flush();

        a.create("S", "'subjects':['s.>'],'allow_msg_schedules':true,'republish':{'src':'s.>','dest':'out.re.>'}");
        int pushed = a.wire().sub("out.push");
        a.addConsumer("S", "push", "'deliver_subject':'out.push','filter_subject':'s.fired'");
        a.publish("s.plan", "x", "Nats-Schedule: @at 2020-01-01T00:00:00Z", "Nats-Schedule-Target: s.fired");
        WireMessage delivery = a.wire().next(pushed);
        int chunks = a.wire().sub("out.snap");
        a.done("STREAM.SNAPSHOT.S", "{'deliver_subject':'out.snap'}");
        assertThat(a.wire().next(chunks).payload()).isNotEmpty();

        assertThat(listener.drain(heard)).isEmpty();
        listener.unsub(heard);
        listener.flush();
        assertThat(b.messages("TRAP")).isZero();
        assertThat(b.wire().request(delivery.reply(), "+ACK").status()).isEqualTo(503);
        assertThat(a.done("CONSUMER.INFO.S.push", "").path("num_ack_pending").asInt())
                .isOne();
    }

    @Test
    void aSourceIsLookedForInItsOwnAccount() throws IOException {
        start("on");
        AccountClient a = as("a");
        AccountClient b = as("b");
        a.create("S", "");
        a.publish("S", "of a");
        b.create("S", "");
        b.publish("S", "of b");

        b.create("COPY", "'sources':[{'name':'S'}]");

        untilAsserted(() -> assertThat(b.messages("COPY")).isOne());
        assertThat(b.done("STREAM.MSG.GET.COPY", "{'seq':1}")
                        .at("/message/data")
                        .binaryValue())
                .asString()
                .isEqualTo("of b");
        assertThat(a.done("INFO", "").path("consumers").asInt()).isZero();
    }

    @Test
    void theGlobalAccountCannotNameAnothersStreamAsTheStoreDoes() throws IOException {
        start("on");
        as("a").create("S", "");
        server.reload("jetstream: on");
        AccountClient global = new AccountClient(server.wire());

        assertThat(global.streams()).isEmpty();
        assertThat(global.outcome("STREAM.DELETE.A/S", "")).isEqualTo(10059);
        assertThat(global.create("A/S", "")).isNotZero();
    }

    @Test
    void theStreamsOfAnAccountThatLosesJetStreamAreKeptAndServedAgainWhenItReturns() throws IOException {
        start("on");
        AccountClient a = as("a");
        a.create("S", "");
        a.create("M", "'storage':'memory'");
        a.addConsumer("S", "c", "");
        a.publish("S", "kept");
        a.publish("M", "kept");

        server.reload(config("off"));

        server.millrace().shards().forEach(shard -> Await.result(CompletableFuture.runAsync(() -> {}, shard)));
        assertThat(List.of(a.publish("S", "lost"), a.fetch("S", "c").status())).containsOnly(503);
        assertThat(a.outcome("STREAM.INFO.S", "")).isEqualTo(10039);
        assertThat(server.log().complaints())
                .anyMatch(line -> line.contains("Account A has no JetStream") && line.endsWith("M, S"));

        server.reload(config("on"));

        assertThat(List.of(a.messages("S"), a.messages("M"))).containsExactly(1L, 1L);
        assertThat(a.fetch("S", "c").text()).isEqualTo("kept");
    }

    @Test
    void aServerThatStartsWithoutAnAccountKeepsItsStreams() throws IOException {
        start("on");
        as("a").create("S", "");
        as("a").publish("S", "kept");
        server.reload("jetstream: on\naccounts { " + OTHERS + " }");
        server.restart();
        server.restart();
        assertThat(server.log().complaints()).anyMatch(line -> line.contains("Account A is not defined"));

        server.reload(config("on"));

        assertThat(as("a").messages("S")).isOne();
        assertThat(as("a").publish("S", "more")).isZero();
    }

    @Test
    void streamsAreHeldToTheAccountsLimits() throws IOException {
        start("{max_mem: 0, max_file: 2000, max_streams: 2, disk_max_stream_bytes: 1500, max_bytes_required: true}");
        AccountClient a = as("a");

        assertThat(a.create("S", "")).isEqualTo(10113);
        assertThat(a.create("S", "'max_bytes':1600")).isEqualTo(10122);
        assertThat(a.create("S", "'max_bytes':1,'storage':'memory'")).isEqualTo(10028);
        assertThat(a.create("S", "'max_bytes':1500")).isZero();
        assertThat(a.create("T", "'max_bytes':501")).isEqualTo(10047);
        assertThat(a.create("T", "'max_bytes':400")).isZero();
        assertThat(a.update("T", "'max_bytes':501")).isEqualTo(10047);
        assertThat(a.create("U", "'max_bytes':1")).isEqualTo(10027);
    }

    @Test
    void consumersAreHeldToTheAccountsLimits() throws IOException {
        start("{max_consumers: 1, max_ack_pending: 10}");
        AccountClient a = as("a");
        a.create("S", "");

        assertThat(a.addConsumer("S", "c", "'max_ack_pending':11")).isEqualTo(10121);
        assertThat(a.addConsumer("S", "c", "")).isZero();
        assertThat(a.done("CONSUMER.INFO.S.c", "").at("/config/max_ack_pending").asInt())
                .isEqualTo(10);
        assertThat(a.addConsumer("S", "d", "")).isEqualTo(10026);
        assertThat(a.create("T", "'max_consumers':2")).isEqualTo(10026);
    }

    @Test
    void nobodyCanHaveMessagesDeliveredAsRequestsAcksAdvisoriesOrAnswers() throws IOException {
        start("on");
        AccountClient a = as("a");
        a.create("S", "");

        for (String subject : List.of("$JS.API.INFO", "$JS.hub.API.INFO", "$JS.ACK.S.c", "$JS.EVENT.x", "_R_.x")) {
            String target = "'deliver_subject':'" + subject + "'";
            assertThat(a.addConsumer("S", "c", target)).as(subject).isEqualTo(10112);
            assertThat(a.outcome("STREAM.SNAPSHOT.S", "{" + target + "}"))
                    .as(subject)
                    .isEqualTo(10015);
        }
        assertThat(a.addConsumer("S", "c", "'deliver_subject':'$JS.M.x'")).isZero();
    }

    @Test
    void anAccountsStreamsShareItsBytesUntilAPurgeOrAReloadMakesRoom() throws IOException {
        start("{max_file: 1000}");
        AccountClient a = as("a");
        String payload = "x".repeat(600);
        a.create("S", "");
        a.create("T", "");

        assertThat(List.of(a.publish("S", payload), a.publish("T", payload))).containsExactly(0, 10002);
        a.done("STREAM.PURGE.S", "");
        assertThat(List.of(a.publish("T", payload), a.publish("S", payload))).containsExactly(0, 10002);

        server.reload(config("{max_file: 2000}"));

        assertThat(a.publish("S", payload)).isZero();
        assertThat(a.done("INFO", "").at("/limits/max_storage").asInt()).isEqualTo(2000);
    }

    @Test
    void aStreamThatHasReservedTheWholeAccountGoesOnDiscardingItsOldest() throws IOException {
        start("{max_file: 1000}");
        AccountClient a = as("a");
        a.create("S", "'max_bytes':1000");

        assertThat(IntStream.range(0, 5).map(i -> a.publish("S", "x".repeat(400))))
                .containsOnly(0);
    }

    @Test
    void aRestoreCannotTakeMoreThanTheAccountMay() throws IOException {
        start("{max_file: 1000}");
        AccountClient b = as("b");
        b.create("S", "");
        b.publish("S", "x".repeat(2000));
        byte[] archive = new BackupClient(b.wire()).backup("S");
        JsonNode config = b.done("STREAM.INFO.S", "").path("config");

        JsonNode reply = new BackupClient(as("a").wire()).restore("S", config, archive);

        assertThat(reply.at("/error/description").asString()).contains("resource limits exceeded for account");
        assertThat(as("a").streams()).isEmpty();
    }

    @Test
    void theSystemAccountPurgesOneAccountEvenWithoutItsJetStream() throws IOException {
        start("on");
        as("a").create("S", "");
        as("b").create("S", "");
        server.reload(config("off"));

        assertThat(as("b").wire().request("$JS.API.ACCOUNT.PURGE.A", "").status())
                .isEqualTo(503);
        as("sys").done("ACCOUNT.PURGE.A", "");

        server.reload(config("on"));
        assertThat(as("a").streams()).isEmpty();
        assertThat(as("b").streams()).containsExactly("S");
    }

    @Test
    void anAccountWithoutJetStreamCanImportAnothersApi() throws IOException {
        server = TestServer.start(store, 2, Clock.SYSTEM, """
                jetstream: on
                accounts {
                  A { jetstream: on, users: [{user: a, password: pw}], exports: [{service: "$JS.API.>"}] }
                  C { users: [{user: c, password: pw}], imports: [{service: {account: A, subject: "$JS.API.>"}}] }
                }""");

        assertThat(as("c").create("S", "")).isZero();
        assertThat(as("a").streams()).containsExactly("S");
    }

    @Test
    void aJwtsTiersEachHaveTheirOwnLimits() throws IOException {
        Jwts jwts = new Jwts();
        Signer key = Signer.random(KeyKind.ACCOUNT);
        String tiers =
                "'tiered_limits':{'R1':{'disk_storage':1000,'streams':1},'R3':{'disk_storage':5000,'streams':-1}}";
        String jwt = jwts.issue(
                jwts.operator, key.publicKey(), "account", "", "'limits':{" + Jwts.NO_LIMITS + "," + tiers + "}");
        server = TestServer.start(store, 2, Clock.SYSTEM, "jetstream: on\n" + jwts.config("MEMORY", jwt));
        try (WireClient wire = jwts.user(key).wire(server.port())) {
            AccountClient user = new AccountClient(wire);

            assertThat(List.of(user.create("S", ""), user.create("T", ""))).containsExactly(0, 10027);
            assertThat(List.of(user.publish("S", "x".repeat(600)), user.publish("S", "x".repeat(600))))
                    .containsExactly(0, 10002);

            JsonNode info = user.done("INFO", "").path("tiers");
            assertThat(info.at("/R1/storage").asInt()).isGreaterThan(600);
            assertThat(info.at("/R3/storage").asInt()).isZero();
            assertThat(info.at("/R3/limits/max_storage").asInt()).isEqualTo(5000);
        }
    }
}
