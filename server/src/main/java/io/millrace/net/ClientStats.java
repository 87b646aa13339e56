package io.millrace.net;

import io.millrace.account.Account;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** A listener's counters, which any thread may read. Bytes are those of headers and payloads. */
public final class ClientStats {
    final AtomicInteger connections = new AtomicInteger();
    final AtomicLong totalConnections = new AtomicLong();
    final LongAdder subscriptions = new LongAdder();
    final LongAdder inMessages = new LongAdder();
    final LongAdder inBytes = new LongAdder();
    final LongAdder outMessages = new LongAdder();
    final LongAdder outBytes = new LongAdder();
    final LongAdder slowConsumers = new LongAdder();
    final LongAdder staleConnections = new LongAdder();
    final LongAdder stalls = new LongAdder();

    private final Map<Account, AccountTraffic> byAccount = new ConcurrentHashMap<>();
    private final ClosedClients closed = new ClosedClients();

    volatile @Nullable ClientWatcher watcher;

    ClientStats() {}

    public void watch(ClientWatcher only) {
        watcher = only;
    }

    public AccountTraffic of(Account account) {
        return byAccount.computeIfAbsent(account, unused -> new AccountTraffic());
    }

    public ClosedClients closed() {
        return closed;
    }

    public int connections() {
        return connections.get();
    }

    public long totalConnections() {
        return totalConnections.get();
    }

    /** Clients' subscriptions, without the server's own. */
    public long subscriptions() {
        return subscriptions.sum();
    }

    public long inMessages() {
        return inMessages.sum();
    }

    public long inBytes() {
        return inBytes.sum();
    }

    public long outMessages() {
        return outMessages.sum();
    }

    public long outBytes() {
        return outBytes.sum();
    }

    public long slowConsumers() {
        return slowConsumers.sum();
    }

    public long staleConnections() {
        return staleConnections.sum();
    }

    /** How often a publisher was held back for a slow subscriber. */
    public long stalls() {
        return stalls.sum();
    }
}
