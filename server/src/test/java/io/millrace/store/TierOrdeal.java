package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.BucketException.Fault;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimBucket.Call;
import io.millrace.sim.SimBucket.Mishap;
import io.millrace.sim.SimClient;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.sim.model.Msg;
import io.millrace.sim.model.Snapshot;
import io.millrace.store.tier.Parcel;
import io.millrace.store.tier.Parcels;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * One seed's run of a lone server whose bucket fails and which crashes. Every request may be repeated, and those that a
 * crash may have undone are, so the streams have to end just as their models do.
 */
final class TierOrdeal {
    static final List<Fault> FAULTS = List.of(Fault.OUTAGE, Fault.THROTTLED, Fault.DENIED, Fault.MISSING_BUCKET);

    private static final Duration SYNC_INTERVAL = Duration.ofSeconds(2);
    private static final int STREAM_NOT_FOUND = 10059;
    private static final int NAME_IN_USE = 10058;

    private final Simulation simulation;
    private final SplittableRandom random;
    private final SimBucket bucket;
    private final CrashingServer host;
    private final boolean encrypts;
    /** For how long a power cut may undo what has been answered. */
    private final Duration unsafeFor;

    private final List<TieredModel> streams = new ArrayList<>();
    private final List<Request> unsafe = new ArrayList<>();
    private final Set<String> seen = new TreeSet<>();
    private int names;
    private Duration lastAnswer = Duration.ZERO;

    private record Request(TieredModel stream, Supplier<CompletableFuture<?>> send) {}

    TierOrdeal(long seed) {
        simulation = new Simulation(seed);
        random = simulation.newRandom();
        bucket = new SimBucket(simulation);
        int floodBytes = random.nextInt(3) == 0 ? 150 : 1 << 20;
        SimServer server = new SimServer(simulation)
                .withSizes(SimServer.sizes(random.nextBoolean() ? 2048 : 8192, 4096, floodBytes, 16 * 1024))
                .withBucket(bucket);
        encrypts = random.nextInt(4) == 0;
        if (encrypts) {
            server.withKey(new JetStreamOptions.Encryption("key", null, JetStreamOptions.Cipher.CHACHA));
        }
        unsafeFor = random.nextInt(4) == 0 ? SYNC_INTERVAL.multipliedBy(2) : Duration.ZERO;
        host = new CrashingServer(server.withSyncInterval(unsafeFor.dividedBy(2)), bucket);
    }

    /** Returns the faults, mishaps and kinds of crash that it has met. */
    Set<String> run(int rounds) {
        host.start();
        create();
        create();
        for (int round = 0; round < rounds; round++) {
            disturb();
            act(oneOf(streams));
            recover();
            assertThat(encrypts && bucket.holds("payload-")).isFalse();
        }
        calmDown();
        settleAndCheck();
        assertThat(simulation.log()).noneMatch(line -> line.startsWith("ERROR"));
        streams.forEach(this::loseObjects);
        settleAndCheck();
        List.copyOf(streams).forEach(stream -> {
            host.crashSoon();
            delete(stream);
            recover();
        });
        host.runFor(Duration.ofSeconds(8));
        calmDown();
        settleAndCheck();
        seen.addAll(host.crashes);
        bucket.pastMishaps().forEach(mishap -> seen.add(mishap.name()));
        return seen;
    }

    private void disturb() {
        switch (random.nextInt(12)) {
            case 0 -> {
                Fault fault = oneOf(FAULTS);
                seen.add(fault.name());
                simulation.note("fail with " + fault);
                bucket.fail(fault, fault == Fault.DENIED ? new Call[] {oneOf(List.of(Call.values()))} : Call.values());
            }
            case 1, 2, 3 -> bucket.mend();
            case 4, 5, 6 -> bucket.once(oneOf(List.of(Mishap.values())));
            case 7, 8 -> host.crashSoon();
            default -> {}
        }
    }

    private void act(TieredModel stream) {
        int dice = random.nextInt(100);
        if (dice < 45 || stream.messages.isEmpty()) {
            publish(stream);
        } else if (dice < 58) {
            remove(stream, stream.sequence(), dice < 54);
        } else if (dice < 65) {
            purge(stream);
        } else if (dice < 68) {
            Map<String, ?> config = stream.config();
            call(
                    stream,
                    "STREAM.UPDATE.",
                    config,
                    answer -> assertThat(codeOf(answer)).isZero());
        } else if (dice < 69) {
            delete(stream);
            create();
        } else if (dice < 72) {
            get(stream, stream.sequence());
        } else if (dice < 78) {
            replay(stream, random.nextBoolean() ? "" : stream.subject());
        } else {
            host.runFor(Duration.ofMillis(random.nextInt(dice < 84 ? 8000 : 1500)));
        }
    }

