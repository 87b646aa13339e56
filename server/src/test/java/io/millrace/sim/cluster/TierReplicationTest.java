package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.BucketException.Fault;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimBucket.Call;
import io.millrace.sim.SimServer;
import io.millrace.store.Lookahead;
import io.millrace.store.MessageStore;
import io.millrace.store.TierAudit;
import io.millrace.store.tier.Parcels;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class TierReplicationTest extends WithCluster {
    private static final int PAYLOAD_BYTES = 1000;

    private final SimBucket bucket = cluster.tiered(Map.of("millrace.local_bytes", "0")).bucket;
    private final List<String> payloads = new ArrayList<>();

    private void startWith(int replicas, int messages) {
        cluster.start();
        cluster.create("S", Map.of("num_replicas", replicas));
        fill(messages);
        runFor(5);
    }

    /** Subjects {@code S.0} to {@code S.2} take turns. */
    private void fill(int messages) {
        IntStream.range(payloads.size(), payloads.size() + messages).forEach(number -> {
            payloads.add("m" + number + ";");
            cluster.publish("S." + number % 3, "m" + number + ";" + " ".repeat(PAYLOAD_BYTES));
        });
    }

    private void update(String field, Object value) {
        ObjectNode config = (ObjectNode) cluster.call("STREAM.INFO.S", Map.of()).get("config");
        assertThat(cluster.ask(
                                "$JS.API.STREAM.UPDATE.S",
                                "",
                                config.putPOJO(field, value).toString())
                        .get("error"))
                .isNull();
        cluster.awaitHealth();
        runFor(5);
    }

    private static MessageStore messagesOf(SimMember member) {
        return member.copyOf("S").storage().messages();
    }

    private static long dataFilesOf(SimMember member) {
        return member.disk().files(SimServer.STORE).stream()
                .filter(file -> file.toString().endsWith(".seg"))
                .count();
    }

    private long bytesSentTo(SimMember member) {
        return cluster.members.stream()
                .mapToLong(from -> cluster.network.way(from.name, member.name).linkBytes)
                .sum();
    }

    @Test
    void eachObjectIsUploadedOnceAndEveryReplicaFreesItsDisk() {
        startWith(3, 100);

        assertThat(bucket.objects()).hasSize(bucket.requests(Call.PUT)).hasSizeGreaterThan(20);
        assertThat(bucket.requests(Call.GET)).as("one check of each").isEqualTo(bucket.requests(Call.PUT));
        assertThat(cluster.members).allMatch(member -> dataFilesOf(member) <= 2);
        cluster.members.forEach(member -> TierAudit.assertTidy(member.store()));
        assertThat(agreedPayloads("S")).isEqualTo(payloads);
    }

    @Test
    void aWipedReplicaFetchesNoTieredMessageFromTheBucketOrFromItsPeer() {
        startWith(3, 200);
        SimMember wiped = cluster.followersOf("S").get(0);
        wiped.kill();
        wiped.wipe();
        int gets = bucket.requests(Call.GET);
        long sent = bytesSentTo(wiped);

        cluster.start();
        runFor(2);

        assertThat(bucket.requests(Call.GET)).isEqualTo(gets);
        assertThat(bytesSentTo(wiped) - sent).isLessThan(200 * PAYLOAD_BYTES / 4);
        wiped.cutPower();
        cluster.start();
        assertThat(agreedPayloads("S")).isEqualTo(payloads);
        assertThat(simulation.log()).noneMatch(line -> line.contains("damaged"));
    }

    @Test
    void scalingAndMovingTouchNoObjectAndDeletionTakesThemAll() {
        startWith(1, 60);
        SimMember first = cluster.leaderOf("S");
        Set<String> keys = Set.copyOf(bucket.objects().keySet());
        int gets = bucket.requests(Call.GET);

        update("num_replicas", 3);
        update("num_replicas", 1);
        update("placement", Map.of("tags", List.of(SimCluster.tagAvoiding(first.name))));

        assertThat(cluster.holdersOf("S")).hasSize(1).doesNotContain(first);
        assertThat(bucket.objects().keySet()).containsAll(keys);
        assertThat(bucket.requests(Call.DELETE)).isZero();
        assertThat(bucket.requests(Call.GET) - gets)
                .as("requests but the checks of new objects")
                .isEqualTo(bucket.objects().size() - keys.size());
        fill(20);
        assertThat(agreedPayloads("S")).isEqualTo(payloads);

        cluster.call("STREAM.DELETE.S", Map.of());
        cluster.assertTierSettles();
        assertThat(bucket.objects()).isEmpty();
    }

    @Test
    void anErasureThatItsLeaderCouldNotFinishIsFinishedByTheNext() {
        startWith(3, 40);
        bucket.fail(Fault.OUTAGE);
        SimMember leader = cluster.leaderOf("S");
        assertThat(request(leader, "$JS.API.STREAM.MSG.DELETE.S", "{\"seq\":8}").isSuccess())
                .isFalse();
        assertThat(bucket.holds(payloads.get(7))).isTrue();

        leader.cutPower();
        bucket.mend();
        runFor(15);

        assertThat(bucket.holds(payloads.remove(7))).isFalse();
        cluster.start();
        cluster.assertTierSettles();
        assertThat(agreedPayloads("S")).isEqualTo(payloads);
    }

    @Test
    void aMissingObjectIsReportedOnceAndLostOnEveryReplica() {
        startWith(3, 40);
        long last = messagesOf(s1).parcels().all().get(0).parcel().last();
        bucket.objects().pollFirstEntry();

        cluster.ask("$JS.API.STREAM.MSG.GET.S", "", "{\"seq\":1}");

        assertThat(agreedPayloads("S")).isEqualTo(payloads.subList((int) last, payloads.size()));
        assertThat(errors())
                .filteredOn(line -> line.contains("lost"))
                .singleElement()
                .asString()
                .contains("1-" + last);
    }

    @Test
    void aFollowerThatMissedAReplacedObjectDeclaresNoLossWhenItLeads() {
        startWith(3, 40);
        SimMember behind = cluster.followersOf("S").get(0);
        cluster.members.forEach(from -> cluster.network.way(from.name, behind.name).isBlocked = true);
        assertThat(request(cluster.leaderOf("S"), "$JS.API.STREAM.MSG.DELETE.S", "{\"seq\":2}")
                        .isSuccess())
                .isTrue();
        payloads.remove(1);
        // As a reader's lookahead would.
        behind.copyOf("S")
                .shard()
                .execute(() -> new Lookahead(behind.copyOf("S").storage(), from -> from).at(1));
        runFor(1);
        assertThat(messagesOf(behind).isWarm(1)).isFalse();

        cluster.network.heal();
        cluster.awaitHealth();
        cluster.call("STREAM.LEADER.STEPDOWN.S", Map.of("placement", Map.of("preferred", behind.name)));
        cluster.awaitHealth();

        assertThat(cluster.leaderOf("S")).isEqualTo(behind);
        assertThat(agreedPayloads("S")).isEqualTo(payloads);
    }

    @Test
    void aReplicaThatIsFilledWhileMessagesAreRemovedKnowsHowMuchOfEachObjectIsLive() {
        startWith(3, 400);
        SimMember wiped = cluster.followersOf("S").get(0);
        SimMember leader = cluster.leaderOf("S");
        wiped.kill();
        wiped.wipe();
        cluster.network.way(leader.name, wiped.name).mostDelayNanos = 100_000_000;
        wiped.start();
        simulation.runUntil(
                () -> wiped.isUp()
                        && wiped.copyOf("S") != null
                        && messagesOf(wiped).count() > 0,
                SimCluster.PATIENCE);

        leader.client().publish("$JS.API.STREAM.PURGE.S", "inbox", "", "{\"filter\":\"S.0\"}");
        cluster.awaitHealth();

        assertThat(messagesOf(wiped).parcels().all().stream().map(Parcels.Entry::liveBytes))
                .containsExactlyElementsOf(messagesOf(leader).parcels().all().stream()
                        .map(Parcels.Entry::liveBytes)
                        .toList());
    }

    @Test
    void aNewLeadersSegmentWithNothingLeftToUploadHoldsUpNoLaterOne() {
        cluster.start();
        cluster.create("S", Map.of("num_replicas", 3));
        fill(2);
        SimMember next = cluster.followersOf("S").get(0);
        // From here on its segments end two messages after the leader's.
        cluster.stop(next);
        cluster.start();
        fill(4);
        runFor(2);
        assertThat(messagesOf(next).parcels().through()).isEqualTo(4);
        for (int sequence : List.of(5, 6)) {
            cluster.call("STREAM.MSG.DELETE.S", Map.of("seq", sequence, "no_erase", true));
        }
        cluster.call("STREAM.LEADER.STEPDOWN.S", Map.of("placement", Map.of("preferred", next.name)));

        fill(40);
        runFor(5);

        assertThat(cluster.members).allMatch(member -> dataFilesOf(member) <= 2);
    }

    @Test
    void withASyncIntervalNoPowerCutMakesAMajorityForgetThatAnObjectWasReplaced() {
        cluster.members.forEach(member -> member.server.withSyncInterval(Duration.ofSeconds(30)));
        startWith(3, 40);
        runFor(31);
        SimMember leader = cluster.leaderOf("S");
        List<SimMember> followers = cluster.followersOf("S");
        cluster.call("STREAM.PURGE.S", Map.of("seq", 12));
        simulation.runUntil(() -> bucket.requests(Call.DELETE) > 0, SimCluster.PATIENCE);

        cluster.members.forEach(SimMember::cutPower);
        followers.forEach(SimMember::start);
        runFor(10);
        leader.start();

        assertThat(agreedPayloads("S")).isEqualTo(payloads.subList(11, 40));
        assertThat(errors()).isEmpty();
    }
}
