package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.BucketException.Fault;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimBucket.Call;
import io.millrace.sim.SimBucket.Mishap;
import io.millrace.store.StreamStorage;
import io.millrace.store.TierAudit;
import io.millrace.store.tier.Parcels;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Fills a tiered stream, erases and thins it, and has the bucket refuse or mishandle requests. */
final class Tiering extends Workload {
    static final String STREAM = "TIER";

    private final SimBucket bucket;
    private final List<Call> calls;
    private final List<Mishap> mishaps;
    private final TreeMap<Long, String> kept = new TreeMap<>();
    private final Set<Long> erased = new TreeSet<>();

    /** With {@code sparesReads}, the test itself can read every message at any time. */
    Tiering(SimCluster cluster, boolean sparesReads) {
        super(cluster);
        this.bucket = cluster.bucket;
        this.calls = Stream.of(Call.values())
                .filter(call -> !sparesReads || call != Call.GET)
                .toList();
        // A run does not last until a late request has landed.
        this.mishaps = Stream.of(Mishap.values())
                .filter(mishap -> mishap != Mishap.PUT_FAILS_AND_LANDS_LATE)
                .filter(mishap -> !sparesReads || mishap != Mishap.BODY_CUT_MIDWAY)
                .toList();
    }

    @Override
    void begin() {
        cluster.create(STREAM, Map.of());
        repeat(300, this::publish);
        repeat(1500, this::erase);
        repeat(
                4000,
                done -> clients.api("STREAM.PURGE." + STREAM, Map.of("filter", STREAM + ".junk"), reply -> done.run()));
        repeat(2000, this::disturbBucket);
    }

    private void publish(Runnable done) {
        String id = "tiered-" + tick() + ";";
        boolean isJunk = random.nextBoolean();
        clients.insist(STREAM + (isJunk ? ".junk" : ".kept"), clients.withId(id), id + " ".repeat(600), reply -> {
            assertThat(reply.error()).as("the answer to %s", id).isZero();
            if (!isJunk) {
                kept.put(reply.json().get("seq").asLong(), id);
            }
            done.run();
        });
    }

    private void erase(Runnable done) {
        Long sequence = kept.isEmpty() ? null : kept.ceilingKey(random.nextLong(kept.lastKey()));
        if (sequence == null) {
            done.run();
            return;
        }
        kept.remove(sequence);
        erased.add(sequence);
        clients.api("STREAM.MSG.DELETE." + STREAM, Map.of("seq", sequence), reply -> done.run());
    }

    private void disturbBucket(Runnable done) {
        if (random.nextBoolean()) {
            bucket.once(mishaps.get(random.nextInt(mishaps.size())));
        } else {
            bucket.fail(Fault.THROTTLED, calls.get(random.nextInt(calls.size())));
        }
        cluster.simulation.after(random.nextLong(1_500_000_000), () -> {
            bucket.mend();
            done.run();
        });
    }

    @Override
    void check() {
        Map<Long, String> stored = cluster.payloadsOf(STREAM);
        assertThat(stored).containsAllEntriesOf(kept);
        // An erasure that was not answered may have had no effect.
        erased.removeIf(stored::containsKey);
        cluster.await(this::untidiness);
        StreamStorage leader = cluster.leaderOf(STREAM).copyOf(STREAM).storage();
        assertThat(TierAudit.sequencesInBucket(bucket, leader)).noneMatch(erased::contains);
    }

    private String untidiness() {
        String ailment = cluster.ailment();
        if (ailment != null) {
            return ailment;
        }
        Set<String> strays = new TreeSet<>(bucket.objects().keySet());
        for (SimMember member : cluster.members) {
            for (var assignment : member.meta().directory().all()) {
                var copy = member.copyOf(assignment.name());
                if (copy != null) {
                    Parcels parcels = copy.storage().messages().parcels();
                    parcels.all().stream()
                            .filter(entry -> !entry.isTainted())
                            .forEach(
                                    entry -> strays.remove(entry.parcel().name().keyIn(parcels.folder())));
                }
            }
        }
        return strays.isEmpty() ? null : "the bucket keeps " + strays;
    }
}
