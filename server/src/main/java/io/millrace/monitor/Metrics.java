package io.millrace.monitor;

import static java.util.Comparator.comparingLong;
import static java.util.concurrent.CompletableFuture.supplyAsync;

import io.millrace.jetstream.api.JetStream;
import io.millrace.net.ClientStats;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToLongFunction;

/** The page that Prometheus scrapes. Totals cover everything; only the largest few of a kind have series of their own. */
final class Metrics {
    static final int MOST_NAMED = 100;

    private final MonitoredServer server;
    private final Exposition out = new Exposition();

    private Metrics(MonitoredServer server) {
        this.server = server;
        process();
        connections();
        traffic();
        accounts();
    }

    static CompletableFuture<Report> report(MonitoredServer server) {
        JetStream jetStream = server.enabledJetStream();
        CompletableFuture<Exposition> core = supplyAsync(() -> new Metrics(server).out, server.worker());
        return (jetStream == null ? core : core.thenCompose(out -> JetStreamMetrics.addTo(out, server, jetStream)))
                .thenApply(Report::ok);
    }

    static <T> List<T> largest(List<T> all, ToLongFunction<T> size) {
        return all.stream()
                .sorted(comparingLong(size).reversed())
                .limit(MOST_NAMED)
                .toList();
    }

    private void process() {
        out.gauge("server_info", "The server's names, as labels.")
                .sample(
                        1,
                        "server_name",
                        server.info().name(),
                        "cluster",
                        Objects.requireNonNullElse(server.clusterName(), ""));
        out.gauge("start_time_seconds", "When the server started.")
                .seconds(server.start().epochNanos());
        out.gauge("config_load_time_seconds", "When the config was last loaded.")
                .sample(server.config().loadedAt().getEpochSecond());
        server.load()
                .residentBytes()
                .ifPresent(bytes -> out.gauge("resident_memory_bytes", "Memory that the process occupies.")
                        .sample(bytes));
        Runtime jvm = Runtime.getRuntime();
        out.gauge("heap_used_bytes", "Heap in use, garbage included.").sample(jvm.totalMemory() - jvm.freeMemory());
        out.gauge("heap_limit_bytes", "The most that the heap may grow to.").sample(jvm.maxMemory());
        out.counter("cpu_seconds", "Processor time of the process.").seconds(ProcessLoad.cpuNanos());
    }

    private void connections() {
        ClientStats clients = server.clients().stats();
        out.gauge("connections", "Open connections.")
                .sample(clients.connections(), "kind", "client")
                .sample(server.mesh() == null ? 0 : server.mesh().routeCount(), "kind", "route")
                .sample(server.leafCount(), "kind", "leaf");
        out.gauge("client_connections_limit", "The most client connections allowed.")
                .sample(server.options().client().maxConnections());
        out.counter("client_connections_accepted", "Client connections accepted.")
                .sample(clients.totalConnections());
        out.gauge("subscriptions", "Subscriptions of clients.").sample(clients.subscriptions());
        byKind("slow_consumers", "Connections found too slow to take their messages.", Throughput::slowConsumers);
        byKind("stale_connections", "Connections closed for not answering pings.", Throughput::staleConnections);
        out.counter("publisher_stalls", "Times a publisher was held back for a slow subscriber.")
                .sample(clients.stalls());
    }

    private void traffic() {
        byKind("received_messages", "Messages received.", all -> all.in().msgs());
        byKind(
                "received_bytes",
                "Bytes of headers and payloads received.",
                all -> all.in().bytes());
        byKind("sent_messages", "Messages sent.", all -> all.out().msgs());
        byKind(
                "sent_bytes",
                "Bytes of headers and payloads sent.",
                all -> all.out().bytes());
    }

    private void byKind(String name, String help, ToLongFunction<Throughput> figure) {
        out.counter(name, help)
                .sample(figure.applyAsLong(Throughput.ofClients(server)), "kind", "client")
                .sample(figure.applyAsLong(Throughput.ofRoutes(server)), "kind", "route")
                .sample(figure.applyAsLong(Throughput.ofLeaves(server)), "kind", "leaf");
    }

    private void accounts() {
        List<Accstatz.Stat> all = server.accounts().defined().stream()
                .map(account -> Accstatz.of(server, account))
                .toList();
        List<Accstatz.Stat> busiest =
                largest(all, stat -> stat.received().msgs() + stat.sent().msgs());
        out.gauge("accounts", "Accounts that the server knows.").sample(all.size());
        out.gauge("account_connections", "Open connections of an account.");
        busiest.forEach(stat -> out.sample(stat.totalConns(), "account", stat.acc()));
        out.counter("account_received_messages", "Messages from an account's clients.");
        busiest.forEach(stat -> out.sample(stat.received().msgs(), "account", stat.acc()));
        out.counter("account_sent_messages", "Messages to an account's clients.");
        busiest.forEach(stat -> out.sample(stat.sent().msgs(), "account", stat.acc()));
    }
}
