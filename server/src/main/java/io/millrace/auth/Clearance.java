package io.millrace.auth;

import io.millrace.config.Permissions;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.subject.Matches;
import io.millrace.subject.SubjectMatcher;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One connection's permissions as they apply to each message, and the requests that it may answer. On its shard. */
public final class Clearance {
    /** Beyond this, the oldest request can no longer be answered. */
    private static final int MOST_OPEN_REQUESTS = 100_000;

    private static final class Request {
        final long receivedNanos;
        int answers;

        Request(long receivedNanos) {
            this.receivedNanos = receivedNanos;
        }
    }

    private final Shard shard;
    private final @Nullable SubjectMatcher<Rulebook.Rule> publishing;
    private final @Nullable SubjectMatcher<Rulebook.Rule> subscribing;
    private final boolean publishesByDefault;
    private final Permissions.@Nullable Responses responses;
    private final Map<String, Request> openRequests = new LinkedHashMap<>(0);

    public Clearance(Rulebook rules, Shard shard) {
        Permissions permissions = rules.permissions();
        this.shard = shard;
        this.publishing = rules.publishing.isEmpty() ? null : rules.publishing.newMatcher();
        this.subscribing = permissions.subscribe().deny().isEmpty() ? null : rules.subscribing.newMatcher();
        this.publishesByDefault = permissions.publish().allow() == null;
        this.responses = permissions.responses();
    }

    /** If only a request allows it, this counts as one of its answers. */
    public boolean mayPublish(Slice subject) {
        return isAllowedByRule(subject) || (responses != null && answers(subject, responses));
    }

    /** What the rules say of publishing to a subject, whatever requests are open. */
    public enum Ruling {
        ALLOWED,
        /** No rule allows it. */
        UNLISTED,
        DENIED
    }

    public Ruling ruleOn(Slice subject) {
        if (publishing == null) {
            return publishesByDefault ? Ruling.ALLOWED : Ruling.UNLISTED;
        }
        Matches<Rulebook.Rule> rules = publishing.match(subject);
        for (int i = 0; i < rules.size(); i++) {
            if (rules.get(i).denies()) {
                return Ruling.DENIED;
            }
        }
        return publishesByDefault || !rules.isEmpty() ? Ruling.ALLOWED : Ruling.UNLISTED;
    }

    private boolean isAllowedByRule(Slice subject) {
        return ruleOn(subject) == Ruling.ALLOWED;
    }

    /** For a subscription that {@link Rulebook#needsScreening}. */
    public boolean mayReceive(Slice subject, @Nullable String queue) {
        if (subscribing != null) {
            Matches<Rulebook.Rule> rules = subscribing.match(subject);
            for (int i = 0; i < rules.size(); i++) {
                if (rules.get(i).denies() && rules.get(i).concerns(queue)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The connection is being sent a message with that reply subject, which may be empty. */
    public void received(Slice reply) {
        if (responses == null || reply.isEmpty() || isAllowedByRule(reply)) {
            return;
        }
        for (Iterator<Request> oldest = openRequests.values().iterator(); oldest.hasNext(); oldest.remove()) {
            if (!hasExpired(oldest.next(), responses) && openRequests.size() < MOST_OPEN_REQUESTS) {
                break;
            }
        }
        String key = reply.toKey();
        openRequests.remove(key);
        openRequests.put(key, new Request(shard.clock().monotonicNanos()));
    }

    /** For the same connection under new rules. */
    public void takeOver(Clearance earlier) {
        if (responses != null) {
            openRequests.putAll(earlier.openRequests);
        }
    }

    private boolean answers(Slice subject, Permissions.Responses limits) {
        String key = subject.toKey();
        Request request = openRequests.get(key);
        boolean isOpen = request != null && !hasExpired(request, limits);
        if (request != null && (!isOpen || ++request.answers == limits.most())) {
            openRequests.remove(key);
        }
        return isOpen;
    }

    private boolean hasExpired(Request request, Permissions.Responses limits) {
        return !limits.expiry().isNegative()
                && shard.clock().monotonicNanos() - request.receivedNanos
                        > limits.expiry().toNanos();
    }
}
