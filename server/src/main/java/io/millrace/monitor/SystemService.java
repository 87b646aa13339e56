package io.millrace.monitor;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.account.Subscription;
import io.millrace.cluster.leaf.LeafNodes;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.Checkup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Monitoring over NATS: the {@code $SYS} requests of every account, and the system account's events. No shard may call it. */
public final class SystemService implements AutoCloseable {
    static final String COUNT_HERE = "$SYS.REQ.ACCOUNT.NSUBS";
    static final String CHECKUP_HERE = "$SYS.REQ.SERVER.PING.CHECKUP";
    static final String CHECKUP_EVERYWHERE = "$JS.API." + Checkup.OPERATION;
    static final String COUNT_EVERYWHERE = "$SYS.DEBUG.SUBSCRIBERS";

    private static final List<String> SERVER_REPORTS = List.of(
            "IDZ",
            "STATSZ",
            "VARZ",
            "SUBSZ",
            "CONNZ",
            "ROUTEZ",
            "GATEWAYZ",
            "LEAFZ",
            "ACCOUNTZ",
            "JSZ",
            "HEALTHZ",
            "RAFTZ");
    private static final List<String> COMMANDS = List.of("RELOAD", "KICK", "LDM");
    private static final List<String> ACCOUNT_REPORTS =
            List.of("SUBSZ", "CONNZ", "LEAFZ", "JSZ", "INFO", "STATZ", "CONNS");
    private static final List<String> OF_ANY_ACCOUNT =
            List.of("$SYS.REQ.ACCOUNT.PING.CONNZ", "$SYS.REQ.ACCOUNT.PING.STATZ", "$SYS.REQ.SERVER.PING.CONNZ");

    private final String serverId;
    private final Account system;
    private final List<? extends Shard> shards;
    private final Executor worker;
    private final CompletableFuture<MonitoredServer> server = new CompletableFuture<>();

    /** Guarded by the lock that the accounts' watchers run under. */
    private final Map<Account, List<Subscription>> served = new HashMap<>();

    private final Runnable unwatch;
    private final AtomicBoolean isLameDuck = new AtomicBoolean();
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile @Nullable Herald herald;

    /** It subscribes at once, so that the first client finds it, and answers from {@link #serve} on. */
    public SystemService(String serverId, Accounts accounts, List<? extends Shard> shards, Executor worker) {
        this.serverId = serverId;
        this.system = accounts.system();
        this.shards = shards;
        this.worker = worker;
        unwatch = accounts.watch(this::serveOrDrop);
    }

    public void serve(MonitoredServer monitored) {
        Herald events = new Herald(monitored, shards);
        herald = events;
        monitored.clients().stats().watch(events);
        events.start();
        server.complete(monitored);
    }

    public void follow(LeafNodes leaves) {
        leaves.watch((shard, account, leaf, joinedEpochNanos, closeReason) -> {
            Herald events = herald;
            if (events != null) {
                events.leafChanged(shard, account, leaf, joinedEpochNanos, closeReason);
            }
        });
    }

    public void announceLameDuck() {
        Herald events = herald;
        if (events != null && !closed.get() && isLameDuck.compareAndSet(false, true)) {
            events.tellOfServer("LAMEDUCK");
        }
    }

    /** Call before the clients and routes are closed, so that they hear of it. */
    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            unwatch.run();
            served.values().forEach(SystemService::end);
            Herald events = herald;
            if (events != null) {
                events.stop();
                events.tellOfServer("SHUTDOWN");
            }
        }
    }

    private void serveOrDrop(Account account) {
        if (account.isDefined()) {
            served.computeIfAbsent(account, this::subscribe);
        } else if (served.containsKey(account)) {
            end(served.remove(account));
        }
    }

    private List<Subscription> subscribe(Account account) {
        Desk desk = new Desk(account, shards.get(0), worker, server);
        List<Subscription> made = new ArrayList<>();
        for (String subject : account.equals(system) ? systemSubjects() : OF_ANY_ACCOUNT) {
            made.add(account.subscribe(subject, desk));
        }
        // Only the client's own server knows it.
        made.add(account.subscribeLocally("$SYS.REQ.USER.INFO", null, desk));
        if (account.equals(system)) {
            // These wait for the answers of the first desk, so they must not take up its places.
            desk = new Desk(account, shards.get(0), worker, server);
            made.add(account.subscribeLocally(COUNT_EVERYWHERE, null, desk));
        }
        made.add(account.subscribeLocally(CHECKUP_EVERYWHERE, null, desk));
        return made;
    }

    private List<String> systemSubjects() {
        List<String> subjects = new ArrayList<>(List.of("$SYS.REQ.SERVER.PING", COUNT_HERE, CHECKUP_HERE));
        for (String name : SERVER_REPORTS) {
            subjects.add("$SYS.REQ.SERVER.PING." + name);
            subjects.add("$SYS.REQ.SERVER." + serverId + "." + name);
        }
        for (String name : COMMANDS) {
            subjects.add("$SYS.REQ.SERVER." + serverId + "." + name);
        }
        for (String name : ACCOUNT_REPORTS) {
            subjects.add("$SYS.REQ.ACCOUNT.*." + name);
        }
        return subjects;
    }

    private static void end(List<Subscription> subscriptions) {
        for (Subscription subscription : subscriptions) {
            subscription.account().unsubscribe(subscription);
        }
    }
}
