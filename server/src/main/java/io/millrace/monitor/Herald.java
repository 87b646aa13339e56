package io.millrace.monitor;

import io.millrace.account.Account;
import io.millrace.account.Router;
import io.millrace.cluster.leaf.LeafReport;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.net.ClientReport;
import io.millrace.net.ClientWatcher;
import io.millrace.net.CloseReasons;
import io.millrace.protocol.Message;
import io.millrace.subject.Subjects;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Publishes the system account's events. One that has no subscriber in the cluster is never made. The others are written
 * on the worker and sent from the first shard, which keeps them in order.
 */
final class Herald implements ClientWatcher {
    private static final long FIRST_BEAT_NANOS = Duration.ofMillis(250).toNanos();
    private static final long BEAT_NANOS = Duration.ofSeconds(10).toNanos();
    private static final int BEATS_PER_ACCOUNT_UPDATE = 3;

    /** Further events are dropped until the worker has caught up. */
    private static final int MOST_UNSENT = 10_000;

    private final MonitoredServer server;
    private final String serverPrefix;
    private final Shard first;
    private final List<Router> routerOfShard;
    private final AtomicInteger unsent = new AtomicInteger();
    private final Timer heartbeat;
    private long beatNanos = FIRST_BEAT_NANOS;
    private long beats;

    Herald(MonitoredServer server, List<? extends Shard> shards) {
        this.server = server;
        serverPrefix = "$SYS.SERVER." + server.info().id() + ".";
        first = shards.get(0);
        routerOfShard =
                shards.stream().map(server.accounts().system()::newRouter).toList();
        heartbeat = first.newTimer(this::beat);
    }

    void start() {
        first.execute(() -> heartbeat.restart(beatNanos));
    }

    @Override
    public void connected(Shard shard, Account account, Supplier<ClientReport> client) {
        String subject = "$SYS.ACCOUNT." + account.name() + ".CONNECT";
        if (isHeard(shard, subject)) {
            ClientReport report = client.get();
            publish(subject, () -> Events.connect(server, report));
        }
        tellConnections(shard, account);
    }

    @Override
    public void closed(Shard shard, ClientReport client) {
        if (Objects.requireNonNull(client.end()).reason().equals(CloseReasons.AUTHENTICATION_FAILURE)) {
            tell(shard, serverPrefix + "CLIENT.AUTH.ERR", () -> Events.disconnect(server, client));
        }
        Account account = client.account();
        if (account != null) {
            tell(shard, "$SYS.ACCOUNT." + account.name() + ".DISCONNECT", () -> Events.disconnect(server, client));
            tellConnections(shard, account);
        }
    }

    void leafChanged(
            Shard shard, Account account, LeafReport leaf, long joinedEpochNanos, @Nullable String closeReason) {
        tell(
                shard,
                "$SYS.ACCOUNT." + account.name() + (closeReason == null ? ".CONNECT" : ".DISCONNECT"),
                () -> Events.ofLeaf(server, leaf, Timestamp.of(joinedEpochNanos), closeReason));
        tellConnections(shard, account);
    }

    /** Returns once it and all earlier events have been routed. No shard may call it. */
    void tellOfServer(String event) {
        String subject = serverPrefix + event;
        if (CompletableFuture.supplyAsync(() -> isHeard(first, subject), first)
                .completeOnTimeout(false, 1, TimeUnit.SECONDS)
                .join()) {
            CompletableFuture.supplyAsync(() -> messageOf(subject, Signature.next(server)), server.worker())
                    .thenAcceptAsync(this::send, first)
                    .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                    .join();
        }
    }

    void stop() {
        first.execute(heartbeat::stop);
    }

    /** A new server beats fast at first, so that watchers soon learn of it. */
    private void beat() {
        beatNanos = Math.min(BEAT_NANOS, 2 * beatNanos);
        heartbeat.restart(beatNanos);
        String subject = serverPrefix + "STATSZ";
        if (isHeard(first, subject)) {
            var unused = Statsz.of(server)
                    .thenAccept(stats -> publish(subject, () -> new Events.Heartbeat(Signature.next(server), stats)));
        }
        if (++beats % BEATS_PER_ACCOUNT_UPDATE == 0) {
            for (Account account : server.accounts().defined()) {
                if (server.clients().stats().of(account).connections() > 0 || server.leafCount(account) > 0) {
                    tellConnections(first, account);
                }
            }
        }
    }

    private void tellConnections(Shard shard, Account account) {
        Supplier<Object> event = () -> Events.connectionsOf(server, account);
        tell(shard, "$SYS.ACCOUNT." + account.name() + ".SERVER.CONNS", event);
        tell(shard, "$SYS.SERVER.ACCOUNT." + account.name() + ".CONNS", event);
    }

    private void tell(Shard shard, String subject, Supplier<Object> event) {
        if (isHeard(shard, subject)) {
            publish(subject, event);
        }
    }

    /** An account's name need not be fit for a subject. */
    private boolean isHeard(Shard shard, String subject) {
        Slice bytes = Slice.of(subject);
        return routerOfShard.get(shard.index()).hasInterest(bytes) && Subjects.isValidLiteral(bytes);
    }

    private void publish(String subject, Supplier<Object> event) {
        if (unsent.get() < MOST_UNSENT) {
            unsent.incrementAndGet();
            server.worker().execute(() -> {
                unsent.decrementAndGet();
                Message message = messageOf(subject, event.get());
                first.execute(() -> send(message));
            });
        }
    }

    private static Message messageOf(String subject, Object event) {
        Message message = new Message();
        message.subject().wrap(Slice.of(subject));
        message.payload().wrap(Slice.of(Json.write(event)));
        return message;
    }

    private void send(Message message) {
        routerOfShard.get(first.index()).publish(message);
    }
}
