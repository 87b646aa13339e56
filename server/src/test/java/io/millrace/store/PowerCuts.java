package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimClient;
import io.millrace.sim.SimDisk;
import io.millrace.sim.SimDisk.Operation;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.sim.model.Action;
import io.millrace.sim.model.Msg;
import io.millrace.sim.model.Snapshot;
import io.millrace.sim.model.StreamActions;
import io.millrace.sim.model.StreamDriver;
import io.millrace.sim.model.StreamRules;
import io.millrace.store.segment.Segment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Runs a mixed workload once. Before each operation that changes the disk it takes a copy, cuts the copy's power, starts
 * a server on it, and checks what that server holds. Some copies lose only their process at first, and some lose their
 * power again while they recover.
 */
final class PowerCuts {
    static final String[] EVENTS = {
        "whole checkpoint",
        "incremental checkpoint",
        "compaction",
        "segment deleted",
        "stream deleted",
        "journal file reused",
        "clean stop",
        "cut",
        "cut in recovery"
    };

    private static final String REQUEST = "the request ";
    private static final String MSG_ID = "Nats-Msg-Id";
    private static final StreamDriver.Shape SHAPE = new StreamDriver.Shape(3, 8, 150, true);

    /** Every action, with more of those that leave holes to compact. */
    private static final List<Action> WORKLOAD = Stream.concat(
                    StreamDriver.ACTIONS.stream(),
                    Stream.of(
                            StreamActions.PUBLISH,
                            StreamActions.DELETE_MESSAGE,
                            StreamActions.DELETE_MESSAGE,
                            StreamActions.ERASE_MESSAGE))
            .toList();

    private final Simulation simulation;
    private final SplittableRandom random;
    private final SimServer server;
    private final List<StreamDriver> streams;
    private final List<Moment> unchecked = new ArrayList<>();
    private final Map<String, Integer> events = new TreeMap<>();
    private final Map<Path, Long> newestSegments = new HashMap<>();
    private final List<SideWorkload> sideWorkloads = new ArrayList<>();
    private final List<Action> actions = new ArrayList<>(WORKLOAD);
    private SimBucket bucket;
    private Path journalFile;
    private Path previousJournalFile;

    /** What a stream may be found to be, and messages whose ids it must then know if it has reached them. */
    private record Promise(String stream, List<Snapshot> states, List<Msg> ids) {}

    private record Moment(
            String name,
            SimDisk disk,
            SimBucket bucket,
            Duration elapsed,
            List<Promise> promises,
            List<Consumer<SimServer>> sideChecks) {
        Moment copy() {
            return new Moment(name, disk.copy(), copyOf(bucket), elapsed, promises, sideChecks);
        }
    }

    PowerCuts(long seed) {
        simulation = new Simulation(seed);
        random = simulation.newRandom();
        // With two seeds in three, most messages bypass the journal.
        int floodBytes = seed % 3 == 1 ? 1 << 20 : 150;
        server = new SimServer(simulation).withSizes(SimServer.sizes(2048, 1024, floodBytes, 16 * 1024));
        if (seed % 4 == 2) {
            server.withKey(new JetStreamOptions.Encryption("key", null, JetStreamOptions.Cipher.AES));
        }
        streams = Stream.of("A", "B", "C")
                .map(name -> new StreamDriver(server, name, SHAPE))
                .toList();
    }

    PowerCuts with(SideWorkload workload) {
        sideWorkloads.add(workload);
        return this;
    }

    PowerCuts with(List<Action> more) {
        actions.addAll(more);
        return this;
    }

    /** Old segments go to a bucket. The power is cut before and after each change to it, and at a sample of writes. */
    PowerCuts tiered() {
        bucket = new SimBucket();
        server.withBucket(bucket);
        bucket.observe((call, key, hasHadEffect) -> {
            count(call.name());
            if (call != SimBucket.Call.GET) {
                noteMoment((hasHadEffect ? "the answer to " : "") + REQUEST + call + " " + key);
            }
        });
        return this;
    }

    SimDisk disk() {
        return server.disk();
    }

