package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;

/** A mirror of another stream, or a stream with it as a source. It ends with each of its messages once, in order. */
final class Copying extends Workload {
    private final String origin;

    /** Nothing may be removed from the origin. */
    Copying(SimCluster cluster, String origin) {
        super(cluster);
        this.origin = origin;
    }

    @Override
    void begin() {
        Map<String, String> from = Map.of("name", origin);
        cluster.create(
                "COPY",
                random.nextBoolean()
                        ? Map.of("subjects", List.of(), "mirror", from)
                        : Map.of("sources", List.of(from)));
    }

    @Override
    void check() {
        cluster.awaitHealth();
        List<String> wanted = List.copyOf(cluster.payloadsOf(origin).values());
        cluster.await(() -> cluster.leaderOf("COPY") != null
                        && cluster.payloadsOf("COPY").containsValue(wanted.get(wanted.size() - 1))
                ? null
                : "COPY is behind");
        assertThat(cluster.payloadsOf("COPY").values()).containsExactlyElementsOf(wanted);
    }
}
