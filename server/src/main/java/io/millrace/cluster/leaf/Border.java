package io.millrace.cluster.leaf;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.auth.Clearance;
import io.millrace.auth.Rulebook;
import io.millrace.config.Permissions;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.net.Proxying;
import io.millrace.protocol.Message;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What may cross one leaf connection. Any thread may ask about interest, and the connection's shard about messages. */
final class Border {
    /** Each side has a JetStream of its own, and reaches the other's by its domain. */
    static final List<String> JETSTREAM = List.of("$JS.API.>", "$KV.>", "$OBJ.>");

    private static final List<String> CONSENSUS = List.of("$JSC.>", "$NRG.>");

    private final Rulebook wanted;
    private final Rulebook given;
    private final Clearance clearance;
    private final Slice scratch = new Slice();
    private final boolean takesAllButReserved;

    /**
     * @param interest what the peer is asked for
     * @param peer what it may publish here, and subscribe to
     */
    Border(Permissions.Rules interest, Permissions peer, Account account, LeafContext context, Shard shard) {
        List<String> kept = new ArrayList<>();
        if (!"".equals(context.options().defaultJsDomains().get(account.name()))) {
            kept.addAll(JETSTREAM);
        }
        if (account == context.accounts().system()) {
            kept.addAll(CONSENSUS);
        }
        String domain = context.server().domain();
        List<String> ownApi = domain == null ? List.of() : List.of("$JS." + domain + ".API.>");
        wanted = Rulebook.of(new Permissions(Permissions.Rules.ALL, denying(interest, kept), null));
        given = Rulebook.of(new Permissions(
                denying(peer.publish(), kept), denying(denying(peer.subscribe(), kept), ownApi), peer.responses()));
        clearance = new Clearance(given, shard);
        takesAllButReserved = peer.publish().equals(Permissions.Rules.ALL);
    }

    static Permissions.Rules denying(Permissions.Rules rules, List<String> more) {
        return new Permissions.Rules(
                rules.allow(),
                Stream.concat(rules.deny().stream(), more.stream()).toList());
    }

    static String subjectOf(String rule) {
        return rule.split(" ", 2)[0];
    }

    /** The parts of a subscription here that the peer is told of. */
    List<Slice> wanted(Slice filter, @Nullable String queue) {
        return allowedParts(wanted, filter, queue);
    }

    /** The parts of the peer's subscription that are served. */
    List<Slice> given(Slice filter, @Nullable String queue) {
        return allowedParts(given, filter, queue);
    }

    boolean needsScreening(Slice filter, @Nullable String queue) {
        return given.needsScreening(filter, queue);
    }

    boolean letsOut(Slice to, @Nullable String queue) {
        return clearance.mayReceive(to, queue);
    }

    /** The peer is being sent a message with that reply subject, which may be empty. */
    void asked(Slice reply) {
        clearance.received(reply);
    }

    boolean letsIn(Slice to) {
        return (takesAllButReserved && to.at(0) != '$') || clearance.mayPublish(to);
    }

    /** Whether the message would have JetStream answer, or schedule a message, where the peer may not publish. */
    boolean forbidsErrand(Message message, Router router, Receiver peer) {
        return !takesAllButReserved
                && (Proxying.forbidsReply(message, clearance, given, router, peer)
                        || Proxying.forbidsScheduleTarget(message, clearance, scratch));
    }

    /** The account's own mappings may lead to JetStream, but not past the peer's permissions. */
    boolean letsInMapped(Slice to) {
        return takesAllButReserved || clearance.mayPublish(to);
    }

    /** A leaf node's wildcard stands for many subscribers, so one that is too wide is narrowed rather than refused. */
    private static List<Slice> allowedParts(Rulebook rules, Slice filter, @Nullable String queue) {
        List<String> allow = rules.permissions().subscribe().allow();
        if (rules.maySubscribe(filter, queue)) {
            return List.of(filter);
        } else if (allow == null || !Subjects.hasWildcard(filter)) {
            return List.of();
        }
        String wide = filter.toString();
        return allow.stream()
                .map(Border::subjectOf)
                .filter(allowed -> Subjects.overlaps(wide, allowed))
                .map(allowed -> intersection(wide, allowed))
                .distinct()
                .map(Slice::of)
                .filter(part -> rules.maySubscribe(part, queue))
                .toList();
    }

    /** Of filters that overlap. */
    private static String intersection(String first, String second) {
        List<String> a = List.of(first.split("\\.", -1));
        List<String> b = List.of(second.split("\\.", -1));
        List<String> both = new ArrayList<>();
        for (int at = 0; at < Math.min(a.size(), b.size()); at++) {
            if (a.get(at).equals(">") || b.get(at).equals(">")) {
                List<String> narrower = a.get(at).equals(">") ? b : a;
                both.addAll(narrower.subList(at, narrower.size()));
                break;
            }
            both.add(a.get(at).equals("*") ? b.get(at) : a.get(at));
        }
        return String.join(".", both);
    }
}