    private void create() {
        TieredModel stream = new TieredModel("S" + ++names, simulation.newRandom());
        streams.add(stream);
        call(
                stream,
                "STREAM.CREATE.",
                stream.config(),
                answer -> assertThat(codeOf(answer)).isIn(0, NAME_IN_USE));
    }

    private void delete(TieredModel stream) {
        streams.remove(stream);
        unsafe.removeIf(request -> request.stream.equals(stream));
        call(
                stream,
                "STREAM.DELETE.",
                Map.of(),
                answer -> assertThat(codeOf(answer)).isIn(0, STREAM_NOT_FOUND));
    }

    private void publish(TieredModel stream) {
        List<Msg> burst =
                Stream.generate(stream::publish).limit(random.nextInt(1, 25)).toList();
        perform(new Request(
                stream,
                () -> CompletableFuture.allOf(burst.stream().map(this::send).toArray(CompletableFuture<?>[]::new))));
    }

    private CompletableFuture<?> send(Msg message) {
        return client().request(message.subject(), message.headers(), message.payload())
                .thenAccept(ack -> assertThat(ack.payload()).containsPattern("\"seq\":" + message.sequence() + "\\b"));
    }

    private void purge(TieredModel stream) {
        String subject = random.nextInt(3) == 0 ? "" : stream.subject();
        long below = Math.max(2, random.nextBoolean() ? stream.sequence() : stream.lastSequence + 1);
        stream.matching(subject).stream()
                .filter(message -> message.sequence() < below)
                .forEach(message -> stream.messages.remove(message.sequence()));
        Map<String, ?> body = Map.of("filter", subject, "seq", below);
        call(stream, "STREAM.PURGE.", body, answer -> assertThat(codeOf(answer)).isZero());
    }

    private void remove(TieredModel stream, long sequence, boolean erases) {
        Msg message = stream.messages.remove(sequence);
        if (message == null) {
            return;
        }
        if (erases) {
            stream.erased.put(sequence, message);
        }
        call(stream, "STREAM.MSG.DELETE.", Map.of("seq", sequence, "no_erase", !erases), answer -> {
            assertThat(codeOf(answer)).isNotEqualTo(STREAM_NOT_FOUND);
            if (erases && codeOf(answer) == 0 && !bucket.pastMishaps().contains(Mishap.PUT_FAILS_AND_LANDS_LATE)) {
                assertThat(bucket.holds(message.payload()))
                        .as("erased %s", message)
                        .isFalse();
            }
        });
    }

    /** It gives the message, or says that it cannot for now. */
    private void get(TieredModel stream, long sequence) {
        if (sequence == 0) {
            return;
        }
        byte[] payload = stream.messages.get(sequence).payload().getBytes(StandardCharsets.UTF_8);
        host.await(client().api("STREAM.MSG.GET." + stream.name, Map.of("seq", sequence))
                .thenAccept(answer -> {
                    if (answer.has("error")) {
                        seen.add("a get was refused");
                        assertThat(answer.toString()).contains("cannot be read at the moment");
                    } else {
                        assertThat(answer.at("/message/data").binaryValue()).isEqualTo(payload);
                    }
                }));
    }

    /** A consumer gets some of the messages while the bucket fails, and once that is mended the rest. */
    private void replay(TieredModel stream, String subject) {
        List<Msg> wanted = stream.matching(subject);
        String consumer = "c" + ++names;
        Map<String, ?> config = Map.of(
                "name",
                consumer,
                "ack_policy",
                "none",
                "filter_subject",
                subject,
                "inactive_threshold",
                20_000_000_000L);
        List<Msg> got = new ArrayList<>();
        String path = stream.name + "." + consumer;
        host.await(client().api("CONSUMER.CREATE." + path, Map.of("stream_name", stream.name, "config", config)));
        for (int pulls = 0; got.size() < wanted.size() && !host.isDown(); pulls++) {
            assertThat(pulls)
                    .as("pulls for %d of %d messages", got.size(), wanted.size())
                    .isLessThan(20);
            int batch = wanted.size() - got.size();
            host.await(client().collect(
                            "$JS.API.CONSUMER.MSG.NEXT." + path,
                            "",
                            SimClient.json(Map.of("batch", batch, "expires", 5_000_000_000L)),
                            all -> all.size() == batch
                                    || all.get(all.size() - 1).status() != 0)
                    .thenAccept(replies -> replies.stream()
                            .filter(reply -> reply.status() == 0)
                            .map(reply -> new Msg(
                                    reply.streamSequence(), 0, reply.subject(), reply.headers(), reply.payload()))
                            .forEach(got::add)));
            assertThat(got).isEqualTo(wanted.subList(0, got.size()));
            if (got.size() < wanted.size() && !host.isDown()) {
                seen.add("a consumer waited");
                bucket.mend();
            }
        }
    }

