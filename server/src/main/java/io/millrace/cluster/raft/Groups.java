package io.millrace.cluster.raft;

import io.millrace.cluster.peer.Links;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A server's replicas, and the way from the links to each one's shard. Any thread may use it. */
public final class Groups implements Links.Watcher {
    private static final int MOST_EARLY_FRAMES = 4096;

    final Links links;

    private final Map<Long, Replica> replicas = new ConcurrentHashMap<>();
    /** A new group's first candidate may ask before this server has heard of the group. */
    private final Map<Long, GroupFrame> early = new ConcurrentHashMap<>();

    private final int newestFormat;
    private volatile int format;
    private volatile boolean leaving;

    /** A frame in a format beyond the newest is dropped, so a server that lacks the cluster's takes no part. */
    public Groups(Links links, int oldestFormat, int newestFormat) {
        this.format = oldestFormat;
        this.newestFormat = newestFormat;
        this.links = links;
        links.serve(Links.Channel.GROUPS, this::receive);
        links.watch(this);
    }

    /** From now on no replica here stands for election, or is handed leadership. */
    public void leave() {
        leaving = true;
    }

    /** The format that the cluster has come to. */
    public void use(int clusterFormat) {
        format = Math.max(format, clusterFormat);
    }

    public int format() {
        return format;
    }

    /** By the name that a replica is stored under, for those that have seen any in that time. */
    public Map<String, Integer> leaderChangesWithin(Duration time) {
        Map<String, Integer> counts = new HashMap<>();
        for (Replica replica : replicas.values()) {
            int count = replica.leaderChanges.since(replica.shard().clock().monotonicNanos() - time.toNanos());
            if (count > 0) {
                counts.put(replica.name, count);
            }
        }
        return counts;
    }

    boolean isLeaving() {
        return leaving;
    }

    void add(long group, Replica replica) {
        replicas.put(group, replica);
        GroupFrame waiting = early.remove(group);
        if (waiting != null) {
            replica.post(waiting);
        }
    }

    void remove(long group, Replica replica) {
        replicas.remove(group, replica);
    }

    private void receive(String server, byte[] bytes) {
        if (GroupFrame.formatOf(bytes) > newestFormat) {
            return;
        }
        GroupFrame frame = GroupFrame.read(server, bytes);
        Replica replica = replicas.get(frame.group());
        if (replica != null) {
            replica.post(frame);
        } else if (frame.kind() == GroupFrame.Kind.PRE_VOTE) {
            if (early.size() >= MOST_EARLY_FRAMES) {
                early.clear();
            }
            early.put(frame.group(), frame);
        }
    }

    @Override
    public void found(String server) {
        replicas.values().forEach(replica -> replica.shard().execute(() -> replica.serverFound(server)));
    }

    @Override
    public void lost(String server) {
        replicas.values().forEach(replica -> replica.shard().execute(() -> replica.serverLost(server)));
    }
}
