package io.millrace.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.nats.client.Connection;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Runs the static classes below as a build would run a user's tests. */
class MillraceExtensionTest {
    private static final List<MillraceServer> SEEN = Collections.synchronizedList(new ArrayList<>());

    @BeforeEach
    void forget() {
        SEEN.clear();
    }

    @Test
    void nestedParameterizedAndParallelTestsEachHaveTheirOwnServer() {
        assertThat(failuresOf(Fresh.class)).isEmpty();
        assertThat(SEEN).hasSize(5).doesNotHaveDuplicates().noneMatch(MillraceServer::isRunning);
    }

    @Test
    void aSharedServerLastsForItsClass() {
        assertThat(failuresOf(Shared.class)).isEmpty();
        assertThat(SEEN).hasSize(3).containsOnly(SEEN.get(0)).noneMatch(MillraceServer::isRunning);
    }

    @Test
    void aFailedTestLeavesNothingBehind() {
        assertThat(failuresOf(Failing.class)).containsExactly("on purpose");
        assertThat(SEEN).hasSize(3).noneMatch(MillraceServer::isRunning);
        assertThat(Failing.store.getParent()).doesNotExist();
        assertThatIllegalStateException().isThrownBy(SEEN.get(0)::start);
    }

    @Test
    void eachMistakeIsExplained() {
        assertThat(failuresOf(Mistaken.class))
                .satisfiesExactlyInAnyOrder(
                        text -> assertThat(text).contains("needs @MillraceTest(nodes = 3)"),
                        text -> assertThat(text).contains("belongs on a class"),
                        text -> assertThat(text).contains("at least one node"),
                        text -> assertThat(text).contains("max_paylaod"));
    }

    private static List<String> failuresOf(Class<?> tests) {
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(selectClass(tests))
                                .configurationParameters(Map.of("junit.jupiter.execution.parallel.enabled", "true"))
                                .build(),
                        listener);
        return listener.getSummary().getFailures().stream()
                .map(TestExecutionSummary.Failure::getException)
                .map(Throwable::getMessage)
                .toList();
    }

    @MillraceTest(config = "max_payload: 1234")
    @Execution(ExecutionMode.CONCURRENT)
    static class Fresh {
        private MillraceServer prepared;

        @BeforeEach
        void prepare(MillraceServer server) {
            prepared = server;
            SEEN.add(server);
        }

        @ParameterizedTest
        @ValueSource(ints = {1, 2, 3, 4})
        void startsEmpty(int orders, MillraceServer server) throws Exception {
            assertThat(server).isSameAs(prepared);
            try (Connection nats = Orders.connect(server.clientUrl())) {
                Orders.create(nats, Orders.stream());
                for (int order = 1; order <= orders; order++) {
                    assertThat(Orders.place(nats)).isEqualTo(order);
                }
            }
        }

        @Nested
        class Inner {
            @Test
            void hasTheOuterConfig(MillraceServer server) throws Exception {
                try (Connection nats = Orders.connect(server.clientUrl())) {
                    assertThat(nats.getMaxPayload()).isEqualTo(1234);
                }
            }
        }
    }

    @MillraceTest(shared = true)
    static class Shared {
        @BeforeAll
        static void prepare(MillraceServer server) {
            SEEN.add(server);
        }

        @Test
        void hasIt(MillraceServer server) {
            assertThat(server.isRunning()).isTrue();
            SEEN.add(server);
        }

        @Test
        @MillraceTest
        void mayHaveItsOwn(MillraceServer server) {
            assertThat(SEEN).doesNotContain(server);
        }

        @Nested
        class Inner {
            @Test
            void hasItToo(MillraceServer server) {
                assertThat(server.isRunning()).isTrue();
                SEEN.add(server);
            }
        }
    }

    static class Failing {
        static Path store;

        @Test
        @MillraceTest(nodes = 3)
        void fails(MillraceCluster cluster) {
            SEEN.addAll(cluster.nodes());
            store = cluster.node(0)
                    .node()
                    .server()
                    .config()
                    .options()
                    .jetStream()
                    .storeDir();
            assertThat(store).exists();
            cluster.partition(cluster.node(1));
            throw new IllegalStateException("on purpose");
        }
    }

    static class Mistaken {
        @Test
        @MillraceTest
        void wantsACluster(MillraceCluster cluster) {}

        @Test
        @MillraceTest(shared = true)
        void sharesWithNobody() {}

        @Test
        @MillraceTest(nodes = 0)
        void hasNoNodes() {}

        @Test
        @MillraceTest(config = "max_paylaod: 1")
        void misspells() {}
    }
}
