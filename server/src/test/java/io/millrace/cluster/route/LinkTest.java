package io.millrace.cluster.route;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.PeerLink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.testing.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LinkTest extends WithNodes {
    @Test
    void framesOfAnySizeArriveWholeAndInOrderFromEitherShard() {
        Node a = node("a", "name: C");
        Node b = node("b", "name: C, " + a.asSeed());
        a.awaitLinksTo("b");
        PeerLink link = a.links.get("b");
        Random random = new Random(1);
        List<byte[]> sent = new ArrayList<>();
        for (Shard shard : a.shards.all()) {
            Await.result(CompletableFuture.runAsync(
                    () -> {
                        for (int i = 0; i < 20_000; i++) {
                            byte[] frame = new byte[i == 1000 ? 9 << 20 : random.nextInt(30)];
                            random.nextBytes(frame);
                            sent.add(frame);
                            int half = frame.length / 2;
                            link.send(
                                    shard,
                                    List.of(
                                            new Slice().wrap(frame, 0, half),
                                            new Slice().wrap(frame, half, frame.length - half)));
                        }
                    },
                    shard));
        }
        Await.untilAsserted(() -> assertThat(b.frames.size()).isEqualTo(sent.size()));
        assertThat(Arrays.deepEquals(b.frames.toArray(), sent.toArray())).isTrue();
        Await.untilAsserted(() -> assertThat(link.unsentBytes()).isZero());
    }

    @Test
    void aLinkOpensOnlyBetweenServersThatBothListen() {
        Node a = node("a", "name: C");
        unstarted("core", "name: C, " + a.asSeed()).start(false);
        Node b = node("b", "name: C, " + a.asSeed());
        b.awaitRoutesTo("a", "core");
        a.awaitLinksTo("b");
        b.awaitLinksTo("a");
        assertThat(log.complaints()).isEmpty();
    }

    @Test
    void aFrozenPeerLosesItsLinkAndRouteToPingsAndGetsBothBackWhenItThaws() {
        Node a = node("a", "name: C");
        Node b = node("b", "name: C, " + a.asSeed());
        b.awaitLinksTo("a");
        a.awaitLinksTo("b");

        CompletableFuture<Void> thaw = b.freeze();
        Await.untilAsserted(() -> {
            a.clock.advance(Duration.ofSeconds(1));
            assertThat(a.links).isEmpty();
            assertThat(a.routes()).isEmpty();
        });
        awaitLogged("Stale Connection");

        thaw.complete(null);
        a.awaitRoutesTo("b");
        a.awaitLinksTo("b");
    }
}
