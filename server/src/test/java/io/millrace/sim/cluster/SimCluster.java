package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimBucket;
import io.millrace.sim.SimClient;
import io.millrace.sim.Simulation;
import io.millrace.store.Store;
import io.millrace.store.StreamStorage;
import io.millrace.store.TierAudit;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** The real clustered JetStream on simulated threads, disks and network. Each server has a tag for every other. */
final class SimCluster {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Duration LOOK_EVERY = Duration.ofMillis(100);

    final Simulation simulation;
    final SimNetwork network;
    final List<SimMember> members;
    final Clients clients;

    /** Null unless it is {@link #tiered}. */
    SimBucket bucket;

    private Map<String, String> tier = Map.of();

    /** Its servers are all down. */
    SimCluster(Simulation simulation, int size) {
        List<String> names =
                IntStream.rangeClosed(1, size).mapToObj(number -> "s" + number).toList();
        this.simulation = simulation;
        this.network = new SimNetwork(simulation, names);
        this.members = names.stream()
                .map(name -> new SimMember(
                        simulation,
                        network,
                        name,
                        names.stream()
                                .filter(other -> !other.equals(name))
                                .map(SimCluster::tagAvoiding)
                                .toList()))
                .toList();
        this.clients = new Clients(simulation, members);
    }

    /** From their next start the servers share a bucket, and streams in files are created with that metadata. */
    SimCluster tiered(Map<String, String> metadata) {
        tier = metadata;
        bucket = new SimBucket(simulation);
        members.forEach(member -> member.server.withBucket(bucket));
        return this;
    }

    /** Runs until no request can land any more, and checks the bucket and the disks. */
    void assertTierSettles() {
        simulation.runFor(TierAudit.UNTIL_SETTLED);
        TierAudit.assertSettled(bucket, members.stream().map(SimMember::store).toArray(Store[]::new));
    }

    /** The tag that all but that server have. */
    static String tagAvoiding(String server) {
        return "not-" + server;
    }

    /** Starts the servers that are down, and returns once all is well. */
    SimCluster start() {
        members.stream()
                .filter(member -> member.state() == SimMember.State.DOWN)
                .forEach(SimMember::start);
        awaitHealth();
        return this;
    }

    void stop(SimMember member) {
        member.stop(false, () -> {});
        await(() -> member.state() == SimMember.State.DOWN ? null : member + " has not stopped");
    }

    void awaitHealth() {
        await(this::ailment);
    }

    /** Runs until nothing is amiss, which the supplier says with null. */
    void await(Supplier<String> amiss) {
        Duration deadline = simulation.elapsed().plus(PATIENCE);
        for (String reason = amiss.get(); reason != null; reason = amiss.get()) {
            if (simulation.elapsed().compareTo(deadline) > 0) {
                throw new AssertionError("after " + PATIENCE + ", " + reason + "\n" + Checkup.describe(members));
            }
            simulation.runFor(LOOK_EVERY);
        }
    }

    /** Why the cluster is not at full strength, or null if it is. */
    String ailment() {
        return Checkup.ailment(members);
    }

    SimMember member(String name) {
        return members.stream()
                .filter(member -> member.name.equals(name))
                .findAny()
                .orElseThrow();
    }

    List<SimMember> holdersOf(String stream) {
        return members.stream()
                .filter(member -> member.isUp() && member.copyOf(stream) != null)
                .toList();
    }

    /** One that serves the stream, or null. */
    SimMember leaderOf(String stream) {
        return holdersOf(stream).stream()
                .filter(member -> member.copyOf(stream).serves(0))
                .findFirst()
                .orElse(null);
    }

    List<SimMember> followersOf(String stream) {
        return holdersOf(stream).stream()
                .filter(member -> !member.copyOf(stream).serves(0))
                .toList();
    }

    /** Returns once the cluster is well and the copies of every stream hold the same. */
    void awaitAgreement() {
        await(() -> Optional.ofNullable(ailment()).orElseGet(() -> Checkup.disagreement(members, clients.messageIds)));
    }

    /** The API's answer, which must in the end be no error. It is asked again while the cluster cannot say. */
    JsonNode call(String subject, Map<String, ?> body) {
        JsonNode answer = ask("$JS.API." + subject, "", body.isEmpty() ? "" : SimClient.json(body));
        assertThat(answer.get("error")).as(subject).isNull();
        return answer;
    }

    /** With three replicas, on the subjects under its name, unless the settings say otherwise. */
    void create(String stream, Map<String, ?> settings) {
        Map<String, Object> config = new TreeMap<>(Map.of(
                "name",
                stream,
                "subjects",
                List.of(stream + ".>"),
                "num_replicas",
                3,
                "duplicate_window",
                Duration.ofHours(1).toNanos()));
        if (bucket != null && !"memory".equals(settings.get("storage"))) {
            config.put("metadata", tier);
        }
        config.putAll(settings);
        call("STREAM.CREATE." + stream, config);
    }

    /** The sequence under which it is stored. The payload is also its id. */
    long publish(String subject, String payload) {
        JsonNode answer = ask(subject, clients.withId(payload.strip()), payload);
        assertThat(answer.get("error")).as(subject).isNull();
        return answer.get("seq").asLong();
    }

    /** The first definite answer. */
    JsonNode ask(String subject, String headers, String payload) {
        CompletableFuture<Reply> answer = new CompletableFuture<>();
        clients.insist(subject, headers, payload, answer::complete);
        await(() -> simulation.runUntil(answer::isDone, LOOK_EVERY) ? null : subject + " has no answer");
        return answer.join().json();
    }

    /** The payloads in a copy of the stream, by sequence. */
    NavigableMap<Long, String> payloadsOf(String stream) {
        StreamStorage storage = leaderOf(stream).copyOf(stream).storage();
        NavigableMap<Long, String> payloads = Checkup.payloads(storage);
        if (storage.isHollow()) {
            // This reading has found damage that a cache had hidden.
            awaitAgreement();
            return payloadsOf(stream);
        }
        return payloads;
    }
}
