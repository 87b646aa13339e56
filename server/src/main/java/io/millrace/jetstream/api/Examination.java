package io.millrace.jetstream.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.jetstream.api.Clustering.Copy;
import io.millrace.jetstream.model.AccountRules;
import io.millrace.jetstream.model.BucketTrouble;
import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.model.ObjectStoreStatus;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StoreFolder;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.TierStatus;
import io.millrace.jetstream.stream.AccountBudget;
import io.millrace.jetstream.stream.Vitals;
import io.millrace.store.FolderSurvey;
import io.millrace.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers this server's {@link Checkup}. Used once. */
public final class Examination {
    private static final Comparator<Checkup.Work> WORST_FIRST = Comparator.<Checkup.Work, Boolean>comparing(
                    work -> work.deadLetters() == null
                            || work.deadLetters().lastRefusal().isEmpty())
            .thenComparing(work -> work.unacknowledged() == 0)
            .thenComparingLong(work -> -work.sinceAck());

    private final JetStream jetStream;
    private final Store store;
    private final Tenants tenants;
    private final String server;
    private final Scope scope;
    private int omitted;

    /**
     * What the caller may learn.
     *
     * @param account empty for all
     * @param operator whether also of the store, which all accounts share
     * @param skipFolder leaves out the look at every file, which takes long in a large store
     */
    public record Scope(String account, boolean operator, boolean skipFolder) {}

    Examination(JetStream jetStream, Store store, Tenants tenants, String server, Scope scope) {
        this.jetStream = jetStream;
        this.store = store;
        this.tenants = tenants;
        this.server = server;
        this.scope = scope;
    }

    /** The executor may be kept waiting for the disk. */
    CompletableFuture<Checkup> run(Executor blocking) {
        Clustering cluster = jetStream.clustering();
        CompletableFuture<Optional<Clustering.Leadership>> leadership = cluster == null
                ? completedFuture(Optional.empty())
                : cluster.leadership(this::covers).thenApply(Optional::of);
        return jetStream
                .copies(this::covers, Vitals::of)
                .thenCombineAsync(leadership, (copies, leaders) -> checkup(copies, leaders.orElse(null)), blocking);
    }

    private boolean covers(StreamName stream) {
        return covers(stream.account());
    }

    private boolean covers(String account) {
        return (scope.account.isEmpty() || scope.account.equals(account)) && jetStream.serves(account);
    }

    private Checkup checkup(List<Copy<Vitals>> copies, Clustering.@Nullable Leadership leaders) {
        List<Vitals> led = copies.stream()
                .filter(Copy::isLedHere)
                .map(Copy::answer)
                .filter(Objects::nonNull)
                .toList();
        MetaClusterInfo meta = leaders == null ? null : leaders.meta();
        List<Checkup.Limit> limits =
                listed(Stream.concat(sharedLimits().stream(), led.stream().flatMap(each -> each.limits().stream()))
                        .filter(Checkup.Limit::isNear));
        return new Checkup(
                server,
                true,
                scope.operator ? machine() : null,
                refusal(),
                jetStream.options().syncInterval().toNanos(),
                meta,
                (int) copies.stream().filter(Copy::isLedHere).count(),
                led.stream().mapToInt(Vitals::consumers).sum(),
                limits,
                listed(copies.stream().filter(copy -> copy.trouble() != null).map(this::troubleOf)),
                leaders == null ? List.of() : listed(leaders.unled().stream()),
                listed(led.stream().map(Vitals::loss).filter(Objects::nonNull)),
                listed(led.stream().flatMap(each -> each.lags().stream())),
                leaders == null ? List.of() : listed(leaders.turnovers().stream()),
                listed(led.stream().flatMap(each -> each.work().stream()).sorted(WORST_FIRST)),
                objectStore(copies),
                listed(tiered(copies)),
                omitted);
    }

    private <T> List<T> listed(Stream<T> entries) {
        List<T> all = entries.toList();
        omitted += Math.max(0, all.size() - Checkup.MOST_LISTED);
        return all.subList(0, Math.min(all.size(), Checkup.MOST_LISTED));
    }

