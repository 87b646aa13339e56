package io.millrace.sim.ordering;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient.Received;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** Does things at random to an ordered consumer, and knows exactly which messages it may deliver. */
final class OrderModel {
    private static final int EVERYTHING = 100;

    private final OrderedQueue queue;
    private final SimServer server;
    private final SplittableRandom random;
    private final int keyCount;
    private final boolean acksRemove;
    /** The keys of the messages that are stored and not settled. */
    private final TreeMap<Long, String> open = new TreeMap<>();

    private final TreeMap<Long, Received> outstanding = new TreeMap<>();
    private final Set<Long> due = new HashSet<>();
    /** Acknowledged or deleted, though a crash may undo that. */
    private final Set<Long> unconfirmed = new HashSet<>();

    private final Map<String, Long> latestDelivered = new HashMap<>();
    private int crashes;

    OrderModel(long seed) {
        Simulation simulation = new Simulation(seed);
        random = simulation.newRandom();
        keyCount = random.nextInt(1, 12);
        String retention = oneOf(List.of("limits", "interest", "workqueue"));
        acksRemove = !retention.equals("limits");
        queue = new OrderedQueue(new SimServer(simulation), oneOf(OrderedQueue.KINDS), retention, "file");
        server = queue.server;
    }

    void run(int steps) {
        for (int step = 0; step < steps; step++) {
            switch (random.nextInt(24)) {
                case 0, 1, 2, 3, 4 -> publish();
                case 5, 6, 7, 8, 9, 10 -> pull(random.nextInt(1, 8));
                case 11, 12, 13, 14, 15 -> settle();
                case 16, 17 -> nak();
                case 18 -> letAckWaitPass();
                case 19 -> delete();
                case 20 -> purge();
                case 21 -> restart();
                default -> crashInARush();
            }
            checkFigures();
        }
        letAckWaitPass();
        while (!open.isEmpty()) {
            pull(EVERYTHING);
            settle();
        }
        checkFigures();
    }

    private void publish() {
        for (int left = random.nextInt(1, 10); left > 0; left--) {
            String key = "k" + random.nextInt(random.nextInt(keyCount) + 1);
            open.put(
                    queue.simulation.await(queue.publish(key)).json().get("seq").asLong(), key);
        }
    }

    private void pull(int most) {
        Map<String, Long> heads = new HashMap<>();
        open.forEach((sequence, key) -> heads.putIfAbsent(key, sequence));
        List<Long> allowed = heads.values().stream()
                .filter(head -> !outstanding.containsKey(head) || due.contains(head))
                .toList();
        List<Received> pulled = queue.pull(most);
        assertThat(pulled.stream().map(Received::streamSequence))
                .doesNotHaveDuplicates()
                .hasSize(Math.min(most, allowed.size()))
                .allMatch(allowed::contains, "one of " + allowed);
        pulled.forEach(this::received);
    }

    private void received(Received delivery) {
        long sequence = delivery.streamSequence();
        String key = delivery.payload();
        assertThat(sequence).as("the next of " + key).isGreaterThanOrEqualTo(latestDelivered.getOrDefault(key, 0L));
        open.headMap(sequence)
                .forEach((earlier, its) -> assertThat(!its.equals(key) || unconfirmed.contains(earlier))
                        .as("%d was settled before %d came", earlier, sequence)
                        .isTrue());
        latestDelivered.put(key, sequence);
        outstanding.put(sequence, delivery);
        due.remove(sequence);
    }

    private void settle() {
        for (Received delivery : List.copyOf(outstanding.values())) {
            if (random.nextBoolean()) {
                queue.answer(delivery, random.nextInt(5) == 0 ? "+TERM" : "+ACK");
                close(delivery.streamSequence());
            }
        }
    }

    private void close(long sequence) {
        open.remove(sequence);
        outstanding.remove(sequence);
    }

    private void nak() {
        if (!outstanding.isEmpty()) {
            long sequence = oneOf(List.copyOf(outstanding.keySet()));
            boolean waits = random.nextBoolean();
            queue.answer(outstanding.get(sequence), waits ? "-NAK 29s" : "-NAK");
            due.remove(sequence);
            if (!waits) {
                due.add(sequence);
            }
        }
    }

