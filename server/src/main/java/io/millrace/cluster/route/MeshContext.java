package io.millrace.cluster.route;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.account.Accounts;
import io.millrace.config.ClusterOptions;
import io.millrace.io.PeerLink;
import io.millrace.io.Shard;
import io.millrace.net.EventLoopShard;
import io.millrace.net.ServerInfo;
import io.millrace.net.Shards;
import io.netty.channel.Channel;
import io.netty.util.internal.PlatformDependent;
import java.time.Duration;
import java.util.concurrent.Future;

/** What all the connections of a mesh share. Any thread may use each part. */
record MeshContext(
        ClusterOptions options,
        ServerInfo server,
        Accounts accounts,
        Shards shards,
        RouteStats stats,
        Outflow.Limits routeLimits,
        Outflow.Limits linkLimits) {
    private static final long STALLED_ROUTE_BYTES = 64 << 20;

    static MeshContext of(ClusterOptions options, ServerInfo server, Accounts accounts, Shards shards, int maxPayload) {
        long share = PlatformDependent.maxDirectMemory() / 8;
        // However little memory there is, a message or a frame of the largest size must get through.
        long messages = 2L * maxPayload;
        long frames = share + PeerLink.MAX_FRAME_BYTES;
        return new MeshContext(
                options,
                server,
                accounts,
                shards,
                new RouteStats(),
                new Outflow.Limits(
                        share + messages, Math.min(share, STALLED_ROUTE_BYTES) + messages, options.writeDeadline()),
                new Outflow.Limits(frames, frames, options.writeDeadline()));
    }

    /** The shard that owns the state of the mesh. */
    EventLoopShard first() {
        return shards.all().get(0);
    }

    EventLoopShard shardOf(Channel channel) {
        return shards.all().stream()
                .filter(shard -> shard.eventLoop().equals(channel.eventLoop()))
                .findFirst()
                .orElseThrow();
    }

    /** Goes by real time, as a wait for the network must while a test holds the shards' clock still. */
    Future<?> after(Duration delay, Runnable task) {
        return first().eventLoop().schedule(() -> Shard.runGuarded(task), NANOSECONDS.convert(delay), NANOSECONDS);
    }
}
