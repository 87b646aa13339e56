package io.millrace.cluster.leaf;

import io.millrace.auth.Clearance;
import io.millrace.auth.Grant;
import io.millrace.auth.UserMandate;
import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.net.Proxying;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Mandate;
import io.millrace.subject.Subjects;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The user of a leaf node that may not publish everything, as its requests to JetStream are judged. On the wire's shard. */
final class LeafUser implements Mandate {
    final ClientIdentity identity;

    private final Mandate rules;
    private final Clearance clearance;
    private final @Nullable String domain;

    private LeafUser(Mandate rules, Grant grant, LeafWire wire, String name, @Nullable String domain) {
        this.rules = rules;
        this.clearance = new Clearance(grant.rules(), wire.shard());
        this.domain = domain;
        this.identity = new ClientIdentity(
                wire.id(),
                wire.remote().getHostString(),
                wire.remote().getPort(),
                Instant.EPOCH.plusNanos(wire.shard().now()),
                name,
                "",
                "",
                this);
    }

    /** Null if the user may publish anything. */
    static @Nullable LeafUser of(Grant grant, LeafWire wire, String name, @Nullable String domain) {
        Mandate rules = UserMandate.of(grant);
        return rules == null ? null : new LeafUser(rules, grant, wire, name, domain);
    }

    boolean isDenied(Slice request) {
        return Proxying.deniesRequest(request, clearance, rules, domain);
    }

    @Override
    public String account() {
        return rules.account();
    }

    @Override
    public boolean mayPublishAll(String filter) {
        return rules.mayPublishAll(filter);
    }

    @Override
    public boolean deniesAny(String filter) {
        return rules.deniesAny(filter);
    }

    @Override
    public boolean maySubscribe(String filter) {
        return rules.maySubscribe(filter);
    }

    @Override
    public boolean isMirrorInbox(String subject) {
        return (Subjects.isSubset(subject, "$JS.M.*") || Subjects.isSubset(subject, "$JS.S.*"))
                && maySubscribe(subject);
    }

    @Override
    public boolean isSecondHand() {
        return true;
    }

    @Override
    public void writeTo(ByteSink out) {
        rules.writeTo(out);
    }
}
