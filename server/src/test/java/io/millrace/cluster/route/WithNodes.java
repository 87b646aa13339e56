package io.millrace.cluster.route;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.Await;
import io.millrace.testing.CapturedLog;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** Starts nodes for a test, and closes them after it. */
abstract class WithNodes {
    final CapturedLog log = new CapturedLog();
    private final List<Node> nodes = new ArrayList<>();

    Node unstarted(String name, String settings) {
        Node node = new Node(name, settings);
        nodes.add(node);
        return node;
    }

    Node node(String name, String settings) {
        return unstarted(name, settings).start(true);
    }

    void awaitLogged(String text) {
        Await.untilAsserted(() -> assertThat(log.lines()).anyMatch(line -> line.contains(text)));
    }

    @AfterEach
    void closeNodes() {
        try (log) {
            nodes.forEach(Node::close);
            assertThat(log.lines()).noneMatch(line -> line.startsWith("ERROR"));
        }
    }
}
