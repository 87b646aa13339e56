package io.millrace.migrate;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.client.Endpoint;
import io.millrace.jetstream.model.Migration;
import io.millrace.jetstream.model.SourceInfo;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamState;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/** The steps of {@code millrace migrate}, for the streams of one account. Each reports a line at a time. */
public final class Migrator implements AutoCloseable {
    private final Servers servers;
    private final Choices choices;
    private final Consumer<String> report;
    private final ReentrantLock switching = new ReentrantLock(true);

    /**
     * What the operator has asked for.
     *
     * @param streams empty for all
     * @param replicas 0 for as many as at the origin
     * @param drain how long workers get to acknowledge what they hold
     */
    public record Choices(List<String> streams, int replicas, Duration drain) {}

    private Migrator(Servers servers, Choices choices, Consumer<String> report) {
        this.servers = servers;
        this.choices = choices;
        this.report = report;
    }

    /** The mark tells Millrace that a request is about its copy of a stream, and is not to be passed on. */
    static Api connect(Endpoint endpoint, String role) {
        return endpoint.connect("migrate", role).marking(Migration.HEADER);
    }

    public static Migrator connect(Endpoint from, Endpoint to, Choices choices, Consumer<String> report) {
        Api origin = connect(from, "the origin");
        Api target = null;
        try {
            target = connect(to, "Millrace");
            return new Migrator(Servers.examine(origin, target), choices, report);
        } catch (ClientException e) {
            origin.close();
            if (target != null) {
                target.close();
            }
            throw e;
        }
    }

    /** Says what would be done. */
    public void plan() {
        report.accept("The origin is version %s, with %s."
                .formatted(
                        servers.origin().server().getVersion(),
                        servers.originDomain().isEmpty()
                                ? "no domain"
                                : "the domain '" + servers.originDomain() + "'"));
        report.accept(
                servers.linked()
                        ? "Millrace reaches it by leaf node: move the clients between `start` and `finish`."
                        : "Millrace does not reach its JetStream by leaf node: move the clients right after `finish`.");
        if (!servers.canPause()) {
            report.accept("It cannot pause consumers, so what it delivers during and after the switch may come again.");
        }
        Plan plan = newPlan();
        for (Move move : plan.moves()) {
            StreamInfo origin = move.origin.info();
            StreamConfig config = origin.config();
            report.accept("%s: %s, %d message(s), %d bytes, %d consumer(s); copied %s%s"
                    .formatted(
                            move.name,
                            config.retention().wireName(),
                            origin.state().messages(),
                            origin.state().bytes(),
                            origin.state().consumerCount(),
                            move.copy.isFedByMirror(config) ? "by a mirror" : "by this command",
                            config.placement() == null ? "" : "; its placement is left out"));
        }
        refuseIfBlocked(plan);
    }

    public void start() {
        for (Move move : refuseIfBlocked(newPlan()).moves()) {
            step(move, move::start);
            report.accept(statusOf(move));
        }
    }

    public void status() {
        newPlan().moves().forEach(move -> report.accept(statusOf(move)));
    }

    /** Copies all the streams first, so that their switches follow each other closely. */
    public void finish() {
        List<Move> moves = refuseIfBlocked(newPlan()).moves();
        // One that an earlier run left out of service does not wait for the others.
        moves.stream()
                .filter(move -> move.standing().phase() == Move.Phase.SWITCHING)
                .forEach(move -> step(move, () -> switchOver(move)));
        moves.forEach(move -> step(move, move::start));
        for (Move move : moves) {
            if (move.standing().phase() == Move.Phase.COPYING) {
                step(move, move::approach);
                step(move, () -> switchOver(move));
            } else {
                report.accept(statusOf(move));
            }
        }
    }

    private void switchOver(Move move) {
        switching.lock();
        try {
            Move.Switched done = move.switchOver(choices.drain());
            report.accept(
                    "%s: moved %d message(s) through sequence %d, and %d consumer(s) awaiting %d ack(s); paused %d ms"
                            .formatted(
                                    move.name,
                                    done.messages(),
                                    done.lastSequence(),
                                    done.consumers(),
                                    done.unacknowledged(),
                                    done.pause().toMillis()));
            checkLeftBehind(move, done);
        } finally {
            switching.unlock();
        }
    }

    private static void checkLeftBehind(Move move, Move.Switched done) {
        StreamInfo origin = move.origin.info();
        if (origin.config().mirror() == null
                && (!Origin.isParked(origin.config()) || origin.state().lastSeq() != done.lastSequence())) {
            throw new ClientException("the origin's stream was changed during the switch; any message that it has"
                    + " after sequence " + done.lastSequence() + " was not moved");
        }
    }

    /** For a process that is told to end: waits for a switch that is under way, and lets no other begin. */
    @SuppressWarnings("LockNotBeforeTry")
    public void holdStill() {
        switching.lock();
    }

    public void abort() {
        for (Move move : newPlan().moves()) {
            step(move, () -> report.accept(move.abort() ? move.name + ": aborted" : statusOf(move)));
        }
    }

    private Plan newPlan() {
        return new Plan(servers, choices.streams(), choices.replicas());
    }

    private Plan refuseIfBlocked(Plan plan) {
        List<Move> blocked = plan.moves().stream()
                .filter(move -> plan.obstacleOf(move) != null)
                .toList();
        blocked.forEach(move -> report.accept(move.name + ": blocked: " + plan.obstacleOf(move)));
        if (!blocked.isEmpty()) {
            throw new ClientException(blocked.size() + " stream(s) cannot be moved; nothing was changed");
        }
        return plan;
    }

    private static void step(Move move, Runnable work) {
        try {
            work.run();
        } catch (ClientException e) {
            throw new ClientException(move.name + ": " + e.getMessage());
        }
    }

    private static String statusOf(Move move) {
        Move.Standing now = move.standing();
        return move.name + ": "
                + switch (now.phase()) {
                    case NEW -> "not started";
                    case COPYING -> progress(now.origin().state(), Objects.requireNonNull(now.copy()));
                    case SWITCHING -> "stopped in the switch; run `finish` or `abort` now";
                    case MOVED -> "moved";
                    case BLOCKED -> "blocked: " + now.obstacle();
                };
    }

    private static String progress(StreamState origin, StreamInfo copy) {
        SourceInfo mirror = copy.mirror();
        return "copying, at sequence %d, %d behind%s"
                .formatted(
                        copy.state().lastSeq(),
                        Math.max(0, origin.lastSeq() - copy.state().lastSeq()),
                        mirror == null || mirror.error() == null
                                ? ""
                                : "; its mirror has stopped: " + mirror.error().description());
    }

    @Override
    public void close() {
        servers.origin().close();
        servers.target().close();
    }
}
