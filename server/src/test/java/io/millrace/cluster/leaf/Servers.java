package io.millrace.cluster.leaf;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.io.Shard;
import io.millrace.server.Server;
import io.millrace.testing.Await;
import io.millrace.testing.CapturedLog;
import io.millrace.testing.ManualClock;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** Whole servers in this JVM, on loopback, that close together with their clients. */
final class Servers implements AutoCloseable {
    /** A listener on a free port, with room for more of the block. */
    static final String HUB = "leafnodes { listen: \"127.0.0.1:-1\"\n%s }\n";

    final CapturedLog log = new CapturedLog();
    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private final Clock clock;
    private final List<Shard> shards = new ArrayList<>();

    Servers(Clock clock) {
        this.clock = clock;
    }

    static ServerOptions options(String config) {
        return ServerOptions.parse("listen: \"127.0.0.1:-1\"\n" + config, Map.of());
    }

    static int leafPort(Server hub) {
        return hub.leafNodes().address().getPort();
    }

    static String remote(String url, String more) {
        return "leafnodes { reconnect: 20ms, remotes: [{ url: \"%s\", first_info_timeout: 30s\n%s }] }\n"
                .formatted(url, more);
    }

    static String url(String login, Server hub) {
        return "nats://" + login + "127.0.0.1:" + leafPort(hub);
    }

    static void awaitLeaves(Server server, int count) {
        Await.untilAsserted(() -> assertThat(server.leafNodes().count()).isEqualTo(count));
    }

    /** The subjects that the server's leaf connections have asked for. */
    static List<String> interest(Server server) {
        return Await.result(server.leafNodes().report(true)).stream()
                .flatMap(each -> each.filters().stream())
                .toList();
    }

    static void awaitInterest(Server server, String... filters) {
        Await.untilAsserted(() -> assertThat(interest(server)).contains(filters));
    }

    /** The subjects of what arrives up to the message with the subject {@code end}. */
    static List<String> subjectsUntilEnd(WireClient client, int sid) {
        return Stream.generate(() -> client.next(sid).subject())
                .takeWhile(subject -> !subject.equals("end"))
                .toList();
    }

    static boolean hasResponder(WireClient client, String subject) {
        int inbox = client.sub("status.inbox");
        boolean isUnanswered = !client.pubWithReply(subject, "status.inbox", "")
                .flush()
                .drain(inbox)
                .isEmpty();
        client.unsub(inbox);
        return !isUnanswered;
    }

    Server start(String config) throws IOException {
        Server server = closedLater(Server.start(options(config), clock, 2));
        if (clock instanceof ManualClock manual) {
            shards.addAll(server.shards());
            manual.drive(shards);
        }
        return server;
    }

    Server hub() throws IOException {
        return start(HUB.formatted(""));
    }

    List<Server> cluster(String name, IntFunction<String> config) throws IOException {
        String block = "cluster { name: " + name + ", listen: \"127.0.0.1:-1\", routes: [%s] }\n";
        Server first = start(block.formatted("") + config.apply(0));
        Server second = start(
                block.formatted("\"nats://127.0.0.1:" + first.mesh().address().getPort() + "\"") + config.apply(1));
        Await.untilAsserted(
                () -> assertThat(first.mesh().routeCount() + second.mesh().routeCount())
                        .isEqualTo(2));
        return List.of(first, second);
    }

    /** Returns once it has joined. */
    Server leaf(String config) throws IOException {
        Server leaf = start(config);
        awaitLeaves(leaf, 1);
        return leaf;
    }

    WireClient client(Server server) {
        return closedLater(WireClient.connect(server.clientPort()));
    }

    WireClient client(Server server, String user) {
        return closedLater(WireClient.connect(server.clientPort(), "\"user\":\"" + user + "\",\"pass\":\"p\""));
    }

    /** Plays a leaf node by hand. It has read the greeting, and sent a CONNECT with those fields. */
    WireClient knock(Server hub, String fields) {
        return closedLater(WireClient.open(leafPort(hub))).send("CONNECT {" + fields.replace('\'', '"') + "}\r\n");
    }

    void awaitLogged(String text) {
        Await.untilAsserted(() -> assertThat(log.lines()).anyMatch(line -> line.contains(text)));
    }

    <T extends AutoCloseable> T closedLater(T part) {
        started.push(part);
        return part;
    }

    @Override
    public void close() {
        try (log) {
            for (AutoCloseable part : started) {
                part.close();
            }
        } catch (Exception e) {
            throw new AssertionError("something did not close", e);
        }
    }
}
