package io.millrace.monitor;

import static java.util.concurrent.CompletableFuture.supplyAsync;

import io.millrace.account.Account;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.net.AccountTraffic;
import io.millrace.net.ClientReport;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Each account's connections and traffic on this server. */
final class Accstatz {
    private Accstatz() {}

    record Listing(String serverId, Timestamp now, List<Stat> accountStatz) {}

    record Stat(
            String acc,
            String name,
            long conns,
            long leafnodes,
            long totalConns,
            int numSubscriptions,
            Flow sent,
            Flow received,
            long slowConsumers) {}

    static CompletableFuture<Report> report(MonitoredServer server, Query query) {
        boolean showsUnused = query.flag("unused");
        Set<String> named = Set.copyOf(query.texts("accounts"));
        return supplyAsync(
                () -> Report.ok(new Listing(
                        server.info().id(),
                        server.now(),
                        server.accounts().defined().stream()
                                .filter(account -> named.isEmpty() || named.contains(account.name()))
                                .map(account -> of(server, account))
                                .filter(stat -> showsUnused || stat.totalConns > 0)
                                .toList())),
                server.worker());
    }

    static Stat of(MonitoredServer server, Account account) {
        AccountTraffic traffic = server.clients().stats().of(account);
        long clients = traffic.connections();
        long leaves = server.leafCount(account);
        ClientReport.Traffic totals = traffic.totals();
        return new Stat(
                account.name(),
                server.nameTagOf(account.name()),
                clients,
                leaves,
                clients + leaves,
                account.subscriptionCount(),
                Flow.out(totals),
                Flow.in(totals),
                traffic.slowConsumers());
    }
}
