package io.millrace.cluster;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cluster.hosting.GroupInfos;
import io.millrace.cluster.hosting.HostedStream;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.raft.GroupView;
import io.millrace.cluster.raft.Groups;
import io.millrace.io.Futures;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.Clustering.Copy;
import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.StreamTally;
import io.millrace.jetstream.stream.Stream;
import io.millrace.store.Ledger;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What this server holds of the cluster's streams, for monitoring. It belongs to the first shard. */
record Holdings(Wiring wiring) {
    Clustering.Share share() {
        List<Assignment> held = assigned();
        long replicated =
                held.stream().filter(stream -> stream.holders().size() > 1).count();
        // The metadata is a replicated group too.
        return new Clustering.Share(
                held.stream()
                        .collect(Collectors.groupingBy(
                                Assignment::account,
                                Collectors.mapping(
                                        Assignment::config,
                                        Collectors.collectingAndThen(Collectors.toList(), StreamTally::of)))),
                (int) replicated + 1);
    }

    <T> CompletableFuture<List<Copy<T>>> copies(Predicate<StreamName> wanted, Function<Stream, T> query) {
        Map<StreamName, String> strays = wiring.hosted().strays().troubles();
        List<CompletableFuture<Copy<T>>> copies = new ArrayList<>();
        for (Assignment stream : assigned()) {
            String stray = strays.remove(stream.streamName());
            if (wanted.test(stream.streamName())) {
                copies.add(copyOf(stream, stray, query));
            }
        }
        strays.forEach((name, trouble) -> {
            if (wanted.test(name)) {
                copies.add(completedFuture(new Copy<>(name.account(), name.name(), "", false, trouble, null)));
            }
        });
        return Futures.all(copies)
                .thenApply(all -> all.stream()
                        .sorted(Comparator.<Copy<T>, String>comparing(Copy::account)
                                .thenComparing(Copy::name))
                        .toList());
    }

    private <T> CompletableFuture<Copy<T>> copyOf(
            Assignment stream, @Nullable String stray, Function<Stream, T> query) {
        String group = GroupInfos.groupName(stream);
        String leader = wiring.leaders().of(stream.id());
        HostedStream copy = wiring.hosted().find(stream.id());
        if (copy == null) {
            return completedFuture(new Copy<>(
                    stream.account(),
                    stream.name(),
                    group,
                    false,
                    Objects.requireNonNullElse(stray, "this server has no copy of it yet"),
                    null));
        }
        if (!wiring.tenants().of(stream.account()).isEnabled()) {
            String trouble = ErrorCode.NOT_ENABLED_FOR_ACCOUNT.error().description();
            return completedFuture(new Copy<>(stream.account(), stream.name(), group, false, trouble, null));
        }
        return CompletableFuture.supplyAsync(
                () -> {
                    Stream content = copy.inspect();
                    return new Copy<>(
                            stream.account(),
                            stream.name(),
                            group,
                            wiring.self().equals(leader),
                            troubleOf(copy, leader != null),
                            content == null ? null : query.apply(content));
                },
                copy.shard());
    }

    private static @Nullable String troubleOf(HostedStream copy, boolean isLed) {
        StreamStorage storage = copy.storage();
        GroupView view = copy.view();
        if (storage.failure() != null) {
            return storage.failure();
        }
        if (storage.isHollow()) {
            return "this server's copy is incomplete, and is to be filled from the others";
        }
        if (!isLed || (view != null && view.leader() == null)) {
            return "it has no leader";
        }
        return view == null || view.isCurrent() ? null : "this server's copy is catching up";
    }

    Clustering.Leadership leadership(MetaClusterInfo meta, Groups groups, Predicate<StreamName> wanted) {
        Map<String, Integer> changes = groups.leaderChangesWithin(Duration.ofMinutes(Checkup.TURNOVER_MINUTES));
        List<Checkup.Unled> unled = new ArrayList<>();
        List<Checkup.Turnover> turnovers = new ArrayList<>();
        if (changes.containsKey(Ledger.NAME)) {
            turnovers.add(new Checkup.Turnover(null, changes.get(Ledger.NAME), meta.clusterSize()));
        }
        for (Assignment stream : wiring.meta().directory().all()) {
            StreamName name = stream.streamName();
            if (wanted.test(name)) {
                if (wiring.leaders().of(stream.id()) == null) {
                    unled.add(new Checkup.Unled(name, stream.holders()));
                }
                Integer count = changes.get(name.toString());
                if (count != null) {
                    turnovers.add(
                            new Checkup.Turnover(name, count, stream.holders().size()));
                }
            }
        }
        turnovers.sort(Comparator.comparingInt(Checkup.Turnover::changes).reversed());
        return new Clustering.Leadership(meta, unled, turnovers);
    }

    private List<Assignment> assigned() {
        return wiring.meta().directory().all().stream()
                .filter(stream -> stream.holders().contains(wiring.self()))
                .toList();
    }
}
