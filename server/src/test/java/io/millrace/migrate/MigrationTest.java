package io.millrace.migrate;

import static io.millrace.migrate.Site.sequences;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.testing.Await;
import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.nats.client.Message;
import io.nats.client.api.ObjectStoreConfiguration;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

/** Between two servers that no leaf connection joins. */
class MigrationTest {
    private final ManualClock clock = new ManualClock();
    private final ManualClock oldClock = new ManualClock();
    private final List<String> said = new ArrayList<>();
    private TestServer oldServer;
    private TestServer newServer;
    private Site origin;
    private Site target;

    @BeforeEach
    void start(@TempDir Path folder) throws Exception {
        oldServer = TestServer.start(folder.resolve("old"), 1, oldClock, "");
        newServer = TestServer.start(folder.resolve("new"), 1, clock, "");
        origin = new Site(oldServer.connect());
        target = new Site(newServer.connect());
    }

    @AfterEach
    void stop() {
        newServer.close();
        oldServer.close();
    }

    private void migrate(Consumer<Migrator> step, String... streams) {
        Migrator.Choices choices = new Migrator.Choices(List.of(streams), 0, Duration.ZERO);
        try (Migrator migrator = Migrator.connect(origin.endpoint(), target.endpoint(), choices, said::add)) {
            step.accept(migrator);
        }
    }

    private void restartTarget() throws Exception {
        newServer.restart();
        target = new Site(newServer.connect());
    }

    /** Does what a command would have done that was killed with the origin parked. */
    private void stopInTheSwitch(String stream) {
        migrate(Migrator::start);
        try (Api from = Migrator.connect(origin.endpoint(), "the origin");
                Api to = Migrator.connect(target.endpoint(), "Millrace")) {
            Move move = new Move(Servers.examine(from, to), stream, 0);
            move.origin.pauseConsumers(Duration.ZERO);
            move.freeze(move.standing(), move.origin.rawConfig());
        }
    }

    @Test
    void aStreamKeepsItsConfigMessagesAndDuplicateWindow() {
        origin.stream(
                "S",
                "'subjects':['in.>'],'max_msgs':50,'max_age':3600000000000,'discard':'new','deny_delete':true,"
                        + "'allow_direct':true,'allow_atomic':true,'first_seq':100,'metadata':{'team':'a'},"
                        + "'subject_transform':{'src':'>','dest':'t.>'},'republish':{'src':'>','dest':'out.>'}");
        ObjectNode config = (ObjectNode) origin.info("S").get("config");
        origin.publish("in.a", "Nats-Msg-Id", "first");
        migrate(Migrator::start);
        origin.publish("in.b", 3);
        migrate(Migrator::finish);

        assertThat(target.info("S").get("config")).isEqualTo(config);
        assertThat(target.contents("S")).hasSize(4).isEqualTo(origin.contents("S"));
        assertThat(target.publish("in.a", "Nats-Msg-Id", "first")).isEqualTo(100);
        assertThat(target.publish("in.a")).isEqualTo(104);
        assertThat(origin.request("in.a", "")).isNull();
    }

    @Test
    void whatTheOriginDeletedAfterItWasCopiedStaysDeletedAndItsSequencesStayUsed() throws Exception {
        origin.stream("S", "'subjects':['s.*']");
        for (int i = 0; i < 4; i++) {
            origin.publish("s.kept");
            origin.publish("s.purged");
        }
        migrate(Migrator::start);
        origin.api("STREAM.PURGE.S", "{'filter':'s.purged'}");
        origin.api("STREAM.MSG.DELETE.S", "{'seq':1}");
        origin.api("STREAM.MSG.DELETE.S", "{'seq':" + origin.publish("s.tail") + "}");
        migrate(Migrator::finish);
        restartTarget();

        assertThat(target.contents("S")).hasSize(3).isEqualTo(origin.contents("S"));
        assertThat(target.publish("s.next")).isEqualTo(10);
    }

