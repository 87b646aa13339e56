package io.millrace.auth;

import io.millrace.config.Permissions;
import io.millrace.io.Slice;
import io.millrace.protocol.Mandate;
import io.millrace.subject.Subjects;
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
}
