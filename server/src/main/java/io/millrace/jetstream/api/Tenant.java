package io.millrace.jetstream.api;

import io.millrace.account.Account;
import io.millrace.config.AccountOptions;
import io.millrace.config.Export;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.AccountInfo;
import io.millrace.jetstream.model.AccountReport;
import io.millrace.jetstream.model.AccountRules;
import io.millrace.jetstream.model.ApiLevel;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamTally;
import io.millrace.jetstream.stream.AccountBudget;
import io.millrace.jetstream.stream.Host;
import io.millrace.store.Store;
import io.millrace.subject.Subjects;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One account's part of this server's JetStream. It is there for every account that is defined or has streams, with
 * or without JetStream, and is never replaced. It belongs to the first shard, though any thread may ask for its parts.
 */
public final class Tenant {
    private static final Logger LOG = LoggerFactory.getLogger(Tenant.class);

    /** In an import, a token that stands for a wildcard. */
    private static final Pattern REFERENCE = Pattern.compile("(?<![^.])\\$\\d+(?![^.])");

    private final Account account;
    private final AccountBudget budget;
    private final List<Host> hosts;
    private final Catalog catalog;
    private final Dispatcher dispatcher;
    private final Consumer<Tenant> onChange;
    private volatile Function<ApiRequest, List<Errands>> errands = request -> List.of();
    private boolean wasEnabled;

    /** {@code onChange} runs, on the first shard, when it has gained or lost JetStream. */
    Tenant(Account account, Tenants.Shared shared, Consumer<Tenant> onChange) {
        Store store = shared.store();
        this.account = account;
        this.onChange = onChange;
        this.budget = new AccountBudget(store.shards().size());
        this.hosts = store.shards().stream()
                .map(home -> new Host(
                        home,
                        new AccountBus(account, home.shard()),
                        shared.options(),
                        new SplittableRandom(shared.random().getAsLong()),
                        shared.batchBudget(),
                        budget))
                .toList();
        this.catalog = new Catalog(account.name(), store, hosts, shared.capacity(), budget);
        Host first = hosts.get(0);
        this.dispatcher = new Dispatcher(
                this,
                first,
                new AccountBus(account, first.shard()),
                shared.serverName(),
                shared.options().strict());
    }

    public String name() {
        return account.name();
    }

    public Account account() {
        return account;
    }

    public AccountBudget budget() {
        return budget;
    }

    /** One for each shard. */
    public List<Host> hosts() {
        return hosts;
    }

    /** In a cluster, it has only the streams that this server serves. */
    public Catalog catalog() {
        return catalog;
    }

    public Dispatcher dispatcher() {
        return dispatcher;
    }

    public boolean isEnabled() {
        return budget.isEnabled();
    }

    /** Comes before anyone else has it. Only later changes are news. */
    void begin() {
        wasEnabled = isEnabled();
    }

    /** As of the last change that was acted on. */
    boolean wasEnabled() {
        return wasEnabled;
    }

    /** Acts on a change of the account now, since a request may overtake the news of it. */
    void catchUp() {
        if (wasEnabled != isEnabled()) {
            wasEnabled = !wasEnabled;
            onChange.accept(this);
        }
    }

    /** Tells the operator which streams lie idle, for an account without JetStream. */
    public void logUnserved(List<String> streams) {
        if (!streams.isEmpty()) {
            LOG.warn(
                    "Account {} {}, so its {} stream(s) are kept but not served: {}",
                    name(),
                    account.isDefined() ? "has no JetStream" : "is not defined",
                    streams.size(),
                    String.join(", ", streams));
        }
    }

    /** An account without JetStream may import another's API under the usual subjects. */
    boolean leavesToImport(Slice subject) {
        return !isEnabled() && importsServiceOn(subject.toString());
    }

    boolean importsServiceOn(String filter) {
        AccountOptions options = account.options();
        return options != null
                && options.imports().stream()
                        .filter(each -> each.kind() == Export.Kind.SERVICE)
                        .map(each -> REFERENCE.matcher(each.localSubject()).replaceAll("*"))
                        .anyMatch(local -> Subjects.overlaps(local, filter));
    }

    /** What this server holds and has answered, as {@link AccountReport} needs it. Any thread may ask. */
    public AccountInfo usage() {
        Map<String, AccountInfo.TierInfo> tiers = new HashMap<>();
        long memory = 0;
        long storage = 0;
        int consumers = 0;
        for (int replicas = 1; replicas <= AccountBudget.MOST_REPLICAS; replicas++) {
            AccountInfo.TierInfo tier = new AccountInfo.TierInfo(
                    budget.bytes(StorageType.MEMORY, replicas),
                    budget.bytes(StorageType.FILE, replicas),
                    0,
                    0,
                    0,
                    budget.consumers(replicas),
                    AccountInfo.AccountLimits.NONE);
            if (tier.memory() != 0 || tier.storage() != 0 || tier.consumers() != 0) {
                tiers.put(AccountRules.tierName(replicas), tier);
                memory += tier.memory();
                storage += tier.storage();
                consumers += tier.consumers();
            }
        }
        return new AccountInfo(
                memory,
                storage,
                0,
                0,
                0,
                consumers,
                AccountInfo.AccountLimits.NONE,
                hosts.get(0).domain(),
                new AccountInfo.ApiStats(ApiLevel.CURRENT, dispatcher.total(), dispatcher.errors(), 0),
                tiers);
    }

    /** The account's info, given its streams and the {@link #usage} of each server. It must have JetStream. */
    public AccountInfo report(StreamTally streams, List<AccountInfo> usages) {
        return AccountReport.of(budget.limits(), streams, usages, hosts.get(0).domain());
    }

    void findErrandsBy(Function<ApiRequest, List<Errands>> finder) {
        errands = finder;
    }

    /** The checks that the request's sender is held to. */
    List<Errands> errandsOf(ApiRequest request) {
        return errands.apply(request);
    }
}
