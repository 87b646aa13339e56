package io.millrace.jetstream.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jetstream.api.StreamHandle;
import io.millrace.sim.SimDisk;
import io.millrace.sim.SimServer;
import io.millrace.sim.model.Msg;
import io.millrace.store.MessageStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MessageTtlTest extends TimedScenario {
    private static final String MARKER = block("Nats-Marker-Reason: MaxAge", "Nats-TTL: 1m0s", "Nats-Rollup: sub");

    @Test
    void eachMessageGoesWhenItsOwnTtlRunsOut() {
        stream(Map.of("allow_msg_ttl", true));
        publish("s.plain");
        publish("s.centuries", "Nats-TTL: 99999999999999999999");
        publish("s.seconds", "Nats-TTL: 3");
        publish("s.duration", "Nats-TTL: 1500ms");
        pass(1.4);
        assertThat(subjects()).hasSize(4);
        pass(0.2);
        assertThat(subjects()).containsExactly("s.plain", "s.centuries", "s.seconds");
        pass(1.5);
        assertThat(subjects()).containsExactly("s.plain", "s.centuries");
    }

    @Test
    void aTtlThatIsMalformedOrNotAllowedStoresNothing() {
        stream(Map.of());
        assertThat(refusalOf("s.a", "Nats-TTL: 5s")).isEqualTo(10166);
        assertThat(refusalOf("s.a", "Nats-TTL: soon")).isEqualTo(10165);
        update(Map.of("allow_msg_ttl", true));
        for (String ttl : List.of("0", "0s", "-5", "+5", "1.5", "999ms", "1d", "2562048h")) {
            assertThat(refusalOf("s.a", "Nats-TTL: " + ttl)).as(ttl).isEqualTo(10165);
        }
        assertThat(state("last_seq")).isZero();
    }

    @Test
    void onlyNeverOutlivesTheMaximumAge() {
        stream(Map.of("allow_msg_ttl", true, "max_age", 10 * SECOND));
        publish("s.first", "Nats-TTL: never");
        publish("s.long", "Nats-TTL: 1h");
        publish("s.second", "Nats-TTL: NEVER");
        pass(11);
        publish("s.later");
        server.stop();
        server.start();
        assertThat(subjects()).containsExactly("s.first", "s.second", "s.later");
        killFor(11);
        assertThat(subjects()).containsExactly("s.first", "s.second");
    }

    @Test
    void theLastMessageOfASubjectLeavesAMarkerThatLeavesNone() {
        stream(Map.of("subject_delete_marker_ttl", 60 * SECOND, "max_age", 100 * SECOND));
        publish("s.aged");
        publish("s.aged");
        publish("s.timed", "Nats-TTL: 70");
        publish("s.purged", "KV-Operation: PURGE");
        publish("s.kept", "Nats-TTL: never");
        publish("s.kept");
        pass(101);
        assertThat(subjects()).containsExactly("s.kept", "s.timed", "s.aged");
        assertThat(stored().subList(1, 3))
                .allMatch(marker ->
                        marker.headers().equals(MARKER) && marker.payload().isEmpty());
        pass(60);
        assertThat(subjects()).containsExactly("s.kept");
        assertThat(state("last_seq")).isEqualTo(8);
    }

    @Test
    void aTtlIsRaisedToThatOfMarkersUnlessASubjectHoldsOneMessage() {
        stream(Map.of("subject_delete_marker_ttl", 60 * SECOND));
        publish("s.raised", "Nats-TTL: 1s", "Colour: red");
        update(Map.of("max_msgs_per_subject", 1));
        publish("s.brief", "Nats-TTL: 1s");
        pass(2);
        assertThat(stored()).extracting(Msg::headers).containsExactly(block("Colour: red", "Nats-TTL: 60"), MARKER);
    }

    @Test
    void aFullStreamTakesAMarkerInPlaceOfItsMessageAndOneTooSmallGoesWithout() {
        stream(Map.of("subject_delete_marker_ttl", 60 * SECOND, "max_msgs", 1, "discard", "new"));
        publish("s.a", "Nats-TTL: 60");
        pass(61);
        assertThat(stored()).extracting(Msg::headers).containsExactly(MARKER);
        pass(60);
        update(Map.of("max_msg_size", 50));
        publish("s.a", "Nats-TTL: 60");
        pass(61);
        assertThat(stored()).isEmpty();
    }

    @Test
    void aSealedStreamStillExpiresMessages() {
        stream(Map.of("allow_msg_ttl", true));
        publish("s.a", "Nats-TTL: 5");
        update(Map.of("sealed", true));
        pass(6);
        assertThat(stored()).isEmpty();
    }

    @Test
    void aSealedStreamThatOwesMarkersKeepsItsMessages() {
        stream(Map.of("subject_delete_marker_ttl", SECOND));
        publish("s.a", "Nats-TTL: 5");
        update(Map.of("sealed", true));
        pass(600);
        assertThat(subjects()).containsExactly("s.a");
    }

    @Test
    void aMirrorHeedsNeverAtOnceAndOtherTtlsFromWhenItAllowsThem() {
        server.call("STREAM.CREATE.O", Map.of("name", "O", "subjects", List.of("s.>"), "allow_msg_ttl", true));
        stream(Map.of("subjects", List.of(), "mirror", Map.of("name", "O"), "max_age", 100 * SECOND));
        publish("s.kept", "Nats-TTL: never");
        publish("s.brief", "Nats-TTL: 5");
        publish("s.longer", "Nats-TTL: 50");
        publish("s.plain");
        pass(20);
        assertThat(subjects()).hasSize(4);
        update(Map.of("allow_msg_ttl", true));
        killFor(0);
        assertThat(subjects()).containsExactly("s.kept", "s.longer", "s.plain");
        pass(31);
        assertThat(subjects()).containsExactly("s.kept", "s.plain");
        pass(50);
        assertThat(subjects()).containsExactly("s.kept");
    }

    @Test
    void deadlinesSurviveAKillAndTheLossOfEveryIndex() {
        stream(Map.of("allow_msg_ttl", true, "allow_msg_schedules", true));
        publishMany(3000, "s.checkpointed.", "Nats-TTL: 100");
        publish("s.plan", "Nats-Schedule: @at 2030-01-01T00:03:00Z", "Nats-Schedule-Target: s.out");
        pass(30);
        publish("s.journaled", "Nats-TTL: 100");
        server.kill();
        assertThat(files(".idx")).isNotEmpty().allSatisfy(server.disk()::remove);
        server.start();
        assertThat(state("messages")).isEqualTo(3002);
        pass(80);
        assertThat(subjects()).containsExactly("s.plan", "s.journaled");
        pass(80);
        assertThat(subjects()).containsExactly("s.out");
    }

    @Test
    void lostMessagesThatArePutBackHaveTheirDeadlinesAgain() {
        stream(Map.of("allow_msg_ttl", true, "allow_msg_schedules", true, "max_age", 1000 * SECOND));
        publish("s.kept", "Nats-TTL: never");
        publish("s.brief", "Nats-TTL: 500");
        publish("s.plan", "Nats-Schedule: @at 2030-01-01T00:10:00Z", "Nats-Schedule-Target: s.out");
        server.stop();
        Path segment = files(".seg").get(0);
        byte[] backup = server.disk().content(segment);
        server.disk().remove(segment);
        server.start();
        assertThat(stored()).isEmpty();
        simulation.log().clear();
        server.stop();
        server.disk().put(segment, backup);
        server.start();
        pass(1);
        killFor(0);
        pass(550);
        assertThat(subjects()).containsExactly("s.kept", "s.plan");
        pass(550);
        assertThat(subjects()).containsExactly("s.kept", "s.out");
    }

    @Test
    void aStartOpensNoMessagesForDeadlinesAndWaitingWritesNothing() {
        stream(Map.of("allow_msg_ttl", true, "allow_msg_schedules", true));
        publishMany(3000, "s.", "Nats-TTL: 9h", "Nats-Schedule: @daily", "Nats-Schedule-Target: s.out");
        server.stop();
        List<Path> touched = new ArrayList<>();
        server.disk().observe((operation, path) -> touched.add(path));
        server.start();
        pass(1);
        assertThat(touched).isNotEmpty().noneMatch(path -> path.toString().matches(".*\\.(seg|idx)"));

        pass(60);
        List<SimDisk.Operation> whileIdle = new ArrayList<>();
        server.disk().observe((operation, path) -> whileIdle.add(operation));
        pass(600);
        assertThat(whileIdle).doesNotContain(SimDisk.Operation.WRITE);
    }

    @Test
    void manyMessagesThatFallDueAtOnceGoASliceATurn() {
        int count = 3 * Allowance.PER_TURN;
        stream(Map.of("allow_msg_ttl", true, "storage", "memory"));
        publishMany(count, "s.", "Nats-TTL: 5");
        StreamHandle handle = simulation.await(server.jetStream().streams("$G")).get(0);
        MessageStore messages =
                simulation.await(handle.read(stream -> stream.storage().messages()));
        List<Long> leftAfterEachTask = new ArrayList<>();
        simulation.runUntil(
                () -> leftAfterEachTask.add(messages.count()) && messages.count() == 0, Duration.ofSeconds(6));
        assertThat(leftAfterEachTask).startsWith((long) count).endsWith(0L);
        for (int i = 1; i < leftAfterEachTask.size(); i++) {
            assertThat(leftAfterEachTask.get(i - 1) - leftAfterEachTask.get(i)).isLessThanOrEqualTo(Allowance.PER_TURN);
        }
    }

    private List<Path> files(String suffix) {
        return server.disk().files(SimServer.STORE).stream()
                .filter(file -> file.toString().endsWith(suffix))
                .toList();
    }
}
