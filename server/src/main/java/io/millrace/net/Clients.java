package io.millrace.net;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** The open connections, for monitoring. Any thread may ask; the answer comes on a shard. */
public final class Clients {
    private final Collection<ClientShard> homes;

    Clients(Collection<ClientShard> homes) {
        this.homes = homes;
    }

    /** In no order. With {@code account} not empty, only those of that account. */
    public CompletableFuture<List<ClientReport>> reports(String account, boolean withSubscriptions) {
        return collect(home -> home.connections.stream()
                .filter(client -> client.isOpen() && (account.isEmpty() || client.isIn(account)))
                .map(client -> client.report(withSubscriptions ? Integer.MAX_VALUE : 0, null))
                .toList());
    }

    /** These three answer with the client as it was, or with none if there is no such client. */
    public CompletableFuture<List<ClientReport>> report(long id, boolean withSubscriptions) {
        return actOn(id, withSubscriptions, client -> {});
    }

    public CompletableFuture<List<ClientReport>> kick(long id) {
        return actOn(id, false, client -> client.close(CloseReasons.KICKED));
    }

    public CompletableFuture<List<ClientReport>> askToMove(long id) {
        return actOn(id, false, ClientConnection::enterLameDuck);
    }

    private CompletableFuture<List<ClientReport>> actOn(
            long id, boolean withSubscriptions, Consumer<ClientConnection> action) {
        return collect(home -> {
            for (ClientConnection client : home.connections) {
                if (client.id() == id && client.isOpen()) {
                    ClientReport report = client.report(withSubscriptions ? Integer.MAX_VALUE : 0, null);
                    action.accept(client);
                    return List.of(report);
                }
            }
            return List.of();
        });
    }

    private CompletableFuture<List<ClientReport>> collect(Function<ClientShard, List<ClientReport>> ask) {
        CompletableFuture<List<ClientReport>> all = CompletableFuture.completedFuture(new ArrayList<>());
        for (ClientShard home : homes) {
            all = all.thenCombine(CompletableFuture.supplyAsync(() -> ask.apply(home), home.shard), (sum, more) -> {
                sum.addAll(more);
                return sum;
            });
        }
        return all;
    }
}
