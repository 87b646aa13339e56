package io.millrace.cluster;

import io.millrace.cluster.hosting.HostedStream;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.io.Nuid;
import io.millrace.io.Timer;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.Dispatcher;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.PeerInfo;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.stream.Stream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.random.RandomGenerator;

/** The advisories about leaders and quorums. It belongs to the first shard. */
final class Announcer {
    /** Well beyond any election. */
    private static final long QUORUM_LOST_NANOS = Duration.ofSeconds(10).toNanos();

    private record Group(List<PeerInfo> members, List<String> consumers) {}

    private final Wiring wiring;

    private final Dispatcher system;

    private final RandomGenerator random;
    private final Set<Long> ledHere = new HashSet<>();
    /** One stays, once it has run, until its stream is led again. */
    private final Map<Long, Timer> leaderless = new HashMap<>();

    Announcer(Wiring wiring, Clustering.Parts parts) {
        this.wiring = wiring;
        this.system = parts.tenants().system().dispatcher();
        this.random = new SplittableRandom(parts.random().getAsLong());
        wiring.leaders().onChange(this::review);
        wiring.meta().onChange(ids -> ids.forEach(this::review));
        wiring.meta().onElected(this::metaElected);
        wiring.hosted()
                .onNewConsumer((id, consumer) -> describe(id, stream -> List.of(consumer), this::consumersElected));
    }

    void toSystem(Advisory advisory) {
        system.announce(advisory, Nuid.next(random));
    }

    void close() {
        leaderless.values().forEach(Timer::stop);
    }

    private void review(long id) {
        String leader = wiring.leaders().of(id);
        if (!wiring.self().equals(leader)) {
            ledHere.remove(id);
        } else if (ledHere.add(id)) {
            describe(id, stream -> stream.consumers().names(), this::elected);
        }
        Assignment stream = wiring.meta().directory().find(id);
        if (leader == null
                && stream != null
                && stream.holders().size() > 1
                && stream.holders().contains(wiring.self())) {
            leaderless.computeIfAbsent(id, this::awaitLeader);
        } else if (leaderless.containsKey(id)) {
            leaderless.remove(id).stop();
        }
    }

    private Timer awaitLeader(long id) {
        Timer timer = wiring.shard().newTimer(() -> {
            Assignment stream = wiring.meta().directory().find(id);
            // One survivor speaks for all that it can reach.
            if (stream != null
                    && wiring.tenants().of(stream.account()).isEnabled()
                    && stream.holders().stream()
                            .filter(wiring.meta().roster()::isOnline)
                            .limit(1)
                            .anyMatch(wiring.self()::equals)) {
                describe(id, copy -> copy.consumers().names(), this::quorumLost);
            }
        });
        timer.restart(QUORUM_LOST_NANOS);
        return timer;
    }

    /** Does nothing for a stream without replicas. */
    private void describe(long id, Function<Stream, List<String>> consumers, BiConsumer<StreamName, Group> announce) {
        HostedStream copy = wiring.hosted().find(id);
        if (copy == null) {
            return;
        }
        copy.shard().execute(() -> {
            if (copy.storage().isReplicated()) {
                Stream stream = copy.inspect();
                StreamName name = copy.storage().streamName();
                Group group = new Group(
                        withSelf(copy.clusterInfo().replicas()), stream == null ? List.of() : consumers.apply(stream));
                wiring.shard().execute(() -> announce.accept(name, group));
            }
        });
    }

    private void elected(StreamName stream, Group group) {
        toBoth(stream, owner -> Advisory.streamLeaderElected(owner, stream.name(), wiring.self(), group.members));
        consumersElected(stream, group);
    }

    private void consumersElected(StreamName stream, Group group) {
        group.consumers.forEach(consumer -> toBoth(
                stream,
                owner -> Advisory.consumerLeaderElected(owner, stream.name(), consumer, wiring.self(), group.members)));
    }

    private void quorumLost(StreamName stream, Group group) {
        toBoth(stream, owner -> Advisory.streamQuorumLost(owner, stream.name(), group.members));
        group.consumers.forEach(consumer ->
                toBoth(stream, owner -> Advisory.consumerQuorumLost(owner, stream.name(), consumer, group.members)));
    }

    private void metaElected() {
        MetaGroup meta = wiring.meta();
        List<PeerInfo> others =
                wiring.infos().peersOf(meta.view(), meta.directory().registry().serverNames());
        toSystem(Advisory.domainLeaderElected(wiring.self(), withSelf(others), wiring.clusterName()));
    }

    private List<PeerInfo> withSelf(List<PeerInfo> others) {
        List<PeerInfo> members = new ArrayList<>(others);
        members.add(PeerInfo.of(wiring.self(), true, false, 0, 0));
        return members;
    }

    private void toBoth(StreamName stream, Function<String, Advisory> naming) {
        String id = Nuid.next(random);
        wiring.tenants().of(stream.account()).dispatcher().announce(naming.apply(""), id);
        system.announce(naming.apply(stream.account()), id);
    }
}
