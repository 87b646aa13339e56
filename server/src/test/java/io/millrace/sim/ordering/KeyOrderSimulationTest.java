package io.millrace.sim.ordering;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Bytes;
import io.millrace.sim.Seeds;
import io.millrace.sim.SimClient.Received;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class KeyOrderSimulationTest {
    @Test
    void eachKeyKeepsItsOrderThroughNaksRemovalsRestartsAndPowerCuts() {
        Seeds.forEach(20, seed -> new OrderModel(seed).run(100));
    }

    @Test
    void keysWithMoreHeldThanTheyListDrainInOrderAtAnyPace() {
        Seeds.forEach(3, seed -> {
            Simulation simulation = new Simulation(seed);
            SplittableRandom random = simulation.newRandom();
            SimServer server = new SimServer(simulation).withSizes(SimServer.sizes(1 << 20, 1 << 20, 8 << 20));
            OrderedQueue queue = new OrderedQueue(server, OrderedQueue.KINDS.get((int) (seed % 3)), "limits", "memory");
            Map<String, ArrayDeque<Long>> expected = new TreeMap<>();
            List<Received> inHand = new ArrayList<>();
            long last = 0;
            for (int round = 0; round == 0 || !inHand.isEmpty(); round++) {
                for (int left = round == 0 ? 24_000 : round < 8 ? 500 : 0; left > 0; left--) {
                    String key = "k" + random.nextInt(random.nextInt(5) + 1);
                    expected.computeIfAbsent(key, none -> new ArrayDeque<>()).add(++last);
                    var ack = queue.publish(key);
                    if (left % 500 == 1) {
                        simulation.await(ack);
                    }
                }
                String stalled = "k" + random.nextInt(8);
                for (int turn = 0; turn < 1500; turn++) {
                    inHand.stream()
                            .filter(each -> !each.payload().equals(stalled))
                            .forEach(each -> queue.answerUnconfirmed(each, "+ACK"));
                    inHand.removeIf(each -> !each.payload().equals(stalled));
                    List<Received> pulled = queue.pull(10);
                    for (Received delivery : pulled) {
                        assertThat(delivery.streamSequence())
                                .isEqualTo(expected.get(delivery.payload()).poll());
                    }
                    inHand.addAll(pulled);
                    if (pulled.isEmpty()) {
                        break;
                    }
                }
            }
            assertThat(expected.values()).allMatch(ArrayDeque::isEmpty);
            assertThat(queue.info().at("/ack_floor/stream_seq").asLong()).isEqualTo(last);
        });
    }

    @Test
    void damageToTheJournalMayRepeatMessagesButPassesOverNone() {
        Seeds.forEach(30, seed -> {
            Simulation simulation = new Simulation(seed);
            SplittableRandom random = simulation.newRandom();
            SimServer server = new SimServer(simulation).withSizes(SimServer.sizes(1 << 16, 1 << 16, 1 << 20));
            OrderedQueue queue = new OrderedQueue(server, "subject", "limits", "file");
            for (int i = 0; i < 30; i++) {
                simulation.await(queue.publish("k" + i / 3));
            }
            server.stop();
            server.start();
            List<Long> acked = new ArrayList<>();
            for (int i = 0; i < 8; i++) {
                Received delivery = queue.pull(1).get(0);
                if (random.nextBoolean()) {
                    queue.answer(delivery, "+ACK");
                    acked.add(delivery.streamSequence());
                }
            }
            queue.info();
            server.kill();
            flipABitInTheJournal(server, random);
            server.start();

            simulation.runFor(OrderedQueue.ACK_WAIT.plusSeconds(1));
            for (List<Received> pulled = queue.pull(50); !pulled.isEmpty(); pulled = queue.pull(50)) {
                pulled.forEach(delivery -> queue.answer(delivery, "+ACK"));
                pulled.forEach(delivery -> acked.add(delivery.streamSequence()));
            }
            assertThat(acked.stream().distinct()).hasSize(30);
        });
    }

    private static void flipABitInTheJournal(SimServer server, SplittableRandom random) {
        for (Path file : server.disk().files(SimServer.STORE.resolve("journal"))) {
            byte[] content = server.disk().content(file);
            int used = content.length - Long.BYTES;
            while (used > 0 && Bytes.getLong(content, used) == 0) {
                used--;
            }
            if (used > 0) {
                content[random.nextInt(used)] ^= 1;
                server.disk().put(file, content);
            }
        }
    }
}
