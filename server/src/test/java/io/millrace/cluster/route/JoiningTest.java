package io.millrace.cluster.route;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.Await;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What a server waits for before it opens its client port. */
class JoiningTest extends WithNodes {
    private static final Duration ENDLESS = Duration.ofHours(1);

    @Test
    void aNewcomerHasJoinedOnceItKnowsItsSeedAndWhomTheSeedKnows() {
        Node seed = node("seed", "name: C");
        Node other = node("other", "name: C, " + seed.asSeed());
        seed.mesh.advertise(List.of("seed:1"), List.of());
        other.mesh.advertise(List.of("other:2"), List.of());
        Await.untilAsserted(() -> assertThat(seed.mesh.topology().connectUrls()).hasSize(2));

        Node newcomer = node("newcomer", "name: C, " + seed.asSeed());
        join(newcomer, ENDLESS);

        assertThat(newcomer.mesh.topology().connectUrls()).containsExactlyInAnyOrder("seed:1", "other:2");
    }

    @Test
    void seedsThatRefuseOrDoNotResolveAreNotWaitedFor() {
        Node stranger = node("stranger", "name: Elsewhere");
        Node newcomer = node(
                "newcomer",
                "name: C, routes: [\"nats://127.0.0.1:%d\", \"nats://unknown:1\"]".formatted(stranger.port()));

        join(newcomer, ENDLESS);

        assertThat(newcomer.mesh.routeCount()).isZero();
    }

    @Test
    void aFrozenSeedIsJoinedLater() {
        Node seed = node("seed", "name: C");
        CompletableFuture<Void> thaw = seed.freeze();
        Node newcomer = node("newcomer", "name: C, " + seed.asSeed());

        join(newcomer, Duration.ofMillis(20));
        assertThat(newcomer.mesh.routeCount()).isZero();

        thaw.complete(null);
        newcomer.awaitRoutesTo("seed");
    }

    private static void join(Node node, Duration patience) {
        Await.result(CompletableFuture.runAsync(() -> node.mesh.awaitJoining(patience)));
    }
}