    private void letAckWaitPass() {
        queue.simulation.runFor(OrderedQueue.ACK_WAIT.plusSeconds(1));
        due.addAll(outstanding.keySet());
    }

    private void delete() {
        if (!open.isEmpty()) {
            long sequence = oneOf(List.copyOf(open.keySet()));
            server.call("STREAM.MSG.DELETE.S", Map.of("seq", sequence, "no_erase", true));
            close(sequence);
        }
    }

    private void purge() {
        if (!open.isEmpty()) {
            long below = oneOf(List.copyOf(open.keySet())) + 1;
            server.call("STREAM.PURGE.S", Map.of("seq", below));
            List.copyOf(open.headMap(below).keySet()).forEach(this::close);
        }
    }

    private void restart() {
        server.stop();
        server.start();
        letAckWaitPass();
    }

    /** Pulls, acks and deletes without waiting for anything, and is cut short. */
    private void crashInARush() {
        int run = crashes;
        for (int round = random.nextInt(1, 12); round > 0; round--) {
            if (!open.isEmpty() && random.nextInt(4) == 0) {
                long sequence = oneOf(List.copyOf(open.keySet()));
                unconfirmed.add(sequence);
                var unused = server.client().api("STREAM.MSG.DELETE.S", Map.of("seq", sequence, "no_erase", true));
            }
            for (Received delivery : outstanding.values()) {
                if (unconfirmed.add(delivery.streamSequence())) {
                    queue.answerUnconfirmed(delivery, "+ACK");
                }
            }
            List<Received> arrived = new ArrayList<>();
            var unused = queue.beginPull(1).thenAccept(pulled -> {
                arrived.addAll(pulled);
                pulled.stream().filter(each -> run == crashes).forEach(this::received);
            });
            queue.simulation.runUntil(() -> !arrived.isEmpty(), Duration.ofNanos(random.nextLong(20_000_000)));
        }
        crashes++;
        oneOf(List.<Runnable>of(server::kill, server::cutPower)).run();
        server.start();
        learnWhatSurvived();
    }

    /** Once nothing is awaited, each key's oldest open message comes. */
    private void learnWhatSurvived() {
        outstanding.clear();
        letAckWaitPass();
        List<Received> pulled = queue.pull(EVERYTHING);
        assertThat(pulled.stream().map(Received::payload)).doesNotHaveDuplicates();
        pulled.forEach(this::received);
        Map<String, Long> heads = new HashMap<>();
        pulled.forEach(delivery -> heads.put(delivery.payload(), delivery.streamSequence()));
        new TreeMap<>(open).forEach((sequence, key) -> {
            if (sequence < heads.getOrDefault(key, Long.MAX_VALUE)) {
                assertThat(unconfirmed).as("what may have gone").contains(sequence);
                close(sequence);
            } else if (unconfirmed.contains(sequence)
                    && server.ask("STREAM.MSG.GET.S", Map.of("seq", sequence)).has("error")) {
                close(sequence);
            }
        });
        unconfirmed.clear();
    }

    private void checkFigures() {
        JsonNode info = queue.info();
        assertThat(info.get("num_ack_pending").asInt()).as("num_ack_pending").isEqualTo(outstanding.size());
        assertThat(info.get("num_pending").asInt()).as("num_pending").isEqualTo(open.size() - outstanding.size());
        long floor = info.at("/ack_floor/stream_seq").asLong();
        if (open.isEmpty()) {
            assertThat(floor)
                    .as("the ack floor")
                    .isEqualTo(info.at("/delivered/stream_seq").asLong());
        } else {
            assertThat(floor).as("the ack floor").isLessThan(open.firstKey());
        }
        if (acksRemove) {
            assertThat(server.call("STREAM.INFO.S", Map.of())
                            .at("/state/messages")
                            .asInt())
                    .as("stored messages")
                    .isEqualTo(open.size());
        }
    }

    private <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
