package io.millrace.net;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.auth.Access;
import io.millrace.auth.Gate;
import io.millrace.config.LiveConfig;
import io.millrace.config.ServerOptions;
import io.millrace.net.ClientListener.MemoryLimits;
import io.millrace.testing.ManualClock;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A listener without JetStream on a free loopback port. Clients go to the shards in turn, and close with it. */
final class CoreServer implements AutoCloseable {
    final ManualClock clock = new ManualClock();
    final Shards shards;
    final Account account;
    final ClientListener listener;
    private final List<WireClient> clients = new ArrayList<>();

    CoreServer(int shardCount, String config) {
        this(shardCount, config, MemoryLimits.ofThisJvm());
    }

    CoreServer(int shardCount, String config, MemoryLimits memory) {
        shards = new Shards(shardCount, clock);
        clock.drive(shards.all());
        ServerOptions options = ServerOptions.parse("listen: \"127.0.0.1:-1\"\n" + config, Map.of());
        Accounts accounts = new Accounts(shards.mailboxes(), options.access().systemAccount(), false);
        Gate gate = new Access(options.access(), accounts).gate();
        account = accounts.global();
        ServerInfo info = new ServerInfo(ServerInfo.newId(), "core", false, null, 5);
        try {
            listener = new ClientListener(
                    new LiveConfig(options, clock),
                    info,
                    accounts,
                    gate,
                    Topology.ALONE,
                    shards,
                    memory,
                    new HeldPort());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    WireClient open() {
        return closedLater(WireClient.open(listener.port()));
    }

    WireClient connect(String... options) {
        return closedLater(WireClient.connect(listener.port(), options));
    }

    ClientStats stats() {
        return listener.stats();
    }

    @Override
    public void close() {
        clients.forEach(WireClient::close);
        listener.close();
        shards.close();
    }

    private WireClient closedLater(WireClient client) {
        clients.add(client);
        return client;
    }
}