    /** Returns how often each of the {@link #EVENTS} happened. */
    Map<String, Integer> run(int rounds) {
        disk().observe(this::before);
        server.start();
        for (int round = 1; round <= rounds; round++) {
            StreamDriver doomed = round % 22 == 0 ? streams.get(random.nextInt(streams.size())) : null;
            simulation.await(CompletableFuture.allOf(streams.stream()
                    .map(stream -> stream.begin(stream.equals(doomed) ? List.of(StreamActions.DELETE_STREAM) : actions))
                    .toArray(CompletableFuture<?>[]::new)));
            if (streams.stream()
                    .map(StreamDriver::model)
                    .anyMatch(model -> model != null && model.rules.counts && model.messages.size() > 9)) {
                count("counting");
            }
            sideWorkloads.forEach(workload -> workload.act(server));
            if (round % 4 == 0) {
                simulation.runFor(Duration.ofMillis(random.nextInt(round % 16 == 0 ? 12_000 : 3_000)));
            }
            if (round % 20 == 0) {
                restart(round % 40 == 0);
            }
            checkMoments();
        }
        server.stop();
        checkMoments();
        return events;
    }

    private void restart(boolean cleanly) {
        streams.forEach(stream -> simulation.await(stream.checkState()));
        if (cleanly) {
            server.stop();
            count("clean stop");
        } else {
            server.kill();
        }
        server.start();
    }

    private void before(Operation operation, Path path) {
        if (operation == Operation.WRITE && path.toString().endsWith(".wal")) {
            noteJournalWrite(path);
        }
        if (operation != Operation.OPEN) {
            noteEvent(operation, path, String.valueOf(path.getFileName()));
            if (bucket == null || path.toString().contains("sweeps") || random.nextInt(6) == 0) {
                noteMoment(operation + " " + path);
            }
        }
    }

    private void noteMoment(String name) {
        List<Promise> promises = streams.stream()
                .map(stream -> new Promise(stream.name, stream.statesACrashMayLeave(), stream.newestWithIds(2)))
                .toList();
        List<Consumer<SimServer>> sideChecks =
                sideWorkloads.stream().map(SideWorkload::promise).toList();
        unchecked.add(new Moment(name, disk().copy(), copyOf(bucket), simulation.elapsed(), promises, sideChecks));
    }

    private static SimBucket copyOf(SimBucket bucket) {
        return bucket == null ? null : bucket.copy();
    }

    private void noteEvent(Operation operation, Path path, String name) {
        if (operation == Operation.MOVE) {
            count(name.equals("state-draft") ? "whole checkpoint" : "stream deleted");
        } else if (operation == Operation.WRITE && name.equals("state-b")) {
            count("incremental checkpoint");
        } else if (operation == Operation.DELETE && name.endsWith(".seg")) {
            count("segment deleted");
        } else if (operation == Operation.CREATE && name.endsWith(".seg")) {
            long first = Segment.firstSequenceOf(name);
            if (newestSegments.merge(path.getParent(), first, Math::max) > first) {
                count("compaction");
            }
        }
    }

    /** A file is written for one epoch, and once more when the next has begun. A third run of writes is a reuse. */
    private void noteJournalWrite(Path file) {
        if (!file.equals(journalFile) && !file.equals(previousJournalFile)) {
            if (disk().size(file) > 0) {
                count("journal file reused");
            }
            previousJournalFile = journalFile;
            journalFile = file;
        }
    }

    private void checkMoments() {
        for (Moment moment : unchecked) {
            if (random.nextInt(8) == 0) {
                check(moment.copy(), "", true);
            }
            check(moment, "", false);
            count("cut");
        }
        unchecked.clear();
    }

