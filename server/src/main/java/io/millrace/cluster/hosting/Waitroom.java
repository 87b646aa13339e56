package io.millrace.cluster.hosting;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.jetstream.api.Tenant;
import io.millrace.jetstream.api.Tenants;
import io.millrace.jetstream.stream.Stream;
import io.millrace.protocol.Message;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Holds what this server's clients send to a stream that is between two leaders, so that they need not notice. A
 * client whose message is held is not read meanwhile, which keeps its order. A stream that stays without a leader has
 * no responders. It belongs to the first shard.
 */
public final class Waitroom {
    private static final long PATIENCE_NANOS = Duration.ofSeconds(2).toNanos();
    private static final long RETRY_NANOS = Duration.ofMillis(2).toNanos();
    /** Only the server's own senders, which cannot be paused, come near this. */
    private static final long MOST_BYTES = 64 << 20;

    private final Tenants tenants;
    private final MetaGroup meta;
    private final Leaders leaders;
    private final Shard shard;
    private final Map<Tenant, Router> routers = new HashMap<>();
    private final Map<Long, Room> rooms = new HashMap<>();
    private long heldBytes;

    public Waitroom(Tenants tenants, MetaGroup meta, Leaders leaders, Shard shard) {
        this.tenants = tenants;
        this.meta = meta;
        this.leaders = leaders;
        this.shard = shard;
        tenants.onChange(tenant -> meta.directory().of(tenant.name()).forEach(stream -> review(stream.id())));
        meta.onChange(ids -> ids.forEach(this::review));
        leaders.onChange(this::review);
    }

    private void review(long id) {
        Assignment assignment = meta.directory().find(id);
        Room room = assignment == null
                ? rooms.remove(id)
                : rooms.computeIfAbsent(id, added -> new Room(tenants.of(assignment.account())));
        if (room == null) {
            return;
        }
        boolean isLed = leaders.of(id) != null;
        if (assignment == null
                || !room.tenant.isEnabled()
                || (!isLed && assignment.holders().stream().noneMatch(meta.roster()::isOnline))) {
            room.close();
        } else if (isLed) {
            room.closing.stop();
            room.open(assignment.config().subjects(), List.of());
        } else if (!room.wasGivenUp) {
            room.closing.startWithin(PATIENCE_NANOS);
            room.open(assignment.config().subjects(), Stream.requestSubjects(assignment.name()));
        }
    }

    private record Held(Message message, boolean isPublish) {}

    private final class Room implements Receiver {
        final Tenant tenant;
        final Timer closing = shard.newTimer(this::close);
        boolean wasGivenUp;

        private final Account account;
        private final Router router;
        private final Timer retry = shard.newTimer(this::release);
        private final ArrayDeque<Held> held = new ArrayDeque<>(0);
        private List<String> subjects = List.of();
        private List<Subscription> subscriptions = List.of();
        private List<Subscription> requests = List.of();
        private long heldSinceNanos;
        private volatile boolean isHolding;

        Room(Tenant tenant) {
            this.tenant = tenant;
            this.account = tenant.account();
            this.router =
                    routers.computeIfAbsent(tenant, added -> added.account().newRouter(shard));
        }

        /** With a leader, a request that nobody takes is for a consumer that is not there, and must not wait. */
        void open(List<String> next, List<String> requestSubjects) {
            wasGivenUp = false;
            if (requestSubjects.size() != requests.size()) {
                requests.forEach(account::unsubscribe);
                requests = requestSubjects.stream()
                        .map(subject -> account.subscribeAsLastResort(subject, this))
                        .toList();
            }
            if (!next.equals(subjects)) {
                subscriptions.forEach(account::unsubscribe);
                subjects = next;
                subscriptions = next.stream()
                        .map(subject -> account.subscribeAsFallback(subject, this))
                        .toList();
            }
        }

        void close() {
            open(List.of(), List.of());
            closing.stop();
            wasGivenUp = true;
            release();
        }

        @Override
        public void receive(Subscription subscription, Message message) {
            if (heldBytes > MOST_BYTES) {
                refuse(message);
                return;
            }
            heldSinceNanos = held.isEmpty() ? shard.clock().monotonicNanos() : heldSinceNanos;
            held.add(new Held(message.copy(), !requests.contains(subscription)));
            heldBytes += bytesOf(message);
            isHolding = true;
            retry.startWithin(RETRY_NANOS);
        }

        private void release() {
            boolean givesUp = wasGivenUp || shard.clock().monotonicNanos() - heldSinceNanos > PATIENCE_NANOS;
            if (held.isEmpty()) {
                // A moment after the last has left, so that it is ahead of what its sender sends next.
                isHolding = false;
                return;
            }
            retry.restart(RETRY_NANOS);
            while (!held.isEmpty()) {
                Message message = held.element().message;
                boolean isPublish = held.element().isPublish;
                boolean mayWait = isPublish ? !givesUp : !requests.isEmpty();
                if (isPublish
                        ? !router.deliverToStreams(message.subject(), message)
                        : mayWait || !router.publish(message)) {
                    if (mayWait) {
                        return;
                    }
                    refuse(message);
                }
                heldBytes -= bytesOf(held.remove().message);
            }
        }

        private void refuse(Message message) {
            if (!message.reply().isEmpty()) {
                router.deliver(message.reply(), Message.noResponders(message.reply()));
            }
        }

        private static long bytesOf(Message message) {
            return 256L + message.subject().length() + message.size();
        }

        @Override
        public Shard shard() {
            return shard;
        }

        @Override
        public boolean isCongested() {
            return isHolding;
        }
    }
}
