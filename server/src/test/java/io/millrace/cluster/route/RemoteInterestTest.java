package io.millrace.cluster.route;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.cluster.route.Node.Part;
import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import io.millrace.testing.Await;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the server's own parts see of a cluster. */
class RemoteInterestTest extends WithNodes {
    private final Node a = node("a", "name: C");
    private final Node b = node("b", "name: C, " + a.asSeed());

    @BeforeEach
    void awaitRoute() {
        a.awaitRoutesTo("b");
        b.awaitRoutesTo("a");
    }

    @Test
    void aDeliveryKeepsItsOwnSubjectAndAWatcherSeesTheRemoteSubscriberComeAndGo() {
        AtomicInteger changes = new AtomicInteger();
        a.account.watchInterest("inbox", changes::incrementAndGet);
        Part part = b.part();
        Subscription subscription = b.account.subscribe("inbox", "q", part);
        Await.untilAsserted(() -> assertThat(changes).hasValue(1));
        boolean bound = a.route(0, router -> router.hasLiteralInterest(Slice.of("inbox"), "q"));
        assertThat(bound).isTrue();

        for (int shard = 0; shard < 2; shard++) {
            a.route(shard, router -> router.deliver(Slice.of("inbox"), Node.message("orders", "x")));
        }
        part.awaitTexts("x", "x");
        assertThat(part.messages)
                .allMatch(message ->
                        message.cameByRoute() && message.subject().toString().equals("orders"));

        b.account.unsubscribe(subscription);
        Await.untilAsserted(() -> assertThat(changes).hasValue(2));
    }

    @Test
    void interestLastsUntilTheLastOfItsSubscriptionsEnds() {
        List<Subscription> all = IntStream.range(0, 100_000)
                .mapToObj(i -> b.account.subscribe("s." + i / 2, b.part()))
                .toList();
        Await.untilAsserted(() -> assertThat(a.account.subscriptionCount()).isEqualTo(50_000));
        all.subList(1, all.size()).forEach(b.account::unsubscribe);
        Await.untilAsserted(() -> assertThat(a.account.subscriptionCount()).isEqualTo(1));
        a.awaitInterestIn("s.0", true);
    }

    @Test
    void onlyApiRequestsSayWhichClientSentThem() {
        Part part = b.part();
        b.account.subscribe(">", part);
        a.awaitInterestIn("x", true);
        ClientIdentity client = new ClientIdentity(7, "::1", 9, Instant.ofEpochSecond(5, 6), "app", "go", "1");
        for (String subject : List.of("$JS.API.INFO", "orders", "$JS.API.INFO")) {
            Message message = Node.message(subject, "x");
            message.sender(client);
            a.route(0, router -> router.publish(message));
        }
        part.awaitTexts("x", "x", "x");
        assertThat(part.messages)
                .extracting(each -> each.sender() == null ? null : each.sender().with(null))
                .containsExactly(client, null, client);
        assertThat(part.messages.peek().sender().mandate().isSecondHand()).isTrue();
    }

    @Test
    void aLocalSubscriptionIsNeitherToldOfNorOfferedWhatCameByRoute() {
        Part local = b.part();
        Part shared = b.part();
        b.account.subscribeLocally("api.>", null, local);
        b.account.subscribe("api.shared", shared);
        a.awaitInterestIn("api.shared", true);

        assertThat(a.publish("api.other", "unheard")).isFalse();
        a.publish("api.shared", "remote");
        shared.awaitTexts("remote");
        b.publish("api.other", "local");
        local.awaitTexts("local");
    }

    @Test
    void aFallbackHoldsWhatNoStreamTakesAndSendsItOnToStreamsAlone() {
        Part fallback = a.stream();
        Part listener = b.part();
        Part stream = b.stream();
        a.account.subscribeAsFallback("s.>", fallback);
        b.account.subscribe("s.>", listener);
        Await.untilAsserted(() -> assertThat(a.account.subscriptionCount()).isEqualTo(2));
        a.publish("s.1", "held");
        fallback.awaitTexts("held");
        Message held = fallback.messages.element();
        Function<Router, Boolean> sendOn = router -> router.deliverToStreams(held.subject(), held);
        assertThat(a.route(0, sendOn)).isFalse();

        Subscription led = b.account.subscribe("s.>", stream);
        Await.untilAsserted(() -> assertThat(a.route(0, sendOn)).isTrue());
        a.publish("s.1", "direct");
        stream.awaitTexts("held", "direct");
        listener.awaitTexts("held", "direct");

        b.account.unsubscribe(led);
        Await.untilAsserted(() -> assertThat(a.account.subscriptionCount()).isEqualTo(2));
        a.publish("s.1", "held too");
        fallback.awaitTexts("held", "held too");
    }

    @Test
    void aMessageForAMemberThatHasJustLeftIsPassedOn() {
        Subscription leaving = b.account.subscribe("jobs", "q", b.part());
        a.awaitInterestIn("jobs", true);
        Part staying = a.part();
        a.account.subscribe("jobs", "q", staying);
        Await.untilAsserted(() -> assertThat(b.account.subscriptionCount()).isEqualTo(2));
        CompletableFuture<Void> thaw = b.freeze();
        // Without echo, the sender passes over its own member and must choose the other server.
        Await.result(CompletableFuture.runAsync(
                () -> a.account.newClientRouter(staying, false).publish(Node.message("jobs", "job")), staying.shard()));
        // If it were still between a's shards when a hears of the leaving, it would never cross the route.
        Await.untilAsserted(() -> assertThat(a.routes().get(0).outMessages()).isOne());
        b.account.unsubscribe(leaving);
        thaw.complete(null);
        staying.awaitTexts("job");
        assertThat(staying.messages.element().routesCrossed()).isEqualTo(2);
    }

    @Test
    void theBarrierWaitsForPeersButNotForASilentOne() {
        for (int i = 0; i < 200; i++) {
            b.account.subscribe("s." + i, b.part());
            Await.result(b.mesh.interestKnownEverywhere());
            assertThat(a.account.subscriptionCount()).isEqualTo(i + 1);
        }

        CompletableFuture<Void> thaw = a.freeze();
        // At the full patience each, these would outlast the freeze.
        for (int i = 0; i < 200; i++) {
            Await.result(b.mesh.interestKnownEverywhere());
        }
        assertThat(thaw.complete(null)).isTrue();
    }

    @Test
    void aFrozenPeerHoldsPublishersOnlyForAMomentAndThenLosesItsRoute() {
        b.account.subscribe("big", b.part());
        a.awaitInterestIn("big", true);
        Receiver route = a.routes().get(0).subscriptions().get(0).receiver();
        CompletableFuture<Void> thaw = b.freeze();
        String megabyte = "x".repeat(1 << 20);
        for (int i = 0; i < 24; i++) {
            a.publish("big", megabyte);
        }
        Await.untilAsserted(() -> assertThat(route.isOverwhelmed()).isTrue());

        Await.untilAsserted(() -> {
            a.clock.advance(Duration.ofMillis(500));
            assertThat(route.isOverwhelmed()).isFalse();
        });
        assertThat(route.isCongested()).isTrue();
        for (int i = 0; i < 64; i++) {
            a.publish("big", megabyte);
        }
        a.awaitRoutesTo();
        assertThat(a.mesh.stats().slowConsumers()).isEqualTo(1);
        assertThat(route.isCongested()).isFalse();
        thaw.complete(null);
    }
}
