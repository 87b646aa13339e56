package io.millrace.doctor;

import static io.millrace.doctor.Visits.lines;
import static io.millrace.testing.AccountClient.login;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import io.millrace.testing.AccountClient;
import io.millrace.testing.Await;
import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.assertj.core.api.AbstractStringAssert;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerDoctorTest {
    private static final String ACCOUNTS = """
            jetstream: on
            accounts {
              SHOP { jetstream: on, users: [{user: shop, password: pw},
                     {user: clerk, password: pw, permissions { publish { deny: "$JS.API.STREAM.LIST" } }}] }
              BANK { jetstream { max_file: 1000 }, users: [{user: bank, password: pw}] }
              $SYS { users: [{user: sys, password: pw}] }
            }
            """;

    @TempDir
    Path store;

    private final ManualClock clock = new ManualClock();
    private TestServer server;
    private WireClient wire;
    private AccountClient client;

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void aConsumerThatIsCaughtUpIsWellHoweverLongItIdles() throws IOException {
        startWithJobs("");
        ack();
        ack();
        clock.advance(Duration.ofHours(1));

        assertThat(lines(wire)).isEmpty();
        assertThat(Visits.examine(wire).checked()).isEqualTo("1 server, 1 stream and 1 consumer");
    }

    @Test
    void theOnlyUserOfAServerIsToldOfItsStore() throws IOException {
        start("jetstream: on");

        assertThat(Visits.examine(wire).findings()).singleElement().satisfies(finding -> {
            assertThat(finding.problem()).contains(store.getFileName().toString(), "temporary");
            assertThat(finding.fix()).contains("--store_dir");
        });
        assertThat(Visits.examine(wire).skipped()).isEmpty();
    }

    @Test
    void aConsumerAtItsAckLimitIsStuckOnlyOnceItsAckWaitHasPassed() throws IOException {
        startWithJobs("'max_ack_pending':1");
        client.fetch("JOBS", "mailer");
        theFinding().startsWith("NOTE waiting_consumer");

        clock.advance(Duration.ofSeconds(31));
        theFinding().startsWith("WARNING stuck_consumer").contains("mailer", "JOBS", "max_ack_pending of 1");
    }

    @Test
    void aConsumerThatAcksBetweenTheTwoLooksIsNotReported() throws IOException {
        startWithJobs("'max_ack_pending':1");
        client.publish("JOBS", "third");
        String held = client.fetch("JOBS", "mailer").reply();

        assertThat(lines(ServerDoctor.examine(() -> Visits.look(wire), () -> {
                    wire.request(held, "+ACK");
                    client.fetch("JOBS", "mailer");
                })))
                .isEmpty();
    }

    @Test
    void aLongJobThatReportsProgressIsNotStuck() throws IOException {
        startWithJobs("'max_ack_pending':1");
        String held = client.fetch("JOBS", "mailer").reply();
        for (int step = 0; step < 20; step++) {
            clock.advance(Duration.ofSeconds(20));
            wire.request(held, "+WPI");
        }

        theFinding().startsWith("NOTE waiting_consumer");
    }

    @Test
    void aConsumerWithoutWorkersIsStuckOnceAMessageHasWaitedLong() throws IOException {
        startWithJobs("");
        ack();
        ack();
        clock.advance(Duration.ofHours(1));
        client.publish("JOBS", "new");
        theFinding().startsWith("NOTE waiting_consumer");

        clock.advance(Duration.ofMinutes(6));
        theFinding().startsWith("WARNING stuck_consumer").contains("for 6m0s no client is pulling");
    }

    @Test
    void aMessageThatGoesRoundForEverIsNamed() throws IOException {
        startWithJobs("");
        ack();
        for (int delivery = 0; delivery < 5; delivery++) {
            wire.request(client.fetch("JOBS", "mailer").reply(), "-NAK");
        }

        theFinding().startsWith("WARNING stuck_consumer").contains("sequence 2 has been delivered 5 times");
    }

    @Test
    void deadLettersWithNowhereToGoAreReportedUntilTheyHaveMoved() throws IOException {
        startWithJobs("'metadata':{'millrace.dead_letter':'DEAD'}");
        ack();
        wire.pub(client.fetch("JOBS", "mailer").reply(), "+TERM");
        Await.untilAsserted(() -> {
            clock.advance(Duration.ofSeconds(5));
            theFinding().startsWith("WARNING dead_letters").contains("cannot move 1 dead letter to DEAD");
        });

        client.create("DEAD", "");
        Await.untilAsserted(() -> {
            clock.advance(Duration.ofSeconds(5));
            assertThat(lines(wire)).isEmpty();
        });
    }

    @Test
    void aStoreThatIsTakenFromUnderItsServerIsReported() throws IOException {
        Path moved = store.resolve("moved");
        store = store.resolve("own");
        start("jetstream: on");
        Files.move(store, moved);

        assertThat(lines(wire)).anyMatch(line -> line.contains("can no longer find its store"));
        Files.move(moved, store);
    }

    @Test
    void aPauseIsANote() throws IOException {
        startWithJobs("'pause_until':'2040-01-01T00:00:00Z'");
        clock.advance(Duration.ofHours(1));

        theFinding().startsWith("NOTE paused_consumer");
    }

    @Test
    void limitsThatAreNearlyReachedAndUnsyncedAcksAreReported() throws IOException {
        start("jetstream { max_memory_store: 1000, sync_interval: 2m }");
        client.create("CACHE", "'storage':'memory'");
        client.publish("CACHE", "x".repeat(900));
        client.create("QUEUE", "'discard':'new','max_msgs':1");
        client.publish("QUEUE", "only");
        client.create("RING", "'max_msgs':1");
        client.publish("RING", "latest");

        assertThat(lines(wire))
                .satisfiesExactly(
                        line -> assertThat(line).contains("near_limit", "of 1000 B (max_memory_store)"),
                        line -> assertThat(line).contains("near_limit", "stream QUEUE", "1 of 1"),
                        line -> assertThat(line).contains("NOTE unsynced_acks", "2m0s"));
    }

    @Test
    void aUserLearnsOfItsOwnAccountAndTheSystemAccountOfAll() throws IOException {
        start(ACCOUNTS, login("shop"));
        client.create("ORDERS", "");
        client.publish("ORDERS", "lost soon");
        client.create("CARTS", "");
        AccountClient bank = new AccountClient(server.wire(login("bank")));
        bank.create("LOANS", "");
        bank.publish("LOANS", "x".repeat(900));
        server.stop();
        deleteFiles("ORDERS-.*\\.seg|CARTS-.*state-.");
        start(ACCOUNTS, login("shop"));

        assertThat(lines(wire))
                .satisfiesExactly(
                        line -> assertThat(line).contains("ERROR lost_data", "ORDERS of account SHOP: 1 message"),
                        line -> assertThat(line).contains("ERROR offline_stream", "CARTS"));
        assertThat(wire.request(Visits.SUBJECT, "{\"acc\":\"\",\"operator\":true}")
                        .text())
                .doesNotContain("BANK", "LOANS", store.getFileName().toString());
        assertThat(Visits.examine(wire).skipped()).singleElement(STRING).contains("system account");
        assertThat(lines(server.wire(login("bank")))).singleElement(STRING).contains("account BANK", "max_file");

        Diagnosis whole = Visits.examine(server.wire(login("sys")));
        assertThat(whole.findings())
                .extracting(Finding::check)
                .containsExactly("lost_data", "offline_stream", "near_limit", "temporary_store");
        assertThat(whole.skipped()).isEmpty();
    }

    @Test
    void aUserWhoMayNotListStreamsIsRefused() throws IOException {
        start(ACCOUNTS, login("clerk"));

        assertThat(wire.request(Visits.SUBJECT, "").text()).contains("403", "$JS.API.STREAM.LIST");
    }

    @Test
    void whereTheSystemAccountHasUsersAClientWithoutCredentialsIsNoOperator() throws IOException {
        start("jetstream: on, accounts { $SYS { users: [{user: sys, password: pw}] } }");

        assertThat(Visits.look(wire).servers().get(0).machine()).isNull();
    }

    private AbstractStringAssert<?> theFinding() {
        return assertThat(lines(wire)).singleElement(STRING);
    }

    private void ack() {
        wire.request(client.fetch("JOBS", "mailer").reply(), "+ACK");
    }

    private void startWithJobs(String consumerSettings) throws IOException {
        start("jetstream: on");
        client.create("JOBS", "");
        assertThat(client.addConsumer("JOBS", "mailer", consumerSettings)).isZero();
        client.publish("JOBS", "first");
        client.publish("JOBS", "second");
    }

    private void start(String config, String... login) throws IOException {
        server = TestServer.start(store, 1, clock, config + "\nping_interval: 24h");
        clock.drive(server.millrace().shards());
        wire = server.wire(login);
        client = new AccountClient(wire);
    }

    private void deleteFiles(String pattern) throws IOException {
        try (Stream<Path> files = Files.walk(store)) {
            for (Path file : files.filter(each -> each.toString().matches(".*(" + pattern + ")"))
                    .toList()) {
                Files.delete(file);
            }
        }
    }
}