    @Test
    void aLimitDoesNotTakeFromTheCopyWhatADeletionSavedAtTheOrigin() {
        origin.stream("S", "'subjects':['s'],'max_msgs_per_subject':2");
        origin.publish("s", 2);
        migrate(Migrator::start);
        origin.api("STREAM.MSG.DELETE.S", "{'seq':2}");
        origin.publish("s");
        migrate(Migrator::finish);

        assertThat(target.contents("S")).hasSize(2).isEqualTo(origin.contents("S"));
    }

    @Test
    void aBucketWithFarMoreRevisionsThanKeysIsTrimmedToo() {
        origin.stream("KV_b", "'subjects':['$KV.b.>'],'max_msgs_per_subject':1");
        origin.publish("$KV.b.cold");
        origin.publish("$KV.b.gone");
        migrate(Migrator::start);
        origin.api("STREAM.MSG.DELETE.KV_b", "{'seq':2}");
        for (int i = 0; i < 60_000; i++) {
            origin.client().publish("$KV.b.hot", new byte[0]);
        }
        long revision = origin.publish("$KV.b.hot");
        migrate(Migrator::finish);

        assertThat(target.contents("KV_b")).hasSize(2).isEqualTo(origin.contents("KV_b"));
        assertThat(target.publish("$KV.b.hot", "Nats-Expected-Last-Subject-Sequence", "" + revision))
                .isEqualTo(revision + 1);
    }

    @Test
    void aWorkQueueKeepsItsUnacknowledgedJobsAndNoOthers() throws Exception {
        origin.stream("Q", "'subjects':['q'],'retention':'workqueue'");
        origin.consumer("Q", "w", ",'ack_wait':30000000000");
        origin.publish("q", 8);
        migrate(Migrator::start);
        assertThat(origin.count("Q")).isEqualTo(8);
        List<Message> taken = origin.fetch("Q", "w", 5);
        List.of(0, 2, 4).forEach(index -> origin.ack(taken.get(index)));
        migrate(Migrator::finish);

        List<Message> fresh = target.fetch("Q", "w", 10);
        assertThat(sequences(fresh)).containsExactly(6L, 7L, 8L);
        fresh.forEach(target::ack);
        target.ack(taken.get(1));
        clock.advance(Duration.ofSeconds(31));
        assertThat(sequences(target.fetch("Q", "w", 10))).containsExactly(4L);
        assertThat(target.count("Q")).isEqualTo(1);
        assertThat(origin.count("Q")).isEqualTo(5);
    }

    @Test
    void anInterestStreamKeepsWhatAnyConsumerStillNeeds() throws Exception {
        origin.stream("I", "'subjects':['i'],'retention':'interest'");
        origin.consumer("I", "fast", "");
        origin.consumer("I", "slow", "");
        origin.publish("i", 4);
        migrate(Migrator::start);
        origin.fetch("I", "fast", 3).forEach(origin::ack);
        origin.fetch("I", "slow", 1).forEach(origin::ack);
        migrate(Migrator::finish);

        assertThat(sequences(target.fetch("I", "fast", 10))).containsExactly(4L);
        List<Message> slow = target.fetch("I", "slow", 10);
        assertThat(sequences(slow)).containsExactly(2L, 3L, 4L);
        slow.forEach(target::ack);
        assertThat(target.count("I")).isEqualTo(1);
    }

    @Test
    void aConsumerWhoseOpenMessagesAreUnknownStartsOverAtTheOldestOfThem() throws Exception {
        origin.stream("S", "'subjects':['s']");
        origin.publish("s", 3);
        origin.consumer("S", "c", ",'deliver_policy':'new','max_deliver':7");
        Object config = origin.api("CONSUMER.INFO.S.c", "").get("config");
        origin.publish("s", 4);
        origin.ack(origin.fetch("S", "c", 3).get(1));
        migrate(Migrator::finish);

        assertThat((Object) target.api("CONSUMER.INFO.S.c", "").get("config")).isEqualTo(config);
        assertThat(sequences(target.fetch("S", "c", 10))).containsExactly(4L, 5L, 6L, 7L);
    }

