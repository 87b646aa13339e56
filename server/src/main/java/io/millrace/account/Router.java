package io.millrace.account;

import io.millrace.config.Export;
import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import io.millrace.subject.SubjectMatcher;
import io.millrace.subject.SubjectTree;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One sender's way into an account, used only on the sender's shard. Receivers on that shard are called at once and
 * others through their shard's {@link Mailbox}. From one part of the server to another a message always goes by
 * mailbox, so that neither is entered while it is running. Each receiver gets a sender's messages in order.
 */
public final class Router {
    enum Role {
        CLIENT,
        SERVER,
        /** A mailbox that passes on a message which a member of a queue group did not take. */
        FORWARDER,
        /** Brings messages from another server. */
        ROUTE,
        /** Brings them from a leaf node. */
        LEAF,
        /** Brings them from a hub, which sends every other server of this cluster its own. */
        HUB,
        /** As {@link #HUB}, where there are other servers. See {@link #forWholeCluster}. */
        SHARED_HUB
    }

    /**
     * A subscription that a traced message came to.
     *
     * @param passedOver it is the sender's own, without echo
     * @param hop where it leads, if to another account
     */
    public record Reached(
            Subscription subscription,
            boolean passedOver,
            @Nullable Hop hop) {}

    /**
     * A traced message's step into another account.
     *
     * @param beyond whom it came to there; null if the trace may not follow
     * @param taken whether anyone there took it, or would have
     */
    public record Hop(
            Export.Kind kind,
            String account,
            String from,
            String to,
            @Nullable List<Reached> beyond,
            boolean taken) {}

    // Any other route is the index of a shard.
    private static final int DIRECT = -1;
    private static final int EXCLUDED = -2;
    static final int SKIPPED = -3;
    private static final int ACROSS = -4;

    /** The second is for a queue group whose member has just left. More could go round in circles. */
    private static final int MOST_ROUTES_CROSSED = 2;

    /** As in {@code $JS.ACK.<stream>.<consumer>.>}. */
    private static final int CONSUMER_ACK_TOKENS = 5;

    private final SubjectMatcher<Subscription> matcher;
    private final Mailbox mailbox;
    private final Role role;
    private final @Nullable Receiver excluded;
    private final boolean canPause;
    private long routedStamp;
    private final Backpressure backpressure;
    private @Nullable Receiver client;
    private @Nullable Crossings crossings;

    Router(SubjectTree<Subscription> subscriptions, Mailbox mailbox, Role role, @Nullable Receiver excluded) {
        this(subscriptions, mailbox, role, excluded, new Backpressure());
    }

    private Router(
            SubjectTree<Subscription> subscriptions,
            Mailbox mailbox,
            Role role,
            @Nullable Receiver excluded,
            Backpressure backpressure) {
        this.backpressure = backpressure;
        this.matcher = new SubjectMatcher<>(subscriptions, () -> new Audience(this::chooseRoute));
        this.mailbox = mailbox;
        this.role = role;
        this.canPause = role == Role.CLIENT || role == Role.LEAF || role == Role.HUB || role == Role.SHARED_HUB;
        this.excluded = excluded;
    }

    /** Names the sender, for the services that it calls in other accounts. */
    Router of(Receiver sender) {
        client = sender;
        return this;
    }

    /** The same sender's way into another account, in which its messages go on by {@code further}. */
    Router into(SubjectTree<Subscription> subscriptions, Crossings further) {
        Router next = new Router(subscriptions, mailbox, role, excluded, backpressure);
        next.crossings = further;
        return next;
    }

    /** Sends the message to those who subscribe to its subject, and returns whether there were any. */
    public boolean publish(Message message) {
        return deliver(message.subject(), message);
    }

    /** Sends the message, under its own subject, to those who subscribe to {@code to}; returns whether there were any. */
    public boolean deliver(Slice to, Message message) {
        Audience audience = audienceOf(to);
        long stamp = mailbox.nextStamp();
        boolean taken = false;
        int at = 0;
        for (; at < audience.plainCount(); at++) {
            taken |= send(audience, at, to, message, stamp);
        }
        for (; at < audience.size(); at = audience.groupEnd(at)) {
            taken |= sendToOneMember(audience, at, to, message, stamp);
        }
        return taken;
    }

    /** The same hub's way in for a message that this server was chosen to take for its cluster. It uses the routes. */
    Router forWholeCluster(SubjectTree<Subscription> subscriptions) {
        return new Router(subscriptions, mailbox, Role.LEAF, excluded, backpressure);
    }

