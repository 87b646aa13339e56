package io.millrace.cluster.hosting;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cluster.meta.Assigner;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.MetaLeader;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Operation;
import io.millrace.cluster.raft.Standing;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.StorageType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has a stream begin again from the best that is left of it, once it is certain that it can never elect a leader: all
 * its servers have said, twice running, what they have. The metadata's leader does this, on the first shard.
 */
public final class Reformer {
    private static final Logger LOG = LoggerFactory.getLogger(Reformer.class);
    private static final long TICK_NANOS = Duration.ofMillis(300).toNanos();
    private static final Operation<Poll, Reports> POLL = Operation.of("poll", Poll.class, Reports.class);

    record Poll(MetaGroup.Mark mark, List<Long> ids) {}

    record Report(long id, @Nullable Standing standing, boolean isBusyOrLed, boolean hasDebris) {}

    record Reports(List<Report> reports) {}

    private record Finding(Assignment assignment, List<Report> reports) {}

    private final MetaGroup meta;
    private final Assigner assigner;
    private final Calls calls;
    private final Leaders leaders;
    private final HostedStreams hosted;
    private final Timer tick;
    private Map<Long, Finding> lastFindings = Map.of();
    private boolean closed;

    public Reformer(
            MetaGroup meta, Assigner assigner, Calls calls, Leaders leaders, HostedStreams hosted, Shard shard) {
        this.meta = meta;
        this.assigner = assigner;
        this.calls = calls;
        this.leaders = leaders;
        this.hosted = hosted;
        this.tick = shard.newTimer(this::poll);
        calls.serve(
                POLL,
                (leader, poll) -> meta.sync()
                        .thenCompose(synced -> meta.reach(poll.mark))
                        .thenCompose(reached ->
                                Futures.all(poll.ids.stream().map(this::report).toList()))
                        .thenApply(Reports::new));
        tick.restart(TICK_NANOS);
    }

    public void close() {
        closed = true;
        tick.stop();
    }

    private CompletableFuture<Report> report(long id) {
        HostedStream copy = hosted.find(id);
        boolean hasDebris = hosted.strays().hasDebris(id);
        return copy == null
                ? completedFuture(new Report(id, null, false, hasDebris))
                : CompletableFuture.supplyAsync(
                        () -> new Report(id, copy.standing(), copy.isBusyOrLed(), hasDebris), copy.shard());
    }

    private void poll() {
        Map<Long, Finding> findings = new TreeMap<>();
        Map<String, List<Long>> idsByServer = new TreeMap<>();
        for (Assignment assignment :
                meta.asLeader().isServing() ? meta.directory().all() : List.<Assignment>of()) {
            if (leaders.of(assignment.id()) == null
                    && assignment.holders().stream().allMatch(meta.roster()::isOnline)) {
                findings.put(assignment.id(), new Finding(assignment, new ArrayList<>()));
                assignment
                        .holders()
                        .forEach(server -> idsByServer
                                .computeIfAbsent(server, added -> new ArrayList<>())
                                .add(assignment.id()));
            }
        }
        List<CompletableFuture<Reports>> asked = new ArrayList<>();
        idsByServer.forEach((server, ids) -> asked.add(calls.call(server, POLL, new Poll(meta.mark(), ids))));
        var unused = Futures.all(asked).whenComplete((answers, failure) -> {
            if (failure == null) {
                answers.stream()
                        .flatMap(answer -> answer.reports.stream())
                        .forEach(
                                report -> findings.computeIfPresent(report.id, (id, finding) -> with(finding, report)));
                findings.values().forEach(this::judge);
            }
            lastFindings = failure == null ? findings : Map.of();
            if (!closed) {
                tick.restart(TICK_NANOS);
            }
        });
    }

    private static Finding with(Finding finding, Report report) {
        finding.reports.add(report);
        return finding;
    }

    private void judge(Finding finding) {
        Assignment assignment = finding.assignment;
        List<Standing> standings = finding.reports.stream()
                .flatMap(report -> Stream.ofNullable(report.standing))
                .toList();
        long generation = standings.stream()
                .mapToLong(Standing::generation)
                .reduce(assignment.generation().number(), Math::max);
        Optional<Standing> best = Standing.best(standings);
        // Damaged files may hold everything, so whether to give up on them is for an operator to say.
        boolean mayBeRepaired = best.isEmpty() && finding.reports.stream().anyMatch(Report::hasDebris);
        if (finding.equals(lastFindings.get(assignment.id()))
                && finding.reports.stream().noneMatch(Report::isBusyOrLed)
                && !Standing.canElect(standings, generation)
                && !mayBeRepaired) {
            var unused = meta.asLeader().edit(edit -> reform(edit, assignment, generation + 1, best.orElse(null)));
        }
    }

    private boolean reform(MetaLeader.Edit edit, Assignment assignment, long generation, @Nullable Standing best) {
        if (!assignment.equals(meta.directory().find(assignment.id()))) {
            return false;
        }
        if (best == null && assignment.config().storage() == StorageType.FILE) {
            LOG.error("No server has anything of stream '{}', so it begins again empty", assignment.streamName());
        }
        edit.put(assignment.formedAnew(
                best == null
                        ? new Assignment.Generation(generation, assigner.foundersAmong(assignment.servers()), null)
                        : new Assignment.Generation(generation, List.of(), best.member())));
        return true;
    }
}
