package io.millrace.auth;

import io.millrace.config.Permissions;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.protocol.Mandate;
import io.millrace.subject.Subjects;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A rulebook as it holds in one account. */
public record UserMandate(String account, Rulebook rules) implements Mandate {
    /** Null if the user may publish anything. */
    public static @Nullable Mandate of(Grant grant) {
        Permissions.Rules publish = grant.rules().permissions().publish();
        return publish.allow() == null && publish.deny().isEmpty()
                ? null
                : new UserMandate(grant.account().name(), grant.rules());
    }

    @Override
    public boolean mayPublishAll(String filter) {
        return rules.mayPublishAll(filter);
    }

    @Override
    public boolean deniesAny(String filter) {
        return rules.permissions().publish().deny().stream().anyMatch(denied -> Subjects.overlaps(denied, filter));
    }

    @Override
    public boolean maySubscribe(String filter) {
        return rules.maySubscribe(Slice.of(filter), null);
    }

    @Override
    public void writeTo(ByteSink out) {
        out.putSized(account);
        for (Permissions.Rules each :
                List.of(rules.permissions().publish(), rules.permissions().subscribe())) {
            List<String> allow = each.allow();
            out.putByte(allow == null ? 0 : 1);
            if (allow != null) {
                write(allow, out);
            }
            write(each.deny(), out);
        }
    }

    private static void write(List<String> subjects, ByteSink out) {
        out.putVarint(subjects.size());
        subjects.forEach(out::putSized);
    }

    public static Mandate read(ByteSource in) {
        return new UserMandate(in.getSizedText(), Rulebook.of(new Permissions(readRules(in), readRules(in), null)));
    }

    private static Permissions.Rules readRules(ByteSource in) {
        return new Permissions.Rules(in.getByte() == 0 ? null : readSubjects(in), readSubjects(in));
    }

    private static List<String> readSubjects(ByteSource in) {
        int count = in.getVarintAsInt();
        return Stream.generate(in::getSizedText).limit(count).toList();
    }
}