    @Test
    void aConsumerThatKeepsOrderByKeyLosesNoMessageThatItHeldBack() throws Exception {
        origin.stream("S", "'subjects':['s.*']");
        origin.publish("s.a", 2);
        origin.publish("s.b");
        origin.consumer("S", "c", ",'metadata':{'millrace.order_by':'subject'}");
        origin.fetch("S", "c", 2).forEach(origin::ack);
        migrate(Migrator::finish);

        assertThat(sequences(target.fetch("S", "c", 10))).contains(2L);
    }

    @Test
    void timesToLiveRunOnFromWhenEachMessageWasStored() {
        origin.stream("S", "'subjects':['s.*'],'allow_msg_ttl':true");
        origin.publish("s.brief", "Nats-TTL", "1m");
        origin.publish("s.lasting", "Nats-TTL", "1h");
        migrate(Migrator::start);
        clock.advance(Duration.ofSeconds(50));
        migrate(Migrator::finish);
        assertThat(target.count("S")).isEqualTo(2);

        clock.advance(Duration.ofSeconds(11));
        Await.untilAsserted(() -> assertThat(target.count("S")).isEqualTo(1));
    }

    @Test
    void countersObjectsAndSealedStreamsMove() throws Exception {
        origin.stream("C", "'subjects':['c'],'allow_msg_counter':true");
        origin.request("c", "", "Nats-Incr", "+5");
        origin.stream("SEALED", "'subjects':['sealed']");
        origin.publish("sealed");
        origin.api("STREAM.UPDATE.SEALED", "{'name':'SEALED','subjects':['sealed'],'sealed':true}");
        byte[] object = new byte[300_000];
        new Random(1).nextBytes(object);
        origin.client()
                .objectStoreManagement()
                .create(ObjectStoreConfiguration.builder("files").build());
        origin.client().objectStore("files").put("f", object);
        migrate(Migrator::finish);

        assertThat(target.request("c", "", "Nats-Incr", "+1").get("val").asString())
                .isEqualTo("6");
        assertThat(target.info("SEALED").at("/config/sealed").asBoolean()).isTrue();
        ByteArrayOutputStream read = new ByteArrayOutputStream();
        target.client().objectStore("files").get("f", read);
        assertThat(read.toByteArray()).isEqualTo(object);
    }

    @Test
    void sourcesAndMirrorsGoOnWhereTheyWere() {
        origin.stream("UP", "'subjects':['up']");
        origin.stream("ALL", "'sources':[{'name':'UP'}]");
        origin.stream("MIRROR", "'mirror':{'name':'UP'}");
        origin.publish("up", 3);
        Await.untilAsserted(
                () -> assertThat(origin.count("ALL") + origin.count("MIRROR")).isEqualTo(6));
        assertThatThrownBy(() -> migrate(Migrator::start, "ALL")).isInstanceOf(ClientException.class);
        assertThat(said).contains("ALL: blocked: it reads 'UP', which must be moved first or with it");
        migrate(Migrator::finish);
        target.publish("up");

        for (String reader : List.of("ALL", "MIRROR")) {
            Await.untilAsserted(() -> assertThat(target.count(reader)).isEqualTo(4));
        }
        assertThat(target.contents("ALL")).startsWith(origin.contents("ALL").toArray(String[]::new));
        assertThat(target.info("ALL").at("/sources/0/seq").asLong()).isEqualTo(4);
    }

    @Test
    void aWorkQueueDoesNotSourceItsFinishedJobsAgain() throws Exception {
        origin.stream("UP", "'subjects':['up.*']");
        origin.stream("Q", "'retention':'workqueue','sources':[{'name':'UP','filter_subject':'up.job'}]");
        origin.consumer("Q", "w", "");
        origin.publish("up.job", 3);
        Await.untilAsserted(() -> assertThat(origin.count("Q")).isEqualTo(3));
        origin.fetch("Q", "w", 3).forEach(origin::ack);
        migrate(Migrator::finish);
        target.publish("up.job");

        Await.untilAsserted(
                () -> assertThat(target.info("Q").at("/sources/0/seq").asLong()).isEqualTo(4));
        assertThat(target.count("Q")).isOne();
    }