    /** The store's own words may name a file of another account. */
    private String refusal() {
        String refusal = store.refusal();
        return refusal == null ? "" : scope.operator ? refusal : "its disk is full or failing";
    }

    private Checkup.Trouble troubleOf(Copy<Vitals> copy) {
        String reason = Objects.requireNonNull(copy.trouble());
        return new Checkup.Trouble(
                new StreamName(copy.account(), copy.name()),
                copy.isLedHere(),
                scope.operator ? reason : reason.replace(store.path().toString(), "<store>"));
    }

    /** The service's own words may name the operator's identity, or an object of another account. */
    private @Nullable ObjectStoreStatus objectStore(List<Copy<Vitals>> copies) {
        ObjectStoreStatus status = jetStream.objectStore();
        if (status == null || scope.operator) {
            return status;
        }
        return copies.stream().anyMatch(copy -> tierOf(copy) != null)
                ? new ObjectStoreStatus("", withoutDetails(status.troubles()))
                : null;
    }

    private Stream<Checkup.Tiered> tiered(List<Copy<Vitals>> copies) {
        List<Checkup.Tiered> tiered = new ArrayList<>();
        for (Copy<Vitals> copy : copies) {
            TierStatus tier = tierOf(copy);
            if (tier != null && (copy.isLedHere() || !tier.troubles().isEmpty())) {
                tiered.add(new Checkup.Tiered(
                        new StreamName(copy.account(), copy.name()),
                        scope.operator ? tier : tier.withTroubles(withoutDetails(tier.troubles()))));
            }
        }
        return tiered.stream()
                .sorted(Comparator.comparing(each -> each.tier().troubles().isEmpty()));
    }

    private static @Nullable TierStatus tierOf(Copy<Vitals> copy) {
        return copy.answer() == null ? null : copy.answer().tier();
    }

    private static List<BucketTrouble> withoutDetails(List<BucketTrouble> troubles) {
        return troubles.stream()
                .map(trouble -> trouble.withProblem("the server's log and the system account have the details"))
                .toList();
    }

    private Checkup.Machine machine() {
        return new Checkup.Machine(
                store.path().toString(),
                scope.skipFolder ? null : folder(),
                listed(store.findings().all().stream()
                        .filter(found -> found.stream().isEmpty()
                                || scope.account.isEmpty()
                                || covers(StreamName.parse(found.stream())))
                        .map(found -> new Checkup.Damage(found.stream(), found.problem(), found.mendable()))));
    }

    private @Nullable StoreFolder folder() {
        try {
            return FolderSurvey.of(store.path());
        } catch (IOException goneOrHidden) {
            return null;
        }
    }

    private List<Checkup.Limit> sharedLimits() {
        List<Checkup.Limit> limits = new ArrayList<>();
        if (scope.operator) {
            limits.add(new Checkup.Limit(
                    "",
                    "",
                    "max_file_store",
                    store.fileQuota().used(),
                    store.fileQuota().limit()));
            limits.add(new Checkup.Limit(
                    "",
                    "",
                    "max_memory_store",
                    store.memoryQuota().used(),
                    store.memoryQuota().limit()));
        }
        for (Tenant tenant : tenants.all()) {
            if (covers(tenant.name()) && tenant.budget().boundsBytes()) {
                addLimitsOf(tenant.name(), tenant.budget(), limits);
            }
        }
        return limits;
    }

    private static void addLimitsOf(String account, AccountBudget budget, List<Checkup.Limit> limits) {
        boolean isTiered = AccountRules.isTiered(budget.limits());
        for (int replicas = 1; replicas <= (isTiered ? AccountBudget.MOST_REPLICAS : 1); replicas++) {
            var tier = AccountRules.tierFor(budget.limits(), replicas);
            for (StorageType storage : tier == null ? List.<StorageType>of() : List.of(StorageType.values())) {
                String setting = (storage == StorageType.FILE ? "max_file" : "max_memory")
                        + (isTiered ? " of tier " + AccountRules.tierName(replicas) : "");
                limits.add(new Checkup.Limit(
                        account,
                        "",
                        setting,
                        budget.bytesCharged(storage, replicas),
                        AccountRules.mostBytes(Objects.requireNonNull(tier), storage)));
            }
        }
    }
}
