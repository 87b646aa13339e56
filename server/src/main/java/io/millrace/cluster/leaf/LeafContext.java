package io.millrace.cluster.leaf;

import io.millrace.account.Accounts;
import io.millrace.config.LeafOptions;
import io.millrace.config.LiveConfig;
import io.millrace.config.ServerOptions;
import io.millrace.net.EventLoopShard;
import io.millrace.net.PausedReaders;
import io.millrace.net.ServerInfo;
import io.millrace.net.Shards;
import io.netty.channel.Channel;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * What all the leaf connections of a server share. Any thread may use each part.
 *
 * @param cluster gives the cluster's name, which is empty for a server that stands alone
 * @param pausedReaders by shard
 * @param subscriptionRoom the bytes of heap that peers' subscriptions may still take
 */
record LeafContext(
        LiveConfig config,
        ServerInfo server,
        Supplier<String> cluster,
        Accounts accounts,
        Shards shards,
        List<PausedReaders> pausedReaders,
        LeafLinks links,
        Set<LeafWire> wires,
        LeafStats stats,
        AtomicLong lastId,
        AtomicLong subscriptionRoom) {
    private static final LeafOptions NO_BLOCK =
            new LeafOptions(null, List.of(), Duration.ofSeconds(1), Duration.ofSeconds(10), false);

    static LeafContext of(
            LiveConfig config,
            ServerInfo server,
            Supplier<String> cluster,
            Accounts accounts,
            Shards shards,
            AtomicLong lastId) {
        return new LeafContext(
                config,
                server,
                cluster,
                accounts,
                shards,
                shards.all().stream()
                        .map(shard -> new PausedReaders(shard.eventLoop()))
                        .toList(),
                new LeafLinks(),
                ConcurrentHashMap.newKeySet(),
                new LeafStats(),
                lastId,
                new AtomicLong(Runtime.getRuntime().maxMemory() / 4));
    }

    ServerOptions options() {
        return config.options();
    }

    LeafOptions leaf() {
        return Objects.requireNonNullElse(options().leaf(), NO_BLOCK);
    }

    EventLoopShard shardOf(Channel channel) {
        return shards.all().stream()
                .filter(shard -> shard.eventLoop() == channel.eventLoop())
                .findFirst()
                .orElseThrow();
    }

    /** Acts on every connection, on its own shard. */
    void tellEach(Consumer<LeafWire> action) {
        wires.forEach(wire -> wire.shard().execute(() -> action.accept(wire)));
    }
}