    @Test
    void aSwitchThatWasCutShortIsFinishedByRunningItAgain() throws Exception {
        origin.stream("S", "'subjects':['s']");
        origin.consumer("S", "c", "");
        origin.publish("s", 2);
        stopInTheSwitch("S");
        restartTarget();
        migrate(Migrator::status);
        assertThat(said).last().asString().contains("stopped in the switch");
        migrate(Migrator::finish);
        migrate(Migrator::finish);
        migrate(Migrator::abort);

        assertThat(target.publish("s")).isEqualTo(3);
        assertThat(target.fetch("S", "c", 10)).hasSize(3);
        assertThat(origin.request("s", "")).isNull();
    }

    @Test
    void anAbortPutsTheOriginBackAsItWas() throws Exception {
        origin.stream("S", "'subjects':['s']");
        origin.consumer("S", "c", "");
        origin.publish("s");
        Object config = origin.info("S").get("config");
        stopInTheSwitch("S");
        migrate(Migrator::abort);

        assertThat((Object) origin.info("S").get("config")).isEqualTo(config);
        assertThat(origin.publish("s")).isEqualTo(2);
        assertThat(origin.fetch("S", "c", 10)).hasSize(2);
        assertThat(target.api("STREAM.NAMES", "").get("total").asLong()).isZero();
    }

    @Test
    void aPromotionThatIsRefusedPutsTheOriginBackInService(@TempDir Path store) throws Exception {
        try (TestServer small = TestServer.start(store, 1, new ManualClock(), "jetstream { max_file_store: 10MB }")) {
            target = new Site(small.connect());
            origin.stream("S", "'subjects':['s'],'max_bytes':20000000");
            origin.consumer("S", "c", "");

            assertThatThrownBy(() -> migrate(Migrator::finish))
                    .hasMessageContainingAll("insufficient storage", "the origin is in service again");
            origin.publish("s");
            assertThat(origin.fetch("S", "c", 1)).hasSize(1);
            assertThat(target.request("s", "")).isNull();
        }
    }

    @Test
    void anApplicationCannotPromoteTheCopyOrTakeItsSubjects() {
        origin.stream("S", "'subjects':['s']");
        migrate(Migrator::start);

        assertThat(target.request("$JS.API.STREAM.UPDATE.S", "{'name':'S','subjects':['s']}")
                        .toString())
                .contains("the stream is being migrated");
        assertThat(target.request("$JS.API.STREAM.CREATE.T", "{'name':'T','subjects':['s']}")
                        .toString())
                .contains("subjects overlap");
        assertThat(target.request("s", "")).isNull();
    }

    @Test
    void malformedStepsAreRefusedAndAStreamInServiceTakesNone() {
        origin.stream("S", "'subjects':['s']");
        migrate(Migrator::start);
        for (String step : List.of(
                "NONE", "STORE.0.1", "STORE.0.1.0.9.cw", "STORE.5.6.0.0.cw", "STORE.0.1.0.0.IA", "ADOPT_CONSUMER")) {
            assertThat(target.request("$JS.API.MIGRATE.S." + step, "{}").has("error"))
                    .as(step)
                    .isTrue();
        }
        migrate(Migrator::finish);

        assertThat(target.request("$JS.API.MIGRATE.S.TRIM", "{'last_seq':9}")).isNull();
        assertThat(target.publish("s")).isEqualTo(1);
    }

    @Test
    void aStreamThatMillraceHasOfItsOwnOrThatWasCreatedAnewIsLeftAlone() {
        origin.stream("ANEW", "'subjects':['anew']");
        origin.publish("anew");
        migrate(Migrator::start);
        origin.api("STREAM.DELETE.ANEW", "");
        oldClock.advance(Duration.ofSeconds(1));
        origin.stream("ANEW", "'subjects':['anew']");
        origin.stream("OWN", "'subjects':['a']");
        target.stream("OWN", "'subjects':['b']");
        target.publish("b");

        assertThatThrownBy(() -> migrate(Migrator::finish)).hasMessageContaining("2 stream(s) cannot be moved");
        migrate(Migrator::abort);
        assertThat(target.count("OWN")).isEqualTo(1);
        assertThat(target.api("STREAM.NAMES", "").get("total").asLong()).isEqualTo(1);
    }
}
