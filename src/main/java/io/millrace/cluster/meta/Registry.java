package io.millrace.cluster.meta;

import io.millrace.cluster.raft.Member;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the metadata holds beside the streams. Its JSON is part of the storage format.
 *
 * @param format what the servers may use among themselves; it is raised once every one of them has the next
 * @param generation of the metadata's group, when the last of the {@code ids} was begun
 * @param ids all that have been given to streams. New ones extend the last range.
 * @param removed processes that an operator has removed; a server may join again once it has restarted
 */
public record Registry(int format, long generation, List<Ids> ids, List<Server> servers, List<Member> removed) {
    public static final Registry EMPTY = new Registry(Formats.OLDEST, 0, List.of(), List.of(), List.of());

    /** The {@code count} numbers that follow {@code after}. */
    public record Ids(long after, long count) {
        boolean contains(long id) {
            return id > after && id - after <= count;
        }
    }

    /** What placement needs to know of a server, also while it is down. */
    public record Server(
            String name, List<String> tags, long fileBytes, long memoryBytes, int maxHaAssets, int newestFormat) {}

    public List<String> serverNames() {
        return servers.stream().map(Server::name).toList();
    }

    boolean hasGiven(long id) {
        return ids.stream().anyMatch(range -> range.contains(id));
    }

    long lastId() {
        Ids last = ids.get(ids.size() - 1);
        return last.after + last.count;
    }

    Registry withNextId() {
        List<Ids> next = new ArrayList<>(ids);
        Ids last = next.remove(next.size() - 1);
        next.add(new Ids(last.after, last.count + 1));
        return new Registry(format, generation, next, servers, removed);
    }

    /** For a stream that the metadata had lost. */
    Registry withId(long id) {
        List<Ids> next =
                Stream.concat(Stream.of(new Ids(id - 1, 1)), ids.stream()).toList();
        return new Registry(format, generation, next, servers, removed);
    }

    /** A group that was formed anew may have lost the last ids that it gave, so it goes on somewhere else. */
    Registry inGeneration(long number, long random) {
        List<Ids> next =
                Stream.concat(ids.stream(), Stream.of(new Ids(random >>> 2, 0))).toList();
        return new Registry(format, number, next, servers, removed);
    }

    Registry with(Server server) {
        List<Server> next = new ArrayList<>(without(server.name).servers);
        next.add(server);
        List<Member> stillRemoved = removed.stream()
                .filter(process -> !process.server().equals(server.name))
                .toList();
        return new Registry(format, generation, ids, next, stillRemoved);
    }

    Registry inNewestCommonFormat() {
        int common = servers.stream().mapToInt(Server::newestFormat).min().orElse(format);
        return new Registry(Math.max(format, common), generation, ids, servers, removed);
    }

    public Registry removing(Member process) {
        List<Member> next = Stream.concat(removed.stream(), Stream.of(process)).toList();
        return new Registry(format, generation, ids, without(process.server()).servers, next);
    }

    private Registry without(String name) {
        List<Server> others =
                servers.stream().filter(server -> !server.name.equals(name)).toList();
        return new Registry(format, generation, ids, others, removed);
    }
}
