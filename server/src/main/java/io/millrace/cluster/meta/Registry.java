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
 * @param removed processes that an operator has removed. One stays among the {@code servers} until its streams have
 *     left it, and its server may join again once it has restarted.
 * @param evacuated processes that are not given back the replicas that an operator has taken from them
 */
public record Registry(
        int format,
        long generation,
        List<Ids> ids,
        List<Server> servers,
        List<Member> removed,
        List<Member> evacuated) {
    public static final Registry EMPTY = new Registry(Formats.OLDEST, 0, List.of(), List.of(), List.of(), List.of());

    /** The {@code count} numbers that follow {@code after}. */
    public record Ids(long after, long count) {
        boolean contains(long id) {
            return id > after && id - after <= count;
        }
    }

    /** What placement needs to know of a server, also while it is down. */
    public record Server(
            String name,
            List<String> tags,
            long fileBytes,
            long memoryBytes,
            int maxHaAssets,
            int newestFormat,
            boolean hasObjectStore) {}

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
        return new Registry(format, generation, next, servers, removed, evacuated);
    }

    /** For a stream that the metadata had lost. */
    Registry withId(long id) {
        List<Ids> next =
                Stream.concat(Stream.of(new Ids(id - 1, 1)), ids.stream()).toList();
        return new Registry(format, generation, next, servers, removed, evacuated);
    }

    /** A group that was formed anew may have lost the last ids that it gave, so it goes on somewhere else. */
    Registry inGeneration(long number, long random) {
        List<Ids> next =
                Stream.concat(ids.stream(), Stream.of(new Ids(random >>> 2, 0))).toList();
        return new Registry(format, number, next, servers, removed, evacuated);
    }

    Registry with(Server server) {
        Registry others = without(server.name);
        List<Server> next =
                Stream.concat(others.servers.stream(), Stream.of(server)).toList();
        List<Member> stillRemoved = isBeingRemoved(server.name) ? removed : except(server.name, removed);
        return new Registry(format, generation, ids, next, stillRemoved, evacuated);
    }

    Registry inNewestCommonFormat() {
        int common = servers.stream().mapToInt(Server::newestFormat).min().orElse(format);
        return new Registry(Math.max(format, common), generation, ids, servers, removed, evacuated);
    }

    public boolean has(String server) {
        return servers.stream().anyMatch(each -> each.name.equals(server));
    }

    public boolean isBeingRemoved(String server) {
        return removed.stream().anyMatch(process -> process.server().equals(server)) && has(server);
    }

    Registry removing(Member process) {
        return new Registry(format, generation, ids, servers, replacing(process, removed), evacuated);
    }

    Registry evacuating(Member process) {
        return new Registry(format, generation, ids, servers, removed, replacing(process, evacuated));
    }

    Registry without(String name) {
        List<Server> others =
                servers.stream().filter(server -> !server.name.equals(name)).toList();
        return new Registry(format, generation, ids, others, removed, except(name, evacuated));
    }

    private static List<Member> replacing(Member process, List<Member> processes) {
        return Stream.concat(except(process.server(), processes).stream(), Stream.of(process))
                .toList();
    }

    private static List<Member> except(String server, List<Member> processes) {
        return processes.stream()
                .filter(process -> !process.server().equals(server))
                .toList();
    }
}
