package io.millrace.jetstream.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.io.Futures;
import io.millrace.jetstream.model.GoneStreams;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.stream.Host;
import io.millrace.jetstream.stream.Stream;
import io.millrace.jetstream.stream.StreamLoader;
import io.millrace.jetstream.stream.StreamMachine;
import io.millrace.store.Store;
import io.millrace.store.StreamStorage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a server that stands alone does in place of a cluster: it files its streams, and serves them while it may. */
final class LoneServer implements Whereabouts {
    private static final Logger LOG = LoggerFactory.getLogger(LoneServer.class);

    private final Tenants tenants;
    private final Store store;

    LoneServer(Tenants tenants, Store store) {
        this.store = store;
        this.tenants = tenants;
        tenants.onChange(tenant -> {
            var unused = follow(tenant);
        });
    }

    /** Completes when the streams of the accounts that have JetStream are served. */
    CompletableFuture<?> start(List<StreamMachine> recovered) {
        List<CompletableFuture<Void>> steps = new ArrayList<>();
        recovered.stream()
                .filter(machine -> StreamLoader.survivesRecovery(machine, steps))
                .sorted(Comparator.comparingLong(StreamMachine::createdNanos).reversed())
                .forEach(this::file);
        tenants.all().forEach(tenant -> steps.addAll(follow(tenant)));
        return Futures.all(steps);
    }

    private void file(StreamMachine machine) {
        StreamStorage storage = machine.storage();
        Host host = tenants.hostOf(storage);
        Catalog catalog = tenants.of(storage.streamName().account()).catalog();
        String own = storage.streamName().name();
        // Only a lost record of a deletion, or a folder put back by hand, gives two streams one name.
        boolean superseded = catalog.find(own) != null;
        String name = superseded ? own + "-" + HexFormat.of().toHexDigits(storage.id()) : own;
        CompletableFuture<Stream> made = CompletableFuture.supplyAsync(
                () -> {
                    Stream stream = new Stream(machine, host);
                    if (superseded) {
                        storage.fence("a newer stream has its name, so it is listed as '" + name + "'");
                    }
                    return stream;
                },
                host.shard());
        catalog.add(StreamHandle.suspended(
                name,
                superseded ? machine.config().with(c -> c.subjects = List.of()) : machine.config(),
                host.shard(),
                made));
    }

    private static List<CompletableFuture<Void>> follow(Tenant tenant) {
        boolean serves = tenant.wasEnabled();
        Collection<StreamHandle> streams = tenant.catalog().all();
        if (!serves) {
            tenant.logUnserved(streams.stream().map(StreamHandle::name).toList());
        }
        return streams.stream()
                .map(serves ? StreamHandle::resume : StreamHandle::suspend)
                .toList();
    }

    Api api(List<Route> ofAccounts) {
        Route purge = new Route("ACCOUNT.PURGE.*", ResponseType.ACCOUNT_PURGE, this::purge);
        return new Api(
                ofAccounts,
                List.of(purge),
                List.of(),
                null,
                () -> "",
                stream -> tenants.of(stream.account()).catalog().configOf(stream.name()),
                (account, filter) ->
                        !tenants.of(account).catalog().capturing(filter).isEmpty(),
                new LocalNeighbours(tenants),
                this);
    }

    @Override
    public CompletableFuture<GoneStreams.@Nullable Gone> deletionOf(StreamName stream) {
        return store.deletions().find(stream);
    }

    @Override
    public @Nullable String nearest(StreamName stream) {
        return tenants.of(stream.account()).catalog().nearest(stream.name());
    }

    @Override
    public List<String> capturing(String account, String filter) {
        return tenants.of(account).catalog().capturing(filter).stream()
                .map(StreamHandle::name)
                .toList();
    }

    @Override
    public boolean beganEmpty() {
        return store.isNew();
    }

    private CompletableFuture<List<Object>> purge(ApiRequest request) {
        Tenant tenant = tenants.find(request.argument(0));
        return tenant == null
                ? completedFuture(List.of(Replies.INITIATED))
                : tenant.catalog().deleteAll().thenApply(count -> {
                    LOG.info("Every stream of account {} deleted by {}", tenant.name(), request.caller());
                    return List.of(Replies.INITIATED);
                });
    }
}
