package io.millrace.jetstream.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.sim.model.Msg;
import io.millrace.sim.model.Snapshot;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import tools.jackson.databind.JsonNode;

/** A simulated server whose clock starts at 2030-01-01T00:00:00Z, and the words to drive its stream S through time. */
abstract class TimedScenario {
    static final long SECOND = 1_000_000_000;

    final Simulation simulation = new Simulation(1);
    final SimServer server = new SimServer(simulation)
            .withSizes(SimServer.sizes(64 * 1024, 256 * 1024, 1 << 20))
            .start();

    private final Map<String, Object> config =
            new TreeMap<>(Map.of("name", "S", "subjects", List.of("s.>"), "allow_direct", true));

    @AfterEach
    void nothingWentWrong() {
        assertThat(simulation.log()).noneMatch(line -> line.startsWith("ERROR"));
    }

    void stream(Map<String, ?> settings) {
        config.putAll(settings);
        server.call("STREAM.CREATE.S", config);
    }

    void update(Map<String, ?> changes) {
        config.putAll(changes);
        server.call("STREAM.UPDATE.S", config);
    }

    static String block(String... headers) {
        return headers.length == 0 ? "" : "NATS/1.0\r\n" + String.join("\r\n", headers) + "\r\n\r\n";
    }

    JsonNode send(String subject, String payload, String... headers) {
        return simulation
                .await(server.client().request(subject, block(headers), payload))
                .json();
    }

    void publish(String subject, String... headers) {
        assertThat(send(subject, "body of " + subject, headers).get("error")).isNull();
    }

    /** Each goes to a subject of its own under the prefix. */
    void publishMany(int count, String prefix, String... headers) {
        for (int i = 1; i < count; i++) {
            server.client().publish(prefix + i, block(headers), "");
        }
        publish(prefix + count, headers);
    }

    int refusalOf(String subject, String... headers) {
        return send(subject, "", headers).at("/error/err_code").asInt(0);
    }

    void pass(double seconds) {
        simulation.runFor(Duration.ofNanos((long) (seconds * SECOND)));
    }

    void killFor(double seconds) {
        server.kill();
        pass(seconds);
        server.start();
    }

    List<Msg> stored() {
        return Snapshot.readAll(server, "S");
    }

    List<Msg> stored(String subject) {
        return stored().stream().filter(each -> each.subject().equals(subject)).toList();
    }

    List<String> subjects() {
        return stored().stream().map(Msg::subject).toList();
    }

    long state(String figure) {
        return server.call("STREAM.INFO.S", Map.of()).at("/state/" + figure).asLong(0);
    }
}
