package io.millrace.cluster.meta;

import static io.millrace.cluster.peer.Operation.NOTHING;

import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Links;
import io.millrace.cluster.peer.Operation;
import io.millrace.cluster.raft.Member;
import io.millrace.cluster.raft.Standing;
import io.millrace.io.Shard;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What each server says of itself: once a second, and when it changes. It belongs to the first shard. */
public final class Roster implements Links.Watcher {
    private static final long SILENCE_NANOS = Duration.ofSeconds(4).toNanos();
    private static final Operation<Status, Operation.Nothing> STATUS =
            Operation.of("status", Status.class, Operation.Nothing.class);

    /**
     * One server's word on itself.
     *
     * @param process differs from start to start
     * @param cluster the id of the metadata that it has, or 0
     * @param hasStreams whether it holds streams of some cluster
     * @param isLed whether its metadata has a leader, or is being filled
     */
    public record Status(
            Registry.Server server,
            long process,
            int oldestFormat,
            long cluster,
            @Nullable Standing standing,
            boolean hasStreams,
            boolean isLed,
            boolean isLeaving) {
        public Member asProcess() {
            return new Member(server.name(), process);
        }
    }

    private final Links links;
    private final Calls calls;
    private final Shard shard;
    private final Supplier<Status> own;
    private final Runnable onChange;
    private final Map<String, Status> others = new TreeMap<>();
    private final Map<String, Long> heardNanos = new HashMap<>();

    Roster(Links links, Calls calls, Shard shard, Supplier<Status> own, Runnable onChange) {
        this.links = links;
        this.calls = calls;
        this.shard = shard;
        this.own = own;
        this.onChange = onChange;
        links.watch(this);
        calls.serve(STATUS, this::heard);
    }

    /** Whether it is connected and not frozen. */
    public boolean isOnline(String server) {
        return server.equals(links.self()) || others.containsKey(server);
    }

    public @Nullable Status of(String server) {
        return server.equals(links.self()) ? own.get() : others.get(server);
    }

    /** Of those that are online, this server first. */
    public List<Status> all() {
        List<Status> all = new ArrayList<>(List.of(own.get()));
        all.addAll(others.values());
        return all;
    }

    public List<String> names() {
        List<String> names = new ArrayList<>(List.of(links.self()));
        names.addAll(others.keySet());
        return names;
    }

    void announce() {
        Status status = own.get();
        links.servers().forEach(server -> calls.tell(server, STATUS, status));
    }

    void dropSilent() {
        long now = shard.clock().monotonicNanos();
        for (String server : List.copyOf(others.keySet())) {
            if (now - heardNanos.getOrDefault(server, now) > SILENCE_NANOS) {
                lost(server);
                calls.lost(server);
            }
        }
    }

    private CompletableFuture<Operation.Nothing> heard(String server, Status status) {
        heardNanos.put(server, shard.clock().monotonicNanos());
        if (links.reaches(server) && !status.equals(others.put(server, status))) {
            onChange.run();
        }
        return CompletableFuture.completedFuture(NOTHING);
    }

    @Override
    public void found(String server) {
        calls.tell(server, STATUS, own.get());
    }

    @Override
    public void lost(String server) {
        others.remove(server);
        heardNanos.remove(server);
    }
}
