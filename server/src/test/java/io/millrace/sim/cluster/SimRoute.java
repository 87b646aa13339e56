package io.millrace.sim.cluster;

import io.millrace.account.Interest;
import io.millrace.account.InterestFeed;
import io.millrace.account.RemoteServer;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One end of a route: it tells the other of its server's interest, and sends it the messages that it wants. */
final class SimRoute implements RemoteServer {
    private static final Comparator<Interest> IN_ORDER = Comparator.comparing(Interest::filterKey)
            .thenComparing(interest -> String.valueOf(interest.queue()))
            .thenComparing(Interest::stream);

    private final Run run;
    private final SimPipe out;
    private final Router router;
    private final InterestFeed feed;
    private final Map<Interest, Subscription> remote = new TreeMap<>(IN_ORDER);
    private SimRoute other;
    private Envelope last;
    private boolean closed;

    private static final class Envelope {
        final List<Slice> queues = new ArrayList<>();
        long stamp;
        Slice to;
        Message message;
        boolean forStreams;
        boolean forOthers;
    }

    SimRoute(Run run, SimPipe out) {
        this.run = run;
        this.out = out;
        this.router = run.account().newRouteRouter(shard());
        this.feed = new InterestFeed(() -> shard().execute(this::tellInterest));
    }

    void open(SimRoute otherEnd) {
        other = otherEnd;
        run.interest().attach(feed);
    }

    /** On the first shard. */
    void close() {
        closed = true;
        run.interest().detach(feed);
        remote.values().forEach(run.account()::unsubscribe);
    }

    /** The task runs here once the other end knows of the present interest. */
    void barrier(Runnable passed) {
        tellInterest();
        send(() -> other.send(passed));
    }

    @Override
    public void forward(Subscription subscription, Slice to, Message message, long stamp) {
        if (last == null || last.stamp != stamp || stamp == NO_STAMP) {
            Envelope envelope = new Envelope();
            envelope.stamp = stamp;
            envelope.to = to.copy();
            envelope.message = message.copy();
            envelope.message.routesCrossed(message.routesCrossed() + 1);
            last = envelope;
            tellInterest();
            send(() -> other.deliver(envelope));
        }
        if (subscription.queue() != null) {
            last.queues.add(Slice.of(subscription.queueBytes()));
        } else {
            last.forStreams |= subscription.isStream();
            last.forOthers |= !subscription.isStream();
        }
    }

    private void deliver(Envelope envelope) {
        router.deliverRouted(envelope.to, envelope.message, envelope.forStreams, envelope.forOthers);
        envelope.queues.forEach(queue -> router.forwardToGroup(queue, envelope.to, envelope.message));
    }

    private void tellInterest() {
        if (feed.hasChanges()) {
            Map<Interest, Integer> changes = new TreeMap<>(IN_ORDER);
            changes.putAll(feed.take());
            send(() -> changes.forEach(other::note));
        }
    }

    private void note(Interest interest, int members) {
        if (members > 0) {
            remote.computeIfAbsent(interest, added -> run.account().subscribeRemotely(added, this))
                    .members(members);
        } else if (remote.containsKey(interest)) {
            run.account().unsubscribe(remote.remove(interest));
        }
    }

    private void send(Runnable atOtherEnd) {
        if (!closed) {
            out.send(() -> other.shard().execute(() -> {
                if (!other.closed) {
                    atOtherEnd.run();
                }
            }));
        }
    }

    @Override
    public Shard shard() {
        return run.firstShard();
    }

    @Override
    public boolean isCongested() {
        return false;
    }
}
