package io.millrace.net;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.testing.WireClient;
import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LifecycleTest extends OnShards {
    @Test
    void theFirstPingComesTwoSecondsAfterConnect() {
        WireClient client = start("").connect();
        server.clock.advance(ofMillis(1999));
        assertThat(client.send("PING\r\n").line()).isEqualTo("PONG");
        server.clock.advance(ofMillis(1));
        assertThat(client.line()).isEqualTo("PING");
    }

    @Test
    void aClientThatIgnoresPingsGoesStaleWhileOneThatAnswersStays() {
        WireClient silent = start("").connect();
        WireClient polite = server.connect();
        for (int interval = 0; interval < 3; interval++) {
            server.clock.advance(ofMinutes(2));
            assertThat(polite.line()).isEqualTo("PING");
            // A repeated CONNECT is answered, yet does not count as activity.
            assertThat(polite.send("PONG\r\nCONNECT {\"verbose\":true}\r\n").line())
                    .isEqualTo("+OK");
        }
        assertThat(silent.linesUntilClosed()).containsExactly("PING", "PING", "-ERR 'Stale Connection'");
        assertThat(server.stats().staleConnections()).isEqualTo(1);
    }

    @Test
    void aBusyClientIsPingedOnlyOnce() {
        WireClient client = start("").connect();
        server.clock.advance(ofSeconds(2));
        assertThat(client.line()).isEqualTo("PING");
        for (int interval = 0; interval < 5; interval++) {
            assertThat(client.send("PING\r\n").line()).isEqualTo("PONG");
            server.clock.advance(ofMinutes(2));
        }
        assertThat(client.send("PING\r\n").line()).isEqualTo("PONG");
    }

    @Test
    void aClientThatNeverFinishesConnectGoesStale() {
        WireClient client = start("ping_interval: \"10s\"\nping_max: 1").open().send("CONNECT {");
        server.clock.advance(ofSeconds(10));
        assertThat(client.send(" ").line()).isEqualTo("PING");
        server.clock.advance(ofSeconds(10));
        assertThat(client.linesUntilClosed()).containsExactly("-ERR 'Stale Connection'");
    }

    @Test
    void aConnectionBeyondTheLimitIsRefusedUntilAnotherLeaves() throws IOException {
        WireClient first = start("max_connections: 1").connect();
        assertThat(server.open().linesUntilClosed()).containsExactly("-ERR 'maximum connections exceeded'");
        first.endOutput();
        first.linesUntilClosed();
        assertThat(server.connect().errors()).isEmpty();
    }

    @Test
    void manyIdleConnectionsStayServed() {
        start("");
        List<WireClient> clients = Stream.generate(server::connect).limit(400).toList();
        clients.forEach(client -> client.sub("all"));
        clients.get(0).pub("all", "hello");
        assertThat(clients).allMatch(client -> client.next(1).text().equals("hello"));
    }

    @Test
    void lameDuckModeWarnsClientsRefusesNewOnesAndClosesTheRestAfterTheGracePeriod() {
        start("lame_duck_grace_period: \"10s\"\nlame_duck_duration: \"30s\"");
        WireClient first = server.connect("\"protocol\":1").flush();
        WireClient second = server.connect();
        CompletableFuture<Void> done = server.listener.enterLameDuckMode();
        assertThat(first.flush().info()).contains("\"ldm\":true");
        assertThatThrownBy(server::open).hasCauseInstanceOf(ConnectException.class);

        server.clock.advance(ofSeconds(9));
        assertThat(server.stats().connections()).isEqualTo(2);
        server.clock.advance(ofSeconds(1));
        assertThat(server.stats().connections()).isEqualTo(1);
        assertThat(done).isNotDone();
        server.clock.advance(ofSeconds(1));
        assertThat(done).isDone();
        assertThat(second.linesUntilClosed()).containsExactly("PING");
    }

    @Test
    void closingWritesWhatWasRoutedFirst() {
        WireClient publisher = start("").connect();
        WireClient reader = server.connect();
        reader.sub("a");
        publisher.pub("a", "last").flush();
        server.listener.close();
        assertThat(reader.linesUntilClosed()).containsExactly("MSG a 1 4", "last");
    }
}
