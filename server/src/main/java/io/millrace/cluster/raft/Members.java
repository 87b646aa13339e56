package io.millrace.cluster.raft;

import io.microraft.RaftEndpoint;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * Who is in a group.
 *
 * @param removed the member whose removal led to this, if one did
 */
public record Members(List<Member> voters, List<Member> learners, List<Member> removed) {
    public static final Members NONE = votingOnly(List.of());

    public static Members votingOnly(List<Member> voters) {
        return new Members(voters, List.of(), List.of());
    }

    static Members of(Collection<RaftEndpoint> all, Collection<RaftEndpoint> voting, List<Member> removed) {
        return new Members(
                voting.stream().map(Member.class::cast).toList(),
                all.stream()
                        .filter(member -> !voting.contains(member))
                        .map(Member.class::cast)
                        .toList(),
                removed);
    }

    public List<Member> all() {
        return Stream.concat(voters.stream(), learners.stream()).toList();
    }

    public boolean contains(Member member) {
        return voters.contains(member) || learners.contains(member);
    }

    public int majority() {
        return voters.size() / 2 + 1;
    }

    Slice encode() {
        ByteSink out = new ByteSink(128);
        for (List<Member> members : List.of(voters, learners, removed)) {
            out.putVarint(members.size());
            members.forEach(member -> member.writeTo(out));
        }
        return Slice.of(out.toBytes());
    }

    static Members decode(Slice bytes) {
        ByteSource in = new ByteSource(bytes);
        return bytes.isEmpty() ? NONE : new Members(readList(in), readList(in), readList(in));
    }

    private static List<Member> readList(ByteSource in) {
        List<Member> members = new ArrayList<>();
        for (long left = in.getVarint(); left > 0; left--) {
            members.add(Member.read(in));
        }
        return members;
    }
}
