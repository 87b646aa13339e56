package io.millrace.sim.sourcing;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import io.millrace.sim.sourcing.SourcingScenario.Stored;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** Kills, power cuts and clean stops in the middle of copying, which must neither repeat nor skip a message. */
class SourcingCrashTest {
    private static final List<String> ORIGINS = List.of("l", "w", "i");

    @Test
    void everyStoredMessageIsCopiedOnceAndInOrder() {
        Seeds.forEach(25, seed -> new Run(seed).check());
    }

    private static final class Run {
        private final SourcingScenario world;
        private final SplittableRandom random;
        private final Set<Integer> acknowledged = new TreeSet<>();
        private int published;

        Run(long seed) {
            world = new SourcingScenario(seed);
            random = world.simulation.newRandom();
            world.origin("L", "");
            world.origin("W", "", "'retention':'workqueue'");
            world.origin("I", "", "'retention':'interest'");
            world.create("M", "'mirror':{'name':'I'}");
            world.create("ODD", "'mirror':{'name':'L','filter_subject':'l.1'}");
            world.create("T", "'sources':[{'name':'L'},{'name':'W'},{'name':'I'}]");
            // It keeps one message, so its place cannot be read off what it holds.
            world.create("BRIEF", "'sources':[{'name':'L'},{'name':'M'}],'max_msgs':1");
            world.settle();
        }

        void check() {
            for (int round = 0; round < 8; round++) {
                for (int burst = random.nextInt(1, 5); burst > 0; burst--) {
                    for (int left = random.nextInt(20); left > 0; left--) {
                        publish(published++);
                    }
                    world.simulation.runFor(Duration.ofNanos(random.nextLong(1L << random.nextInt(10, 29))));
                }
                switch (random.nextInt(4)) {
                    case 0 -> world.server.stop();
                    case 1 -> world.server.kill();
                    default -> world.server.cutPower();
                }
                world.server.start();
            }
            world.pass(3);
            compare();
        }

        private void publish(int number) {
            String subject = ORIGINS.get(random.nextInt(ORIGINS.size())) + "." + number % 2;
            var unused = world.server.client().request(subject, "", "" + number).thenAccept(reply -> {
                if (reply.status() == 0 && !reply.json().has("error")) {
                    acknowledged.add(number);
                }
            });
        }

        private void compare() {
            List<Stored> merged = world.stored("T");
            assertThat(numbers(merged, "")).containsAll(acknowledged).doesNotHaveDuplicates();
            assertThat(numbers(merged, "l")).isEqualTo(numbers(world.stored("L"), ""));
            assertThat(numbers(merged, "w")).isSorted().hasSize(lastOf("W"));
            assertThat(numbers(merged, "i")).isSorted().hasSize(lastOf("I")).isEqualTo(numbers(world.stored("M"), ""));
            assertThat(world.stored("ODD"))
                    .isEqualTo(world.stored("L").stream()
                            .filter(each -> each.subject().equals("l.1"))
                            .toList());
            assertThat(lastOf("BRIEF")).isEqualTo(lastOf("L") + lastOf("I"));
            assertThat(world.held("W")).isEmpty();
            assertThat(world.held("I")).isEmpty();
            assertThat(world.simulation.log()).noneMatch(line -> line.startsWith("ERROR"));
        }

        private int lastOf(String stream) {
            return world.info(stream).at("/state/last_seq").asInt();
        }

        private static List<Integer> numbers(List<Stored> messages, String subjectPrefix) {
            return messages.stream()
                    .filter(each -> each.subject().startsWith(subjectPrefix))
                    .map(each -> Integer.valueOf(each.payload()))
                    .toList();
        }
    }
}
