package io.millrace.cluster.meta;

import io.millrace.cluster.raft.Member;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.TierOptions;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the cluster wants of one stream. Its JSON is part of the storage format.
 *
 * @param id never used for another stream
 * @param version grows with every change
 * @param servers where it should be, the preferred leader first
 * @param holders those, and the servers that it has yet to leave
 * @param change the move or scaling that is under way
 * @param wasTiered whether this config or an earlier one keeps messages in the bucket, where they then stay
 */
public record Assignment(
        long id,
        long version,
        long createdNanos,
        String account,
        StreamConfig config,
        List<String> servers,
        List<String> holders,
        Generation generation,
        @Nullable Change change,
        boolean wasTiered) {
    public Assignment {
        account = StreamName.accountOrGlobal(account);
        wasTiered |= TierOptions.of(config).isSet();
    }

    /**
     * How the stream's group began, or began again after it had lost its majority. Other holders join it.
     *
     * @param founders began with nothing. The incarnation of each is that of its process, so none can do so twice.
     * @param seed began alone, with what it had
     */
    public record Generation(
            long number, List<Member> founders, @Nullable Member seed) {}

    /**
     * When it was asked for, and what cancelling goes back to.
     *
     * @param earlierServers where it was when it was last settled
     * @param origin null if the config is the same
     */
    public record Change(long askedNanos, List<String> earlierServers, ClusterInfo.@Nullable Origin origin) {}

    public String name() {
        return config.name();
    }

    public StreamName streamName() {
        return new StreamName(account, name());
    }

    public boolean isOnlyOn(String server) {
        return holders.size() == 1 && holders.get(0).equals(server);
    }

    /** The servers that are certain to have been given its content. */
    public List<String> settledServers() {
        return change == null ? servers : change.earlierServers;
    }

    public boolean isLeaving(String server) {
        return holders.contains(server) && !servers.contains(server);
    }

    public Assignment withConfig(StreamConfig next) {
        return new Assignment(
                id, version + 1, createdNanos, account, next, servers, holders, generation, change, wasTiered);
    }

    /** The stream's leader moves it there, and reports when it has {@link #settled}. */
    public Assignment movingTo(List<String> next, Change asked) {
        List<String> all =
                Stream.concat(holders.stream(), next.stream()).distinct().toList();
        return new Assignment(id, version + 1, createdNanos, account, config, next, all, generation, asked, wasTiered);
    }

    public Assignment settled() {
        return new Assignment(
                id, version + 1, createdNanos, account, config, servers, servers, generation, null, wasTiered);
    }

    /** For a server that is gone for good, and is no longer among its {@link #servers}. */
    public Assignment withoutHolder(String server) {
        Change rest = change == null
                ? null
                : new Change(change.askedNanos, without(server, change.earlierServers), change.origin);
        return new Assignment(
                id,
                version + 1,
                createdNanos,
                account,
                config,
                servers,
                without(server, holders),
                generation,
                rest,
                wasTiered);
    }

    static List<String> without(String server, List<String> servers) {
        return servers.stream().filter(other -> !other.equals(server)).toList();
    }

    public Assignment formedAnew(Generation next) {
        return new Assignment(
                id, version + 1, createdNanos, account, config, servers, holders, next, change, wasTiered);
    }
}
