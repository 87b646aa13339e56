package io.millrace.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Subscription;
import io.millrace.io.Slice;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One client's subscriptions, by sid. */
final class ClientSubscriptions {
    private final Account account;
    private final ClientStats stats;
    private final Map<String, Subscription> bySid = new HashMap<>();

    ClientSubscriptions(Account account, ClientStats stats) {
        this.account = account;
        this.stats = stats;
    }

    int size() {
        return bySid.size();
    }

    @Nullable
    Subscription find(Slice sid) {
        return bySid.get(key(sid));
    }

    void add(Slice filter, @Nullable String queue, Slice sid, Receiver receiver) {
        bySid.put(key(sid), account.subscribe(filter, queue, sid.toBytes(), receiver));
        stats.subscriptions.increment();
    }

    /** For one that has already left the account. */
    void forget(Subscription subscription) {
        if (bySid.remove(key(Slice.of(subscription.sid())), subscription)) {
            stats.subscriptions.decrement();
        }
    }

    void removeAll() {
        bySid.values().forEach(account::unsubscribe);
        stats.subscriptions.add(-bySid.size());
        bySid.clear();
    }

    /** A sid is any bytes, and this charset keeps them all apart. */
    private static String key(Slice sid) {
        return new String(sid.array(), sid.offset(), sid.length(), ISO_8859_1);
    }
}