    /** With {@code killedFirst}, the power is cut only during the recovery that follows a kill at that moment. */
    private void check(Moment moment, String history, boolean killedFirst) {
        if (!killedFirst) {
            moment.disk.cutPower();
        }
        String story = (killedFirst ? "after a kill" : "after a power cut") + " before " + moment.name + history;
        Simulation later = new Simulation(random.nextLong(), moment.elapsed.plusHours(1));
        SimServer recovering = server.twin(later, moment.disk).withBucket(moment.bucket);
        boolean cutAgain = history.isEmpty() && (killedFirst || random.nextInt(16) == 0);
        List<Moment> during = new ArrayList<>();
        List<Promise> promises = new ArrayList<>(moment.promises);
        if (cutAgain) {
            moment.disk.observe((operation, path) -> {
                if (operation != Operation.OPEN) {
                    during.add(new Moment(
                            operation + " " + path,
                            moment.disk.copy(),
                            copyOf(moment.bucket),
                            later.elapsed(),
                            List.copyOf(promises),
                            moment.sideChecks));
                }
            });
        }
        try {
            recovering.start();
            promises.replaceAll(promise -> verify(recovering, promise));
            moment.sideChecks.forEach(check -> check.accept(recovering));
            if (cutAgain) {
                addStream(recovering, promises);
                later.runFor(Duration.ofSeconds(12));
            } else {
                promises.forEach(promise -> verifyNextSequence(recovering, promise.stream, promise.states.get(0)));
            }
            // Settling takes far longer than a start.
            if (moment.bucket != null && !cutAgain && (moment.name.contains(REQUEST) || random.nextInt(3) == 0)) {
                later.runFor(TierAudit.UNTIL_SETTLED);
                TierAudit.assertSettled(moment.bucket, recovering.store());
            }
            assertThat(later.log()).noneMatch(line -> line.startsWith("ERROR"));
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError(story + ", with the log " + later.log() + ": " + e.getMessage(), e);
        }
        // Early moments are favoured: they are the ones at which little has been synced since the kill.
        for (int cuts = 0; cuts < 3 && !during.isEmpty(); cuts++) {
            count("cut in recovery");
            check(during.remove(random.nextInt(random.nextInt(during.size()) + 1)), ", itself " + story, false);
        }
    }

    /** Returns the narrower promise that the server has now made by showing its state. */
    private static Promise verify(SimServer recovered, Promise promise) {
        Snapshot found = Snapshot.take(recovered, promise.stream);
        assertThat(found).as(promise.stream).isIn(promise.states);
        if (found.equals(Snapshot.ABSENT)) {
            return new Promise(promise.stream, List.of(found), List.of());
        }
        assertThat(recovered.call("STREAM.INFO." + promise.stream, Map.of()).at("/state/lost"))
                .isEmpty();
        for (Msg original : promise.ids) {
            if (original.sequence() <= found.lastSequence()) {
                JsonNode ack = recovered
                        .simulation()
                        .await(recovered
                                .client()
                                .request(
                                        original.subject(),
                                        SimClient.headers(Map.of(MSG_ID, original.header(MSG_ID))),
                                        ""))
                        .json();
                assertThat(ack.toString()).endsWith("\"seq\":" + original.sequence() + ",\"duplicate\":true}");
            }
        }
        return new Promise(promise.stream, List.of(found), List.of());
    }

    private static void verifyNextSequence(SimServer recovered, String stream, Snapshot found) {
        if (!found.equals(Snapshot.ABSENT)) {
            String headers = SimClient.headers(
                    found.config().contains("allow_msg_counter") ? Map.of("Nats-Incr", "+1") : Map.of());
            JsonNode ack = recovered
                    .simulation()
                    .await(recovered.client().request(stream + ".next", headers, ""))
                    .json();
            // Its limits may have it refuse.
            assertThat(
                            ack.has("error")
                                    ? ack.at("/error/description").asString()
                                    : ack.get("seq").asString())
                    .matches("maximum .*|" + (found.lastSequence() + 1));
        }
    }

    /** What a recovered server acknowledges must be as safe as anything before. */
    private static void addStream(SimServer recovered, List<Promise> promises) {
        StreamDriver added = new StreamDriver(recovered, "LATER", SHAPE);
        recovered.simulation().await(added.create(new StreamRules()));
        recovered.simulation().await(added.begin(List.of(StreamActions.PUBLISH)));
        promises.add(new Promise(added.name, added.statesACrashMayLeave(), List.of()));
    }

    private void count(String event) {
        events.merge(event, 1, Integer::sum);
    }
}