    /** As {@link #deliver}, but only to the subscriptions that are {@link Subscription#isOnEveryServer}. */
    public void deliverToImports(Slice to, Message message) {
        Audience audience = audienceOf(to);
        long stamp = mailbox.nextStamp();
        for (int at = 0; at < audience.plainCount(); at++) {
            if (audience.get(at).isOnEveryServer()) {
                send(audience, at, to, message, stamp);
            }
        }
    }

    /** As {@link #deliver}, but only to streams, on this server or another. */
    public boolean deliverToStreams(Slice to, Message message) {
        return deliverRouted(to, message, true, false);
    }

    /** Sends the message to the kinds of subscription, outside queue groups, that the sending server meant it for. */
    public boolean deliverRouted(Slice to, Message message, boolean toStreams, boolean toOthers) {
        Audience audience = audienceOf(to);
        long stamp = mailbox.nextStamp();
        routedStamp = stamp;
        boolean taken = false;
        for (int at = 0; at < audience.plainCount(); at++) {
            if (audience.get(at).isStream() ? toStreams : toOthers) {
                taken |= send(audience, at, to, message, stamp);
            }
        }
        return taken;
    }

    /** Sends the message to one member of that queue group, if there is any. */
    public void forwardToGroup(Slice queue, Slice to, Message message) {
        forwardToGroup(queue, to, message, mailbox.nextStamp());
    }

    /**
     * Finds another member of that queue group for a message that one on this shard did not take. Each shard is asked
     * once, since all the members may be denied it.
     */
    void passOnInGroup(Slice queue, Slice to, Message message) {
        Audience audience = audienceOf(to);
        int start = audience.plainCount();
        while (start < audience.size()
                && !queue.contentEquals(audience.get(start).queueBytes())) {
            start = audience.groupEnd(start);
        }
        if (start == audience.size()) {
            return;
        }
        BitSet before = message.refusals();
        BitSet refusals = before == null ? new BitSet() : (BitSet) before.clone();
        message.refusals(refusals);
        int localEnd = audience.localEnd(start);
        if (!forwardAmong(audience, start, localEnd, to, message, refusals)
                && message.routesCrossed() < MOST_ROUTES_CROSSED) {
            forwardAmong(audience, localEnd, audience.groupEnd(start), to, message, refusals);
        }
        message.refusals(before);
    }

    /** Each shard has two bits among the refusals: for its own members of the group, and for its remote ones. */
    private boolean forwardAmong(Audience audience, int from, int end, Slice to, Message message, BitSet refusals) {
        if (from == end) {
            return false;
        }
        int kind = audience.get(from).isRemote() ? 1 : 0;
        int count = end - from;
        int first = mailbox.random.nextInt(count);
        long stamp = mailbox.nextStamp();
        refusals.set(2 * mailbox.shard().index() + kind);
        for (int tried = 0; tried < 2 * count; tried++) {
            int member = from + (first + tried) % count;
            int route = audience.route(member);
            boolean isInTurn = tried < count ? route == DIRECT : route >= 0 && !refusals.get(2 * route + kind);
            if (isInTurn && send(audience, member, to, message, stamp)) {
                return true;
            }
        }
        return false;
    }

    /** As {@link #forwardToGroup}, for the message of the last {@link #deliverRouted}: a leaf node gets one copy for both. */
    public void deliverRoutedToGroup(Slice queue, Slice to, Message message) {
        forwardToGroup(queue, to, message, routedStamp);
    }

    private void forwardToGroup(Slice queue, Slice to, Message message, long stamp) {
        Audience audience = audienceOf(to);
        for (int at = audience.plainCount(); at < audience.size(); at = audience.groupEnd(at)) {
            if (queue.contentEquals(audience.get(at).queueBytes())) {
                sendToOneMember(audience, at, to, message, stamp);
                return;
            }
        }
    }

