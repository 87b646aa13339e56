package io.millrace.sim.cluster;

import io.millrace.cluster.hosting.HostedStream;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.Directory;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.Registry;
import io.millrace.cluster.raft.GroupView;
import io.millrace.jetstream.stream.ReplicaContent;
import io.millrace.store.MessageStore;
import io.millrace.store.ReplicaLog;
import io.millrace.store.StreamStorage;
import io.millrace.store.record.RecordView;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/** Looks inside the servers, between two steps of the simulation. Null means that nothing is amiss. */
final class Checkup {
    private Checkup() {}

    static String ailment(List<SimMember> members) {
        for (SimMember member : members) {
            if (!member.isUp() || member.server.process().isPaused()) {
                return member + " is not running";
            }
            MetaGroup meta = member.meta();
            if (!meta.hasSynced() || !isAtFullStrength(meta.view(), members.size())) {
                return member + " is no full member of the metadata's group";
            }
            Registry registry = meta.directory().registry();
            if (member.isDismissed() || !registry.has(member.name) || registry.isBeingRemoved(member.name)) {
                return member + " is being taken out";
            }
            if (!meta.mark().equals(members.get(0).meta().mark())) {
                return member + " differs in how much metadata it has";
            }
        }
        if (members.stream().noneMatch(member -> member.meta().asLeader().isServing())) {
            return "nobody leads the metadata";
        }
        return members.get(0).meta().directory().all().stream()
                .map(assignment -> ailment(members, assignment))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    private static String ailment(List<SimMember> members, Assignment assignment) {
        String stream = assignment.name();
        int size = assignment.servers().size();
        if (assignment.change() != null
                || assignment.holders().size() != size
                || assignment.config().numReplicas() != size) {
            return stream + " is changing servers";
        }
        int leaders = 0;
        for (SimMember member : members) {
            HostedStream copy = member.copyOf(stream);
            if ((copy != null) != assignment.servers().contains(member.name)) {
                return member + (copy == null ? " lacks " : " still has ") + stream;
            }
            if (member.troubles().contains(stream)) {
                return member + " keeps a damaged copy of " + stream;
            }
            if (copy != null) {
                GroupView view = copy.view();
                if (copy.storage().isStopped() || (view == null ? size > 1 : !isAtFullStrength(view, size))) {
                    return member + " is no full member of " + stream;
                }
                leaders += copy.serves(assignment.version()) ? 1 : 0;
            }
        }
        return leaders == 1 ? null : stream + " has " + leaders + " leaders";
    }

    private static boolean isAtFullStrength(GroupView view, int size) {
        boolean leads = view.leadingSinceEpochNanos() != 0;
        return view.isCurrent()
                && view.voters() == size
                && (!leads || view.others().stream().allMatch(GroupView.Peer::isCurrent));
    }

    /** For a cluster without ailment. Reading everything may bring damage to light. */
    static String disagreement(List<SimMember> members, Collection<String> messageIds) {
        Directory directory = members.get(0).meta().directory();
        for (SimMember member : members) {
            Directory own = member.meta().directory();
            if (!List.copyOf(own.all()).equals(List.copyOf(directory.all()))
                    || !own.registry().equals(directory.registry())) {
                return member + " has other metadata";
            }
        }
        for (Assignment assignment : directory.all()) {
            List<String> first = null;
            for (SimMember member : members) {
                HostedStream copy = member.copyOf(assignment.name());
                List<String> content = copy == null ? first : ReplicaContent.of(copy.storage(), messageIds);
                if (first != null && !first.equals(content)) {
                    return member + " has " + onlyIn(content, first) + " in " + assignment.name()
                            + " where another has " + onlyIn(first, content);
                }
                first = content;
            }
        }
        return ailment(members);
    }

    /** Reads every message that the server has, as its scrubber would in time. */
    static boolean isReadable(SimMember member) {
        return member.meta().directory().all().stream()
                .map(assignment -> member.copyOf(assignment.name()))
                .filter(Objects::nonNull)
                .allMatch(copy -> copy.storage().messages().count()
                        == payloads(copy.storage()).size());
    }

    private static List<String> onlyIn(List<String> these, List<String> those) {
        return these.stream().filter(line -> !those.contains(line)).limit(3).toList();
    }

    static NavigableMap<Long, String> payloads(StreamStorage storage) {
        NavigableMap<Long, String> payloads = new TreeMap<>();
        MessageStore messages = storage.messages();
        RecordView record = new RecordView();
        for (long sequence = messages.first(); sequence != 0; sequence = messages.next(sequence + 1)) {
            if (messages.read(sequence, record)) {
                payloads.put(sequence, record.payload().toString().strip());
            }
        }
        return payloads;
    }

    /** For a failure's message. */
    static String describe(List<SimMember> members) {
        StringBuilder text = new StringBuilder();
        for (SimMember member : members) {
            text.append(member + " " + member.state() + "\n");
            if (member.isUp()) {
                text.append("  metadata " + member.meta().mark() + " "
                        + member.meta().view() + "\n");
                member.meta().directory().all().forEach(assignment -> text.append(describe(member, assignment)));
            }
        }
        return text.toString();
    }

    private static String describe(SimMember member, Assignment assignment) {
        HostedStream copy = member.copyOf(assignment.name());
        String wanted = "  " + assignment.name() + " generation "
                + assignment.generation().number() + " on " + assignment.servers() + " of " + assignment.holders();
        if (copy == null) {
            return wanted + "\n";
        }
        ReplicaLog log = copy.storage().replica();
        return wanted + ": " + log.condition() + " " + log.generation() + " log "
                + log.tail().base().index() + ".."
                + log.tail().lastIndex() + " committed " + log.committed() + " applied " + log.applied()
                + (copy.storage().isStopped() ? " stopped " : " ") + (copy.serves(0) ? "serving " : "") + copy.view()
                + "\n";
    }
}
