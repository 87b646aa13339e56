package io.millrace.cluster.route;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.config.AccountOptions;
import io.millrace.config.ServerOptions;
import io.millrace.io.PeerLink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.net.ServerInfo;
import io.millrace.net.Shards;
import io.millrace.protocol.Message;
import io.millrace.testing.Await;
import io.millrace.testing.ManualClock;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;

/** A mesh without clients, whose parts a test can reach. Its clock stands still, and names resolve as the test says. */
final class Node implements AutoCloseable, PeerLink.Listener {
    final ManualClock clock = new ManualClock();
    final Shards shards = new Shards(2, clock);
    final Accounts accounts = new Accounts(shards.mailboxes(), AccountOptions.SYSTEM, true);
    final Account account = accounts.define(AccountOptions.plain(Account.GLOBAL, null));
    final Map<String, List<String>> names = new ConcurrentHashMap<>();
    final Map<String, PeerLink> links = new ConcurrentHashMap<>();
    final Queue<String> linkEvents = new ConcurrentLinkedQueue<>();
    final Queue<byte[]> frames = new ConcurrentLinkedQueue<>();
    final Mesh mesh;

    /** A part of the server, on the second shard, that keeps what it is sent. */
    final class Part implements Receiver {
        final Queue<Message> messages = new ConcurrentLinkedQueue<>();
        private final boolean stream;

        private Part(boolean stream) {
            this.stream = stream;
        }

        List<String> texts() {
            return messages.stream()
                    .map(message -> message.payload().toString())
                    .toList();
        }

        void awaitTexts(String... expected) {
            Await.untilAsserted(() -> assertThat(texts()).containsExactly(expected));
        }

        @Override
        public Shard shard() {
            return shards.all().get(1);
        }

        @Override
        public void receive(Subscription subscription, Message message) {
            messages.add(message.copy());
        }

        @Override
        public boolean takesDeliveries(Subscription subscription) {
            return true;
        }

        @Override
        public boolean isCongested() {
            return false;
        }

        @Override
        public boolean isStream() {
            return stream;
        }
    }

    /** The settings are the inside of the cluster block. */
    Node(String name, String settings) {
        clock.drive(shards.all());
        ServerOptions options =
                ServerOptions.parse("cluster { host: 127.0.0.1, port: -1\n" + settings + " }", Map.of());
        mesh = new Mesh(
                options, new ServerInfo(ServerInfo.newId(), name, false, null, 5), accounts, shards, this::resolve);
    }

    static Message message(String subject, String text) {
        Message message = new Message();
        message.subject().wrap(Slice.of(subject));
        message.payload().wrap(Slice.of(text));
        return message;
    }

    Node start(boolean withLinks) {
        try {
            mesh.start(withLinks ? this : null);
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    int port() {
        return mesh.address().getPort();
    }

    /** The setting that makes this another's seed. */
    String asSeed() {
        return "routes: [\"nats://127.0.0.1:" + port() + "\"]";
    }

    Part part() {
        return new Part(false);
    }

    Part stream() {
        return new Part(true);
    }

    /** Runs on that shard, with a router of the server's own. */
    <T> T route(int shard, Function<Router, T> action) {
        Shard on = shards.all().get(shard);
        return Await.result(CompletableFuture.supplyAsync(() -> action.apply(account.newRouter(on)), on));
    }

    boolean publish(String subject, String text) {
        return route(0, router -> router.publish(message(subject, text)));
    }

    void awaitInterestIn(String subject, boolean expected) {
        Await.untilAsserted(() -> assertThat(this.<Boolean>route(0, router -> router.hasInterest(Slice.of(subject))))
                .isEqualTo(expected));
    }

    List<RouteReport> routes() {
        return Await.result(mesh.report(true));
    }

    void awaitRoutesTo(String... servers) {
        Await.untilAsserted(
                () -> assertThat(routes()).extracting(RouteReport::remoteName).containsExactlyInAnyOrder(servers));
    }

    void awaitLinksTo(String... servers) {
        Await.untilAsserted(() -> assertThat(links.keySet()).containsExactlyInAnyOrder(servers));
    }

    /** Stops every shard, as a signal stops a process, until the result is completed. */
    CompletableFuture<Void> freeze() {
        CompletableFuture<Void> thaw = new CompletableFuture<>();
        for (Shard shard : shards.all()) {
            CompletableFuture<Void> frozen = new CompletableFuture<>();
            shard.execute(() -> {
                frozen.complete(null);
                Await.result(thaw);
            });
            Await.result(frozen);
        }
        return thaw;
    }

    @Override
    public void opened(PeerLink link) {
        linkEvents.add("opened " + link.server());
        links.put(link.server(), link);
    }

    @Override
    public void received(PeerLink link, byte[] frame) {
        frames.add(frame);
    }

    @Override
    public void closed(PeerLink link) {
        linkEvents.add("closed " + link.server());
        links.remove(link.server());
    }

    @Override
    public void close() {
        mesh.close();
        shards.close();
    }

    private InetAddress[] resolve(String host) throws UnknownHostException {
        List<String> addresses = names.get(host);
        if (addresses == null) {
            throw new UnknownHostException(host);
        }
        return addresses.stream()
                .map(NetUtil::createInetAddressFromIpAddressString)
                .toArray(InetAddress[]::new);
    }
}