    /** As {@link #publish}, but says whom the message came to. With {@code streamsOnly}, no other is sent it. */
    public List<Reached> publishTraced(Message message, boolean streamsOnly) {
        Audience audience = audienceOf(message.subject());
        long stamp = mailbox.nextStamp();
        List<Reached> reached = new ArrayList<>();
        for (int start = 0, end; start < audience.size(); start = end) {
            end = start < audience.plainCount() ? start + 1 : audience.groupEnd(start);
            int locals = start < audience.plainCount() ? 1 : audience.localEnd(start) - start;
            int first = mailbox.random.nextInt(locals > 0 ? locals : end - start);
            boolean taken = false;
            for (int tried = 0; !taken && tried < end - start; tried++) {
                int member = start + (first + tried) % (end - start);
                Subscription subscription = audience.get(member);
                boolean passedOver = audience.route(member) == EXCLUDED;
                if (audience.route(member) == ACROSS) {
                    reached.add(new Reached(
                            subscription, false, crossings().sendTraced(subscription, message, streamsOnly)));
                    break;
                }
                Shadow shadow = subscription.shadow;
                boolean withheld = streamsOnly
                        && (shadow != null || !subscription.receiver().isStream());
                taken = !passedOver
                        && audience.route(member) != SKIPPED
                        && (withheld || send(audience, member, message.subject(), message, stamp));
                if (taken || passedOver) {
                    reached.add(new Reached(
                            subscription, passedOver, shadow == null ? null : shadow.hop(message.subject())));
                }
            }
        }
        return reached;
    }

    /** Whether anyone subscribes to the subject, in a queue group or not. */
    public boolean hasInterest(Slice subject) {
        return audienceOf(subject).listenerCount() > 0;
    }

    /** Whether a message sent there goes to a stream, on any server and with or without a leader, or to an import. */
    public boolean reachesStreamOrImport(Slice subject) {
        Audience audience = audienceOf(subject);
        for (int i = 0; i < audience.size(); i++) {
            Subscription.Scope scope = audience.get(i).scope();
            if (audience.get(i).isStream()
                    || scope == Subscription.Scope.FALLBACK
                    || scope == Subscription.Scope.IMPORT) {
                return true;
            }
        }
        return false;
    }

    /** Whether a consumer, on any server, takes acks at that subject. Those beyond the given leaf origin do not count. */
    public boolean reachesConsumer(Slice ack, @Nullable String exceptOrigin) {
        if (!ReturnPath.isAck(ack)) {
            return false;
        }
        Audience audience = audienceOf(ack);
        for (int i = 0; i < audience.size(); i++) {
            Subscription each = audience.get(i);
            boolean mayBeOfServer = each.isRemote()
                    ? exceptOrigin == null || !exceptOrigin.equals(each.leafOrigin())
                    : each.scope() == Subscription.Scope.CLUSTER
                            && !each.receiver().isClient();
            if (mayBeOfServer
                    && ReturnPath.isAck(each.filter())
                    && Subjects.tokenCount(each.filter()) >= CONSUMER_ACK_TOKENS) {
                return true;
            }
        }
        return false;
    }

    /** Whether someone subscribes without a wildcard, as the reader of a consumer does, and no stream takes it. */
    boolean awaitsDeliveries(Slice subject) {
        Audience audience = audienceOf(subject);
        boolean isNamed = false;
        for (int i = 0; i < audience.size(); i++) {
            Subscription each = audience.get(i);
            if (each.isStream() || each.scope() == Subscription.Scope.FALLBACK) {
                return false;
            }
            isNamed |=
                    each.scope() != Subscription.Scope.MAPPED && each.filter().contentEquals(subject);
        }
        return isNamed;
    }

    /** Whether a member of that queue group or, given null, someone outside any subscribes without a wildcard. */
    public boolean hasLiteralInterest(Slice subject, @Nullable String queue) {
        Audience audience = audienceOf(subject);
        for (int i = 0; i < audience.size(); i++) {
            Subscription each = audience.get(i);
            if (each.scope() != Subscription.Scope.MAPPED
                    && Objects.equals(each.queue(), queue)
                    && each.filter().contentEquals(subject)) {
                return true;
            }
        }
        return false;
    }

    /** Whether a receiver of the subject, or the mailbox on the way to it, has more than it can handle for now. */
    public boolean isCongested(Slice to) {
        Audience audience = audienceOf(to);
        for (int i = 0; i < audience.size(); i++) {
            int route = audience.route(i);
            if ((route != SKIPPED && audience.get(i).receiver().isCongested())
                    || (route >= 0 && mailbox.peer(route).isCongested())) {
                return true;
            }
        }
        return false;
    }

    /** One of the receiver's subscriptions to the subject that is in no queue group. */
    public @Nullable Subscription findSubscription(Slice subject, Receiver receiver) {
        Audience audience = audienceOf(subject);
        for (int i = 0; i < audience.plainCount(); i++) {
            if (audience.get(i).receiver() == receiver) {
                return audience.get(i);
            }
        }
        return null;
    }

