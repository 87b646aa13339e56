package io.millrace.migrate;

import static io.millrace.migrate.Site.sequences;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import io.millrace.testing.TestServer;
import io.nats.client.ConsumeOptions;
import io.nats.client.KeyValue;
import io.nats.client.Subscription;
import io.nats.client.api.KeyValueConfiguration;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

/** With Millrace as a leaf of the origin, so that clients can move before their streams do. */
class LeafMigrationTest {
    private TestServer oldServer;
    private TestServer newServer;
    private Site origin;
    private Site target;

    @BeforeEach
    void start(@TempDir Path folder) throws Exception {
        String address = "127.0.0.1:" + TestCluster.freePort();
        oldServer = TestServer.start(
                folder.resolve("old"),
                1,
                Clock.SYSTEM,
                "jetstream { domain: old }\nleafnodes { listen: '" + address + "' }");
        newServer = TestServer.start(
                folder.resolve("new"),
                1,
                Clock.SYSTEM,
                "jetstream { domain: new }\nleafnodes { remotes: [{url: 'nats-leaf://" + address + "'}] }");
        origin = new Site(oldServer.connect());
        target = new Site(newServer.connect());
        Await.untilAsserted(
                () -> assertThat(target.request("$JS.old.API.INFO", "")).isNotNull());
    }

    @AfterEach
    void stop() {
        newServer.close();
        oldServer.close();
    }

    private void migrate(Consumer<Migrator> step) {
        Migrator.Choices choices = new Migrator.Choices(List.of(), 0, Duration.ZERO);
        try (Migrator migrator = Migrator.connect(origin.endpoint(), target.endpoint(), choices, line -> {})) {
            step.accept(migrator);
        }
    }

    @Test
    void aBucketIsMirroredAndItsClientsAreServedThroughout() throws Exception {
        origin.client()
                .keyValueManagement()
                .create(KeyValueConfiguration.builder().name("b").build());
        origin.client().keyValue("b").put("k", "one");
        migrate(Migrator::start);

        KeyValue moved = target.client().keyValue("b");
        assertThat(moved.update("k", "two", 1)).isEqualTo(2);
        assertThat(moved.get("k").getValueAsString()).isEqualTo("two");
        assertThat(origin.client().keyValue("b").get("k").getRevision()).isEqualTo(2);
        Await.untilAsserted(() -> assertThat(target.request("$JS.API.STREAM.INFO.KV_b", "", "Millrace-Migration", "1")
                        .at("/state/last_seq")
                        .asLong())
                .isEqualTo(2));
        migrate(Migrator::finish);

        assertThat(moved.update("k", "three", 2)).isEqualTo(3);
        assertThat(moved.keys()).containsExactly("k");
        assertThat(target.count("KV_b")).isOne();
        assertThat(origin.info("KV_b").at("/state/last_seq").asLong()).isEqualTo(2);
    }

    @Test
    void aWorkerThatHasMovedTakesJobsFromTheOriginAndIsToldOfTheSwitch() throws Exception {
        origin.stream("Q", "'subjects':['q'],'retention':'workqueue'");
        origin.consumer("Q", "w", "");
        origin.publish("q", 2);
        migrate(Migrator::start);
        assertThat(target.api("STREAM.NAMES", "{'subject':'q'}")
                        .at("/streams/0")
                        .asString())
                .isEqualTo("Q");
        target.fetch("Q", "w", 2).forEach(target::ack);
        assertThat(origin.count("Q")).isZero();
        Subscription waiting = target.pull("Q", "w", "{'batch':1}");
        Await.untilAsserted(() -> assertThat(
                        target.api("CONSUMER.INFO.Q.w", "").get("num_waiting").asLong())
                .isOne());
        migrate(Migrator::finish);

        assertThat(waiting.nextMessage(TestServer.PATIENCE).getStatus().getMessage())
                .isEqualTo("Leadership Change");
        target.publish("q");
        assertThat(sequences(target.fetch("Q", "w", 10))).containsExactly(3L);
    }

    @Test
    void anEndlessConsumerGoesOnWithoutWaitingForItsPullToExpire() throws Exception {
        origin.stream("Q", "'subjects':['q'],'retention':'workqueue'");
        origin.consumer("Q", "w", "");
        migrate(Migrator::start);
        AtomicLong latest = new AtomicLong();
        target.client()
                .getConsumerContext("Q", "w")
                .consume(ConsumeOptions.builder().expiresIn(600_000).build(), job -> {
                    job.ack();
                    latest.set(job.metaData().streamSequence());
                });
        origin.publish("q");
        Await.untilAsserted(() -> assertThat(latest.get()).isOne());
        migrate(Migrator::finish);

        target.publish("q");
        Await.untilAsserted(() -> assertThat(latest.get()).isEqualTo(2));
    }

    @Test
    void jobsThatAreDoneOnMillraceStayInTheOrigin() throws Exception {
        origin.stream("Q", "'subjects':['q'],'retention':'workqueue'");
        origin.consumer("Q", "w", ",'ack_wait':100000000");
        origin.publish("q", 2);
        origin.fetch("Q", "w", 2);
        migrate(Migrator::finish);

        target.ack(target.pull("Q", "w", "{'batch':1}").nextMessage(TestServer.PATIENCE));
        assertThat(target.count("Q")).isOne();
        assertThat(target.request("$JS.old.API.STREAM.INFO.Q", "")
                        .at("/state/messages")
                        .asLong())
                .isEqualTo(2);
    }

    @Test
    void aPublisherAtTheOriginHasEachMessageStoredOnce() {
        origin.stream("S", "'subjects':['s']");
        AtomicBoolean stop = new AtomicBoolean();
        AtomicLong acknowledged = new AtomicLong();
        CompletableFuture<Void> publisher = CompletableFuture.runAsync(
                () -> {
                    while (!stop.get()) {
                        long next = acknowledged.get() + 1;
                        ObjectNode ack = origin.attempt("s", "" + next);
                        if (ack != null && !ack.has("error")) {
                            assertThat(ack.get("seq").asLong()).isEqualTo(next);
                            acknowledged.set(next);
                        }
                    }
                },
                task -> new Thread(task).start());
        try {
            Await.untilAsserted(() -> assertThat(acknowledged.get()).isPositive());
            migrate(Migrator::finish);
            long atSwitch = acknowledged.get();
            Await.untilAsserted(() -> assertThat(acknowledged.get()).isGreaterThan(atSwitch + 5));
        } finally {
            stop.set(true);
            Await.result(publisher);
        }

        assertThat(target.count("S")).isBetween(acknowledged.get(), acknowledged.get() + 1);
        assertThat(origin.count("S")).isLessThan(acknowledged.get());
    }
}
