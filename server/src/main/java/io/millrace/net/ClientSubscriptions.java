package io.millrace.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Subscription;
import io.millrace.io.Slice;
import io.millrace.subject.Subjects;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One client's subscriptions, by sid. */
final class ClientSubscriptions {
    /** A client may have this much whatever the others have, so that one greedy client locks nobody out. */
    private static final int OWN_BYTES = 16 * 1024;

    /** The heap that is left for what all clients have beyond that. */
    private final AtomicLong sharedRoom;

    private final ClientStats stats;
    private final Map<String, Subscription> bySid = new HashMap<>();
    private long heapBytes;

    ClientSubscriptions(ClientStats stats, AtomicLong sharedRoom) {
        this.sharedRoom = sharedRoom;
        this.stats = stats;
    }

    int size() {
        return bySid.size();
    }

    boolean isOutOfRoom() {
        return heapBytes > OWN_BYTES && sharedRoom.get() <= 0;
    }

    @Nullable
    Subscription find(Slice sid) {
        return bySid.get(key(sid));
    }

    Subscription add(Account account, Slice filter, @Nullable String queue, Slice sid, Receiver receiver) {
        Subscription subscription = account.subscribe(filter, queue, sid.toBytes(), receiver);
        bySid.put(key(sid), subscription);
        charge(heapBytesOf(subscription));
        stats.subscriptions.increment();
        return subscription;
    }

    List<Subscription> all() {
        return List.copyOf(bySid.values());
    }

    List<ClientReport.Subscribed> report(int most) {
        return most == 0 || bySid.isEmpty()
                ? List.of()
                : bySid.values().stream()
                        .limit(most)
                        .map(ClientReport.Subscribed::of)
                        .toList();
    }

    /** For one that has already left the account. */
    void forget(Subscription subscription) {
        if (bySid.remove(key(Slice.of(subscription.sid())), subscription)) {
            stats.subscriptions.decrement();
            charge(-heapBytesOf(subscription));
        }
    }

    void removeAll() {
        bySid.values().forEach(subscription -> subscription.account().unsubscribe(subscription));
        stats.subscriptions.add(-bySid.size());
        bySid.clear();
        charge(-heapBytes);
    }

    private void charge(long bytes) {
        long borrowed = Math.max(OWN_BYTES, heapBytes + bytes) - Math.max(OWN_BYTES, heapBytes);
        heapBytes += bytes;
        if (borrowed != 0) {
            sharedRoom.addAndGet(-borrowed);
        }
    }

    /** An estimate: the objects, a node of the matcher for each token, and two copies of the texts. */
    private static long heapBytesOf(Subscription subscription) {
        Slice filter = subscription.filter();
        String queue = subscription.queue();
        int text = filter.length() + subscription.sid().length + (queue == null ? 0 : queue.length());
        return 128 + 64L * Subjects.tokenCount(filter) + 2L * text;
    }

    /** A sid is any bytes, and this charset keeps them all apart. */
    private static String key(Slice sid) {
        return new String(sid.array(), sid.offset(), sid.length(), ISO_8859_1);
    }
}
