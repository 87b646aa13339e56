package io.millrace.net;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Slice;
import io.millrace.net.ClientListener.MemoryLimits;
import io.millrace.testing.WireClient;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OverloadTest extends OnShards {
    private static final int MIB = 1 << 20;
    private static final String PAYLOAD = "x".repeat(MIB / 2);

    /** Well beyond what the kernel buffers for a socket. */
    private static final int FLOOD = 40;

    @Test
    void aSubscriberThatNeverReadsIsDroppedAtMaxPendingWhileAnotherGetsEverything() {
        WireClient stuck = start("max_pending: 2MB").connect();
        stuck.sub("flood");
        flood();
        assertThat(server.stats().slowConsumers()).isEqualTo(1);
        assertThat(server.stats().stalls()).isPositive();
        assertThat(stuck.linesUntilClosed()).hasSizeLessThan(2 * FLOOD);
    }

    @Test
    void publishersAreNotStalledWhenTheConfigSaysSo() {
        start("max_pending: 2MB\nno_fast_producer_stall: true").connect().sub("flood");
        flood();
        assertThat(server.stats().slowConsumers()).isEqualTo(1);
        assertThat(server.stats().stalls()).isZero();
    }

    @Test
    void aSubscriberThatTakesNothingForTheWriteDeadlineIsDropped() {
        start("write_deadline: \"1s\"").connect().sub("flood");
        flood();
        assertThat(server.stats().slowConsumers()).isZero();
        server.clock.advance(ofSeconds(1));
        assertThat(server.stats().slowConsumers()).isEqualTo(1);
        assertThat(server.stats().connections()).isEqualTo(2);
    }

    @Test
    void aSubscriberThatFallsBehindIsCongestedAndLosesNothing() {
        WireClient late = start("write_deadline: \"1s\"\nwrite_timeout: retry").connect();
        int sid = late.sub("flood");
        flood();
        server.clock.advance(ofSeconds(1));
        assertThat(isCongested("flood")).isTrue();
        assertThat(texts(late.drain(sid))).hasSize(FLOOD).allMatch(PAYLOAD::equals);
        assertThat(isCongested("flood")).isFalse();
    }

    @Test
    void subscribersThatNeverReadCannotTogetherExhaustMemory() {
        server = new CoreServer(shardCount, "no_fast_producer_stall: true", new MemoryLimits(64 * MIB, 8 * MIB, MIB));
        for (int i = 0; i < 6; i++) {
            server.connect().sub("flood");
        }
        flood();
        assertThat(server.stats().slowConsumers()).isEqualTo(6);
    }

    @Test
    void subscriptionsCannotExhaustMemoryAndOtherClientsStillGetTheirs() {
        server = new CoreServer(shardCount, "", new MemoryLimits(8 * MIB, 64 * MIB, 4096));
        WireClient greedy = server.connect();
        for (int i = 0; i < 200; i++) {
            greedy.sub("many." + i);
        }
        greedy.flush();
        assertThat(server.stats().subscriptions()).isBetween(50L, 100L);

        WireClient healthy = server.connect();
        int sid = healthy.sub("b");
        assertThat(healthy.pub("b", "x").next(sid).payload()).hasSize(1);
    }

    @Test
    void unfinishedMessagesCannotTogetherExhaustMemoryAndTheOldestGoFirst() {
        server = new CoreServer(shardCount, "", new MemoryLimits(8 * MIB, 64 * MIB, MIB));
        List<WireClient> hoarders = Stream.generate(() -> server.connect().send("PUB a " + MIB + "\r\n" + PAYLOAD))
                .limit(40)
                .toList();
        assertThat(hoarders.get(0).linesUntilClosed()).containsExactly("-ERR 'maximum unfinished input exceeded'");

        WireClient healthy = server.connect();
        int sid = healthy.sub("b");
        assertThat(healthy.pub("b", PAYLOAD + PAYLOAD).next(sid).payload()).hasSize(MIB);
    }

    /** Publishes to {@code flood}, and checks that a subscriber who keeps up gets it all. */
    private void flood() {
        WireClient publisher = server.connect();
        WireClient reader = server.connect();
        int sid = reader.sub("flood");
        for (int i = 0; i < FLOOD; i++) {
            publisher.pub("flood", PAYLOAD);
            assertThat(reader.next(sid).payload()).hasSize(PAYLOAD.length());
            // Lets the other subscribers' shards catch up, or they would take several messages in one turn.
            server.clock.advance(ofSeconds(0));
        }
        publisher.flush();
        server.clock.advance(ofSeconds(0));
    }

    private boolean isCongested(String subject) {
        EventLoopShard shard = server.shards.all().get(0);
        server.clock.advance(ofSeconds(0));
        return shard.eventLoop()
                .submit(() -> server.account.newRouter(shard).isCongested(Slice.of(subject)))
                .syncUninterruptibly()
                .getNow();
    }
}
