package io.millrace.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import io.millrace.sim.SimClient.Received;
import io.millrace.sim.SimDisk;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.sim.model.Msg;
import io.millrace.sim.model.Snapshot;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedSet;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/** A simulated server, and the words that tests of its store are written in. A stream S takes {@code S.>}. */
final class StoreScenario {
    static final int SUBJECTS = 5;

    final Simulation simulation;
    final SplittableRandom random;
    final SimServer server;
    final SimDisk disk;

    private final Map<String, NavigableMap<Long, Msg>> acked = new HashMap<>();

    /** The server is not yet started. */
    StoreScenario(long seed) {
        simulation = new Simulation(seed);
        random = simulation.newRandom();
        server = new SimServer(simulation);
        disk = server.disk();
    }

    void addStream(String stream, Map<String, ?> settings) {
        Map<String, Object> config = new TreeMap<>(settings);
        config.putAll(Map.of("name", stream, "subjects", List.of(stream + ".>"), "allow_direct", true));
        server.call("STREAM.CREATE." + stream, config);
        acked.put(stream, new TreeMap<>());
    }

    void addConsumer(String stream, String name, String filter) {
        Map<String, Object> config =
                Map.of("durable_name", name, "ack_policy", "explicit", "filter_subjects", List.of(filter));
        server.call("CONSUMER.CREATE." + stream + "." + name, Map.of("stream_name", stream, "config", config));
    }

    /** What the stream has acknowledged, by sequence. */
    NavigableMap<Long, Msg> acked(String stream) {
        return acked.get(stream);
    }

    /** Publishes messages whose payloads are all different, a few at a time and to a few subjects. */
    void fill(String stream, int count) {
        for (int left = count; left > 0; ) {
            List<CompletableFuture<Received>> acks = new ArrayList<>();
            for (int burst = random.nextInt(1, 8); burst > 0 && left > 0; burst--, left--) {
                acks.add(beginPublish(stream, "k" + random.nextInt(SUBJECTS), newPayload(random.nextInt(1, 8))));
            }
            acks.forEach(
                    ack -> assertThat(simulation.await(ack).json().get("error")).isNull());
        }
    }

    JsonNode publish(String stream, String key, String payload) {
        return simulation.await(beginPublish(stream, key, payload)).json();
    }

    CompletableFuture<Received> beginPublish(String stream, String key, String payload) {
        String subject = stream + "." + key;
        return server.client().request(subject, "", payload).thenApply(reply -> {
            long sequence = reply.status() == 0 ? reply.json().get("seq").asLong() : 0;
            if (sequence > 0) {
                assertThat(acked(stream).put(sequence, new Msg(subject, "", payload)))
                        .as("an earlier message with sequence %d", sequence)
                        .isNull();
            }
            return reply;
        });
    }

    /** That many times 24 bytes. */
    String newPayload(int parts) {
        StringBuilder payload = new StringBuilder();
        random.longs(parts).forEach(part -> payload.append(String.format("payload-%016x", part)));
        return payload.toString();
    }

    /** Pulls up to that many messages that are ready, and gives their ack subjects by stream sequence. */
    NavigableMap<Long, String> pull(String stream, String consumer, int most) {
        NavigableMap<Long, String> pulled = new TreeMap<>();
        String request = SimClient.json(Map.of("batch", most, "no_wait", true));
        for (Received reply : simulation.await(server.client()
                .collect(
                        "$JS.API.CONSUMER.MSG.NEXT." + stream + "." + consumer,
                        "",
                        request,
                        all -> all.size() == most || all.get(all.size() - 1).status() != 0))) {
            if (reply.status() == 0) {
                pulled.put(reply.streamSequence(), reply.reply());
                assertThat(reply.payload())
                        .isEqualTo(acked(stream).get(reply.streamSequence()).payload());
            }
        }
        return pulled;
    }

    void acknowledge(Iterable<String> ackSubjects) {
        List<CompletableFuture<Received>> confirmations = new ArrayList<>();
        ackSubjects.forEach(subject -> confirmations.add(server.client().request(subject, "", "+ACK")));
        confirmations.forEach(
                each -> assertThat(simulation.await(each).status()).isZero());
    }

    /** Reads the stream through, checks each message against what was acknowledged, and gives the sequences. */
    SortedSet<Long> served(String stream) {
        SortedSet<Long> sequences = new TreeSet<>();
        for (Msg found : Snapshot.readAll(server, stream)) {
            assertThat(new Msg(found.subject(), found.headers(), found.payload()))
                    .as("message %d", found.sequence())
                    .isEqualTo(acked(stream).get(found.sequence()));
            sequences.add(found.sequence());
        }
        return sequences;
    }

    void assertWhole(String stream) {
        assertThat(served(stream)).isEqualTo(acked(stream).keySet());
        assertThat(state(stream).get("lost")).isNull();
    }

    /** The stream's counts, in all and by subject, are those of these messages. */
    void assertFiguresOf(String stream, SortedSet<Long> sequences) {
        Map<String, Long> subjects = new TreeMap<>();
        long bytes = 0;
        for (long sequence : sequences) {
            Msg message = acked(stream).get(sequence);
            subjects.merge(message.subject(), 1L, Long::sum);
            bytes += message.accountedBytes(false);
        }
        JsonNode state = state(stream);
        assertThat(state.get("messages").asInt()).isEqualTo(sequences.size());
        assertThat(state.get("bytes").asLong()).isEqualTo(bytes);
        assertThat(state.has("subjects") ? state.get("subjects").toString() : "{}")
                .isEqualTo(SimClient.json(subjects));
        for (String subject : subjects.keySet()) {
            long last = sequences.stream()
                    .filter(sequence -> acked(stream).get(sequence).subject().equals(subject))
                    .reduce(0L, Math::max);
            JsonNode got = server.call("STREAM.MSG.GET." + stream, Map.of("last_by_subj", subject));
            assertThat(got.at("/message/seq").asLong()).as(subject).isEqualTo(last);
        }
    }

    JsonNode state(String stream) {
        return server.call("STREAM.INFO." + stream, Map.of("subjects_filter", ">"))
                .get("state");
    }

    SortedSet<Long> lost(String stream) {
        SortedSet<Long> lost = new TreeSet<>();
        state(stream).at("/lost/msgs").forEach(sequence -> lost.add(sequence.asLong()));
        return lost;
    }

    int errorCodeOf(String subject) {
        return server.ask(subject, Map.of()).at("/error/err_code").asInt(0);
    }

    /** The files whose path within the store matches. */
    List<Path> files(String pattern) {
        return disk.files(SimServer.STORE).stream()
                .filter(file -> SimServer.STORE.relativize(file).toString().matches(pattern))
                .toList();
    }

    List<Path> segmentsOf(String stream) {
        return files("streams/" + stream + "-.*\\.seg");
    }

    List<Path> filesHolding(String text) {
        return files(".*").stream().filter(file -> textOf(file).contains(text)).toList();
    }

    /** Every file's content, one character to a byte. */
    Map<Path, String> contents() {
        Map<Path, String> contents = new TreeMap<>();
        files(".*").forEach(file -> contents.put(file, textOf(file)));
        return contents;
    }

    String textOf(Path file) {
        return new String(disk.content(file), ISO_8859_1);
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Long enough for compaction, the checkpoints of an idle server and a first scrub. */
    void idle() {
        simulation.runFor(Duration.ofSeconds(40));
    }

    /** Stops, kills or cuts the power, and starts again. */
    void restartAnyhow() {
        oneOf(List.<Runnable>of(server::stop, server::kill, server::cutPower)).run();
        server.start();
    }
}
