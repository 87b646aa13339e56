package io.millrace.jetstream.api;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.config.AccountOptions;
import io.millrace.config.JetStreamOptions;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.stream.BatchBudget;
import io.millrace.jetstream.stream.Host;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Mandate;
import io.millrace.store.Store;
import io.millrace.store.StreamStorage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Every account's {@link Tenant}, kept in step with the accounts. Any thread may use it. */
public final class Tenants {
    private static final List<String> SYSTEM_PATTERNS = List.of("META.>", "SERVER.>", "ACCOUNT.PURGE.*");

    /** What all accounts have in common. */
    record Shared(
            Store store,
            Capacity capacity,
            JetStreamOptions options,
            BatchBudget batchBudget,
            LongSupplier random,
            String serverName) {}

    private final Accounts accounts;
    private final Shared shared;
    private final Shard shard;
    private final Map<String, Tenant> byName = new ConcurrentSkipListMap<>();
    private final List<Consumer<Tenant>> listeners = new CopyOnWriteArrayList<>();
    private final Set<Tenant> listening = new HashSet<>();
    private volatile Runnable unwatch = () -> {};
    private volatile boolean closed;

    Tenants(Accounts accounts, Shared shared) {
        this.accounts = accounts;
        this.shared = shared;
        this.shard = shared.store().shards().get(0).shard();
    }

    /** Makes it if need be, so the name must not come from a client. */
    public Tenant of(String account) {
        Tenant known = byName.get(account);
        return known != null ? known : of(accounts.open(account));
    }

    private synchronized Tenant of(Account account) {
        Tenant tenant = byName.get(account.name());
        if (tenant == null) {
            tenant = new Tenant(account, shared, this::changed);
            takeLimits(tenant);
            tenant.begin();
            byName.put(account.name(), tenant);
        }
        return tenant;
    }

    public @Nullable Tenant find(String account) {
        return byName.get(account);
    }

    public Tenant system() {
        return of(accounts.system());
    }

    /** In order of name. */
    public Collection<Tenant> all() {
        return byName.values();
    }

    /** The host that a stream's storage belongs with. */
    public Host hostOf(StreamStorage storage) {
        return of(storage.streamName().account())
                .hosts()
                .get(storage.home().shard().index());
    }

    /** The listener runs, on the first shard, for each account that has gained or lost JetStream. */
    public void onChange(Consumer<Tenant> listener) {
        listeners.add(listener);
    }

    private void changed(Tenant tenant) {
        if (!closed) {
            listeners.forEach(listener -> listener.accept(tenant));
        }
    }

    /** Opens the API in every account that is, or comes to be, defined. */
    void serve(Api api) {
        List<Route> guarded =
                api.ofAccounts().stream().map(route -> guarded(route, api)).toList();
        unwatch = accounts.watch(account -> follow(account, api, guarded));
    }

    /** It subscribes on the thread that defines the account, which may let a client in the next moment. */
    private synchronized void follow(Account account, Api api, List<Route> guarded) {
        if (!account.isDefined() && !byName.containsKey(account.name())) {
            return;
        }
        Tenant tenant = of(account);
        takeLimits(tenant);
        shard.execute(tenant::catchUp);
        if (!account.isDefined() && listening.remove(tenant)) {
            tenant.dispatcher().close();
        } else if (account.isDefined() && listening.add(tenant)) {
            listen(tenant, api, guarded);
        }
    }

    private void takeLimits(Tenant tenant) {
        AccountOptions options = tenant.account().options();
        tenant.budget().setLimits(options == null || isSystem(tenant) ? null : options.jetStream());
    }

    private boolean isSystem(Tenant tenant) {
        return tenant.account() == accounts.system();
    }

    private void listen(Tenant tenant, Api api, List<Route> guarded) {
        Dispatcher dispatcher = tenant.dispatcher();
        tenant.findErrandsBy(request -> errandsOf(request, api));
        dispatcher.joinCluster(api.clusterName());
        dispatcher.findStreamsIn(api.configs(), api.whereabouts());
        if (isSystem(tenant)) {
            Set<String> taken = api.ofSystem().stream().map(Route::pattern).collect(Collectors.toSet());
            dispatcher.serve(api.ofSystem(), api.queue());
            dispatcher.serve(api.ofEachServer(), null);
            dispatcher.serve(
                    guarded.stream()
                            .filter(route -> !taken.contains(route.pattern()))
                            .map(Tenants::inSystemAccount)
                            .toList(),
                    api.queue());
        } else {
            dispatcher.serve(guarded, api.queue());
            dispatcher.ignore(api.queue() == null ? List.of() : SYSTEM_PATTERNS, api.queue());
        }
        String domain = shared.options().domain();
        if (domain != null) {
            dispatcher.serveDomain(domain, api.queue(), shared.store()::isCongested);
        }
    }

    private Route guarded(Route route, Api api) {
        return new Route(route.pattern(), route.type(), request -> {
            ErrorCode.NOT_ENABLED_FOR_ACCOUNT.throwIf(!request.tenant().isEnabled());
            errandsOf(request, api).forEach(errands -> errands.check(route.type(), request));
            return LoopCheck.before(route, request, api.neighbours());
        });
    }

    private List<Errands> errandsOf(ApiRequest request, Api api) {
        Tenant tenant = request.tenant();
        Predicate<String> isStored = filter -> api.stores().test(tenant.name(), filter);
        List<Errands> all = new ArrayList<>(0);
        ClientIdentity sender = request.message().sender();
        Mandate mandate = sender == null ? null : sender.mandate();
        // Through an import, a request speaks of the exporter's subjects, and its sender's rules do not.
        if (mandate != null && mandate.account().equals(tenant.name())) {
            all.add(new Errands(mandate, isStored.or(tenant::importsServiceOn)));
        }
        Mandate ofImporter = ImporterMandate.of(request.message(), tenant.account(), accounts);
        if (ofImporter != null) {
            all.add(new Errands(ofImporter, isStored));
        }
        return all;
    }

    private static Route inSystemAccount(Route route) {
        boolean keepsType = route.type() == ResponseType.ACCOUNT_INFO || route.type() == ResponseType.STREAM_INFO;
        return new Route(route.pattern(), keepsType ? route.type() : ResponseType.SYSTEM, route.handler());
    }

    void close() {
        closed = true;
        unwatch.run();
        all().forEach(tenant -> tenant.dispatcher().close());
    }
}