    private void call(TieredModel stream, String operation, Map<String, ?> body, Consumer<JsonNode> check) {
        simulation.note(operation + stream.name + " " + body);
        perform(new Request(
                stream, () -> client().api(operation + stream.name, body).thenAccept(check)));
    }

    private void perform(Request request) {
        if (!host.isDown() && simulation.elapsed().minus(lastAnswer).compareTo(unsafeFor) >= 0) {
            unsafe.clear();
        }
        unsafe.add(request);
        if (!host.isDown() && host.await(request.send.get())) {
            lastAnswer = simulation.elapsed();
        }
        recover();
    }

    private void recover() {
        while (host.isDown()) {
            host.start();
            for (int next = 0; next < unsafe.size() && !host.isDown(); next++) {
                host.await(unsafe.get(next).send.get());
            }
            lastAnswer = simulation.elapsed();
        }
    }

    private void calmDown() {
        recover();
        host.spare();
        bucket.mend();
    }

    private void settleAndCheck() {
        simulation.runFor(TierAudit.UNTIL_SETTLED);
        unsafe.clear();
        TierAudit.assertSettled(bucket, store());
        for (TieredModel stream : streams) {
            assertThat(payloadsOf(Snapshot.readAll(host.server(), stream.name)))
                    .isEqualTo(payloadsOf(stream.matching("")));
            StreamStorage storage = TierAudit.streamOf(store(), stream.name);
            assertThat(TierAudit.sequencesInBucket(bucket, storage)).noneMatch(stream.erased::containsKey);
            assertThat(storage.messages().chain.all().stream()
                            .mapToInt(segment -> segment.dataLength())
                            .sum())
                    .as("bytes in the data files of %s", stream.name)
                    .isLessThan(8192 + 2 * storage.messages().chain.segmentBytes());
        }
    }

    /** Just the messages whose records are gone are reported as lost, and a consumer passes over no others. */
    private void loseObjects(TieredModel stream) {
        StreamStorage storage = TierAudit.streamOf(store(), stream.name);
        // A segment that reaches beyond the parcels stays on disk, and serves its part of them.
        List<Parcels.Entry> parcels = storage.messages().parcels.all().stream()
                .filter(entry -> storage.messages()
                        .isTiered(storage.messages().previous(entry.parcel().last())))
                .toList();
        if (parcels.isEmpty()) {
            return;
        }
        // Let the cache forget what it has.
        simulation.runFor(Duration.ofMinutes(1));
        Parcel parcel = oneOf(parcels).parcel();
        SortedSet<Long> gone = harm(TierAudit.keyOf(storage, parcel), parcel, stream);
        stream.messages.keySet().removeAll(gone);

        replay(stream, "");
        Snapshot.readAll(host.server(), stream.name);

        SortedSet<Long> lost = new TreeSet<>();
        host.server()
                .call("STREAM.INFO." + stream.name, Map.of())
                .at("/state/lost/msgs")
                .forEach(sequence -> lost.add(sequence.asLong()));
        assertThat(lost).isEqualTo(gone);
    }

    /** Returns the live messages that the harm has cost. */
    private SortedSet<Long> harm(String key, Parcel parcel, TieredModel stream) {
        int number = random.nextInt(parcel.parts().size());
        Parcel.Part part = parcel.parts().get(number);
        int way = random.nextInt(3);
        seen.add(List.of("missing object", "truncated object", "damaged object").get(way));
        simulation.note("harm " + key + " in " + part + ", way " + way);
        switch (way) {
            case 0 -> bucket.objects().remove(key);
            case 1 -> bucket.truncate(key, part.position());
            default -> {
                for (int at = 0; at < part.storedLength(); at += 16) {
                    bucket.flipBit(key, part.position() + at);
                }
            }
        }
        long first = way == 0 ? parcel.first() : part.first();
        long last = way == 2 ? parcel.lastOf(number) : parcel.last();
        return new TreeSet<>(stream.messages.subMap(first, true, last, true).keySet());
    }

    private Store store() {
        return host.server().store();
    }

    private SimClient client() {
        return host.server().client();
    }

    private <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static List<String> payloadsOf(List<Msg> messages) {
        return messages.stream().map(Msg::payload).toList();
    }

    private static int codeOf(JsonNode answer) {
        return answer.at("/error/err_code").asInt(0);
    }
}
