package io.millrace.net;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How a part of the server, such as a stream, sends and receives. */
class InternalRoutingTest extends OnShards {
    private Service service;

    private static final class Service implements Receiver {
        final Shard shard;
        final Router router;
        final BlockingQueue<Message> received = new LinkedBlockingQueue<>();
        volatile boolean congested;

        Service(Account account, Shard shard) {
            this.shard = shard;
            this.router = account.newRouter(shard);
        }

        @Override
        public Shard shard() {
            return shard;
        }

        @Override
        public void receive(Subscription subscription, Message message) {
            received.add(message.copy());
        }

        @Override
        public boolean isCongested() {
            return congested;
        }

        <T> T ask(Function<Router, T> question) {
            return CompletableFuture.supplyAsync(() -> question.apply(router), shard)
                    .join();
        }
    }

    @BeforeEach
    void startService() {
        start("");
        service = new Service(server.account, server.shards.all().get(shardCount - 1));
        server.account.subscribe("service.>", service);
    }

    @Test
    void aReceiverLearnsWhoPublished() throws InterruptedException {
        server.connect("\"name\":\"alice\"").pubWithReply("service.a", "back", "hi", "A: b");
        Message message = service.received.take();
        assertThat(message.sender().name()).isEqualTo("alice");
        assertThat(message.reply()).hasToString("back");
        assertThat(message.headers()).hasToString("NATS/1.0\r\nA: b\r\n\r\n");
    }

    @Test
    void aDeliveryIsRoutedByItsAddressAndKeepsItsSubject() {
        WireClient client = server.connect();
        int sid = client.sub("inbox");
        assertThat(service.<Boolean>ask(router -> router.deliver(Slice.of("nowhere"), on("inbox"))))
                .isFalse();
        assertThat(service.<Boolean>ask(router -> router.deliver(Slice.of("inbox"), on("orders.new"))))
                .isTrue();
        assertThat(client.next(sid)).extracting(WireMessage::subject).isEqualTo("orders.new");
    }

    @Test
    void aPartOfTheServerIsNeverEnteredFromItsOwnPublish() throws InterruptedException {
        int receivedDuringPublish = service.ask(router -> {
            router.publish(on("service.self"));
            return service.received.size();
        });
        assertThat(receivedDuringPublish).isZero();
        assertThat(service.received.take().subject()).hasToString("service.self");
    }

    @Test
    void aWatchHearsOfMatchingSubscriptionsUntilItIsCancelled() {
        AtomicInteger changes = new AtomicInteger();
        Account.Watch watch = server.account.watchInterest("push.a", changes::incrementAndGet);
        WireClient client = server.connect();
        client.sub("push.b");
        int sid = client.sub("push.a", "workers");
        assertThat(service.<Boolean>ask(router -> router.hasLiteralInterest(Slice.of("push.a"), "workers")))
                .isTrue();
        assertThat(service.<Boolean>ask(router -> router.hasLiteralInterest(Slice.of("push.a"), null)))
                .isFalse();
        client.unsub(sid);
        assertThat(service.<Boolean>ask(router -> router.hasInterest(Slice.of("push.a"))))
                .isFalse();
        watch.cancel();
        client.sub("push.a");
        assertThat(changes).hasValue(2);
    }

    @Test
    void aPublisherWaitsForACongestedReceiverWithoutGoingStale() throws InterruptedException {
        WireClient publisher = server.connect();
        service.congested = true;
        publisher.pub("service.a", "first");
        service.received.take();
        publisher.pub("service.a", "second");
        for (int interval = 0; interval < 10; interval++) {
            server.clock.advance(ofMinutes(2));
        }
        assertThat(server.connect().request("others.are.served", "").status()).isEqualTo(503);
        assertThat(service.received).isEmpty();

        service.congested = false;
        assertThat(service.received.take().payload()).hasToString("second");
        assertThat(publisher.flush().errors()).isEmpty();
    }

    @Test
    void aPublisherThatLeavesWhilePausedLosesNothing() throws InterruptedException, IOException {
        WireClient publisher = server.connect();
        service.congested = true;
        publisher.send("PUB service.a 0\r\n\r\n".repeat(3000)).endOutput();
        service.received.take();
        server.clock.advance(ofMinutes(0));
        service.congested = false;
        publisher.linesUntilClosed();
        server.clock.advance(ofMinutes(0));
        assertThat(service.received).hasSize(2999);
    }

    private static Message on(String subject) {
        Message message = new Message();
        message.subject().wrap(Slice.of(subject));
        return message;
    }
}