    /** Any one of those who subscribe to the subject. */
    @Nullable
    Receiver anyReceiver(Slice subject) {
        Audience audience = audienceOf(subject);
        return audience.isEmpty() ? null : audience.get(0).receiver();
    }

    /** What a client's messages have run into. */
    public Backpressure backpressure() {
        return backpressure;
    }

    private Audience audienceOf(Slice subject) {
        return (Audience) matcher.match(subject);
    }

    private Crossings crossings() {
        if (crossings == null) {
            crossings = new Crossings(this, mailbox.shard(), client);
        }
        return crossings;
    }

    private int chooseRoute(Subscription subscription) {
        Receiver receiver = subscription.receiver();
        if (receiver == excluded) {
            return EXCLUDED;
        } else if ((role == Role.ROUTE && !takesRouted(subscription))
                || (role == Role.HUB && !takesFromHub(subscription))
                || (role == Role.SHARED_HUB && (!takesFromHub(subscription) || subscription.isOnEveryServer()))) {
            return SKIPPED;
        } else if (subscription.scope() == Subscription.Scope.IMPORT) {
            return ACROSS;
        }
        boolean mayBeRunning = role == Role.SERVER && !receiver.isClient() && !subscription.isRemote();
        return receiver.shard() == mailbox.shard() && !mayBeRunning
                ? DIRECT
                : receiver.shard().index();
    }

    private static boolean takesRouted(Subscription subscription) {
        return subscription.isRouted()
                ? subscription.queue() != null
                : subscription.scope() == Subscription.Scope.CLUSTER || subscription.scope() == Subscription.Scope.LEAF;
    }

    private static boolean takesFromHub(Subscription subscription) {
        return switch (subscription.scope()) {
            case REMOTE, FALLBACK, LAST_RESORT -> false;
            default -> true;
        };
    }

    private boolean sendToOneMember(Audience audience, int groupStart, Slice to, Message message, long stamp) {
        int localEnd = audience.localEnd(groupStart);
        if (groupStart < localEnd) {
            int first = mailbox.random.nextInt(groupStart, localEnd);
            if (sendToFirstTaker(audience, groupStart, localEnd, first, to, message, stamp)) {
                return true;
            }
        }
        int groupEnd = audience.groupEnd(groupStart);
        int leafEnd = localEnd;
        // This server was chosen for the members that it has, and those behind its leaf connections are among them.
        while (message.cameByRoute()
                && leafEnd < groupEnd
                && !audience.get(leafEnd).isRouted()) {
            leafEnd++;
        }
        return sendByMembers(audience, localEnd, leafEnd, to, message, stamp)
                || (message.routesCrossed() < MOST_ROUTES_CROSSED
                        && sendByMembers(audience, leafEnd, groupEnd, to, message, stamp));
    }

    private boolean sendByMembers(Audience audience, int from, int end, Slice to, Message message, long stamp) {
        return from < end
                && sendToFirstTaker(audience, from, end, pickByMembers(audience, from, end), to, message, stamp);
    }

    private boolean sendToFirstTaker(
            Audience audience, int from, int end, int first, Slice to, Message message, long stamp) {
        int member = first;
        for (int tried = from; tried < end; tried++) {
            if (send(audience, member, to, message, stamp)) {
                return true;
            }
            member = member + 1 < end ? member + 1 : from;
        }
        return false;
    }

    /** In one pass, since the counts may change meanwhile. */
    private int pickByMembers(Audience audience, int from, int end) {
        int picked = from;
        long total = audience.get(from).members();
        for (int at = from + 1; at < end; at++) {
            int members = audience.get(at).members();
            total += members;
            if (mailbox.random.nextLong(total) < members) {
                picked = at;
            }
        }
        return picked;
    }

    private boolean send(Audience audience, int index, Slice to, Message message, long stamp) {
        int route = audience.route(index);
        Subscription subscription = audience.get(index);
        if (audience.leadsBack(index, message)) {
            return false;
        } else if (route >= 0) {
            mailbox.post(route, subscription, to, message, excluded, stamp);
        } else if (route == ACROSS) {
            return crossings().send(subscription, to, message);
        } else if (route != DIRECT || !subscription.offer(to, message, stamp)) {
            return false;
        }
        if (canPause && audience.isFirstInRound(index, backpressure.round())) {
            backpressure.inspect(subscription.receiver(), route >= 0 ? mailbox.peer(route) : null);
        }
        return true;
    }
}
