package io.millrace.jetstream.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.model.Msg;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ScheduleTest extends TimedScenario {
    private static final String IN_A_MINUTE = "@at 2030-01-01T01:01:00+01:00";
    private static final Path BALLAST = Path.of("/data/ballast");
    private static final String STOP = "Nats-Schedule-Next: purge";

    @BeforeEach
    void createTheStream() {
        stream(Map.of("allow_msg_schedules", true, "allow_msg_ttl", true));
    }

    @Test
    void aDelayedMessageTakesThePlaceOfItsScheduleAndKeepsOnlyItsOwnHeaders() {
        schedule("s.plan", IN_A_MINUTE, "Colour: red", "Nats-Msg-Id: 1", "Nats-Expected-Stream: S", "Nats-TTL: 1h");
        pass(59);
        assertThat(subjects()).containsExactly("s.plan");
        pass(2);
        assertThat(stored()).singleElement().satisfies(fired -> {
            assertThat(fired.subject()).isEqualTo("s.out");
            assertThat(fired.headers()).isEqualTo(block("Colour: red", "Nats-Scheduler: s.plan", STOP));
            assertThat(fired.payload()).isEqualTo("body of s.plan");
        });
    }

    @Test
    void aTimeInThePastFiresAtOnceAndOneCenturiesAwayDoesNot() {
        schedule("s.past", "@at 0001-01-01T00:00:00Z");
        schedule("s.future", "@at 9999-01-01T00:00:00Z");
        pass(0.1);
        assertThat(subjects()).containsExactly("s.future", "s.out");
    }

    @Test
    void aRepeatingScheduleSaysWhenItFiresNextAndMakesUpForDowntimeOnce() {
        schedule("s.plan", "@every 10s");
        pass(21);
        killFor(0);
        killFor(79);
        pass(1);
        killFor(0);
        pass(10);
        assertThat(nextTimes())
                .containsExactly(
                        "2030-01-01T00:00:20Z", "2030-01-01T00:00:30Z", "2030-01-01T00:01:50Z", "2030-01-01T00:02:00Z");
    }

    @Test
    void aCronScheduleKeepsTheTimeOfItsZone() {
        schedule("s.plan", "0 31 5 * * *", "Nats-Schedule-Time-Zone: Asia/Kolkata");
        pass(61);
        assertThat(nextTimes()).containsExactly("2030-01-02T05:31:00+05:30");
    }

    @Test
    void aSampleIsTheLastMessageOfTheSourceOrElseTheSchedulesOwn() {
        schedule("s.plan", "@every 10s", "Nats-Schedule-Source: s.sensor", "Colour: red");
        pass(11);
        send("s.sensor", "old");
        send("s.sensor", "new", "Colour: blue", "Nats-Msg-Id: 1");
        pass(20);
        assertThat(stored("s.out"))
                .extracting(fired -> fired.header("Colour") + " " + fired.payload())
                .containsExactly("red body of s.plan", "blue new", "blue new");
    }

    @Test
    void firedMessagesRollUpAndExpireAsTheScheduleSays() {
        schedule("s.plan", "@every 10s", "Nats-Schedule-Rollup: sub", "Nats-Schedule-TTL: 15s", "Nats-TTL: 35");
        pass(34);
        assertThat(nextTimes()).containsExactly("2030-01-01T00:00:40Z");
        pass(12);
        assertThat(stored()).isEmpty();
    }

    @Test
    void aScheduleWhoseTtlRanOutDuringDowntimeDoesNotFire() {
        schedule("s.plan", IN_A_MINUTE, "Nats-TTL: 2m");
        killFor(180);
        pass(1);
        assertThat(state("last_seq")).isEqualTo(1);
        assertThat(stored()).isEmpty();
    }

    @Test
    void aScheduleEndsWhenItIsDeletedPurgedReplacedOrFollowedByAnotherMessage() {
        Stream.of("s.deleted", "s.purged", "s.replaced", "s.followed").forEach(each -> schedule(each, "@every 10s"));
        server.call("STREAM.MSG.DELETE.S", Map.of("seq", 1));
        server.call("STREAM.PURGE.S", Map.of("filter", "s.purged"));
        schedule("s.replaced", "@daily");
        publish("s.followed");
        killFor(60);
        pass(60);
        assertThat(stored()).extracting(Msg::toString).containsExactly("4:s.followed", "5:s.replaced", "6:s.followed");
    }

    @Test
    void aMessageStopsAScheduleOnlyIfItIsStored() {
        schedule("s.plan", IN_A_MINUTE);
        String subject = "Nats-Expected-Last-Subject-Sequence-Subject: s.plan";
        assertThat(refusalOf(
                        "s.off", "Nats-Scheduler: s.plan", STOP, subject, "Nats-Expected-Last-Subject-Sequence: 7"))
                .isEqualTo(10071);
        publish("s.off", "Nats-Scheduler: s.plan", STOP, subject, "Nats-Expected-Last-Subject-Sequence: 1");
        pass(120);
        assertThat(subjects()).containsExactly("s.off");
    }

    @Test
    void aClientCanNeitherPurgeOrdinaryMessagesNorMoveAScheduleByNamingIt() {
        publish("s.data");
        schedule("s.plan", IN_A_MINUTE);
        assertThat(List.of(
                        refusalOf("s.a", "Nats-Scheduler: s.data", STOP),
                        refusalOf("s.a", "Nats-Scheduler: s.*", STOP),
                        refusalOf("s.plan", "Nats-Scheduler: s.plan", STOP),
                        refusalOf("s.a", STOP),
                        refusalOf("s.a", "Nats-Scheduler: s.plan", "Nats-Schedule-Next: 2040-01-01T00:00:00Z")))
                .containsOnly(10212);
        assertThat(subjects()).containsExactly("s.data", "s.plan");
    }

    @Test
    void eachFaultOfAScheduleHasItsOwnCodeAndStoresNothing() {
        Map.ofEntries(
                        Map.entry("Nats-Schedule: soon", 10189),
                        Map.entry("Nats-Schedule-Target: elsewhere", 10190),
                        Map.entry("Nats-Schedule-Target: s.plan", 10190),
                        Map.entry("Nats-Schedule-Target: s.*", 10190),
                        Map.entry("Nats-Schedule-TTL: 0", 10191),
                        Map.entry("Nats-Schedule-Rollup: all", 10192),
                        Map.entry("Nats-Rollup: all", 10192),
                        Map.entry("Nats-Schedule-Source: s.out", 10203),
                        Map.entry("Nats-Schedule-Source: elsewhere", 10203),
                        Map.entry("Nats-Schedule-Time-Zone: +02:00", 10223),
                        Map.entry("Nats-Schedule-Time-Zone: ", 10223))
                .forEach((fault, code) -> assertThat(
                                refusalOf("s.plan", fault, "Nats-Schedule: @hourly", "Nats-Schedule-Target: s.out"))
                        .as(fault)
                        .isEqualTo(code));
        assertThat(state("last_seq")).isZero();
    }

    @Test
    void aMessageThatTheStreamRefusesIsSkippedAndReported() {
        send("s.large", "x".repeat(500));
        update(Map.of("max_msg_size", 300));
        schedule("s.once", IN_A_MINUTE, "Nats-Schedule-Source: s.large");
        schedule("s.again", "@every 50s", "Nats-Schedule-Source: s.large");
        pass(70);
        assertThat(simulation.log()).singleElement().asString().contains("'S' refuses", "exceeds maximum");
        update(Map.of("max_msg_size", -1));
        killFor(0);
        pass(31);
        assertThat(subjects()).containsExactly("s.large", "s.once", "s.again", "s.out");
    }

    @Test
    void aScheduleWaitsForRoomOnTheDisk() {
        schedule("s.plan", IN_A_MINUTE);
        server.stop();
        server.disk().setCapacity(16 << 20);
        server.start();
        server.disk().put(BALLAST, new byte[(int) server.disk().freeBytes(BALLAST) - (2 << 20)]);
        // The store looks at the disk when it has written something.
        publish("s.last", "Nats-TTL: 5");
        pass(90);
        assertThat(refusalOf("s.a")).isEqualTo(10077);
        assertThat(subjects()).containsExactly("s.plan");
        server.disk().remove(BALLAST);
        pass(2);
        assertThat(subjects()).containsExactly("s.out");
    }

    @Test
    void aSealedStreamFiresNothing() {
        schedule("s.plan", "@every 1s");
        update(Map.of("sealed", true));
        pass(600);
        assertThat(subjects()).containsExactly("s.plan");
    }

    @Test
    void aFiredMessageIsTransformedLikeAnyOther() {
        update(Map.of("subject_transform", Map.of("src", "s.out", "dest", "s.moved")));
        schedule("s.plan", IN_A_MINUTE);
        pass(61);
        assertThat(subjects()).containsExactly("s.moved");
    }

    @Test
    void moreSchedulesThanOneTurnTakesEachFireOnceAndInOrder() {
        int count = 2 * Allowance.PER_TURN / Allowance.MESSAGE_COST;
        publishMany(count, "s.plan.", "Nats-Schedule: " + IN_A_MINUTE, "Nats-Schedule-Target: s.out");
        killFor(120);
        pass(5);
        assertThat(stored())
                .extracting(
                        fired -> Integer.valueOf(fired.header("Nats-Scheduler").substring("s.plan.".length())))
                .hasSize(count)
                .isSorted()
                .doesNotHaveDuplicates();
    }

    private void schedule(String subject, String pattern, String... more) {
        Stream<String> headers = Stream.of("Nats-Schedule: " + pattern, "Nats-Schedule-Target: s.out");
        publish(subject, Stream.concat(headers, Stream.of(more)).toArray(String[]::new));
    }

    private List<String> nextTimes() {
        return stored("s.out").stream()
                .map(fired -> fired.header("Nats-Schedule-Next"))
                .toList();
    }
}
