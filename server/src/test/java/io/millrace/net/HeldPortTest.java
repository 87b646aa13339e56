package io.millrace.net;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.millrace.config.PlannedPort;
import io.millrace.config.ServerOptions;
import io.millrace.config.Settings;
import io.millrace.server.Server;
import io.millrace.testing.Jwts;
import io.millrace.testing.TestServer;
import io.netty.channel.epoll.Epoll;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HeldPortTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final HeldPort held = new HeldPort();
    private int port;
    private ServerOptions options;

    @TempDir
    Path store;

    @BeforeEach
    void choosePort() throws IOException {
        assumeTrue(Epoll.isAvailable());
        try (ServerSocket free = new ServerSocket(0, 1, LOOPBACK)) {
            port = free.getLocalPort();
        }
        options = ServerOptions.parse("port: %d, jetstream { store_dir: '%s' }".formatted(port, store), Map.of());
    }

    @AfterEach
    void close() {
        held.close();
    }

    @Test
    void aClientThatComesBeforeTheServerIsServedOnceItIsThere() throws IOException {
        held.open(PlannedPort.of(options));

        try (Socket early = new Socket(LOOPBACK, port);
                Server server = Server.start(options, held)) {
            early.setSoTimeout((int) TestServer.PATIENCE.toMillis());
            assertThat(new String(early.getInputStream().readNBytes(4), US_ASCII))
                    .isEqualTo("INFO");
            assertThat(server.clientPort()).isEqualTo(port);
        }
        assertRefused();
    }

    @Test
    void aPortThatNoServerTookIsGivenBack() {
        held.open(PlannedPort.of(options));
        held.close();

        assertRefused();
    }

    @Test
    void clientsAreNotKeptWaitingForTheRecoveryOfALargeStore() throws IOException {
        for (int i = 0; i < 100; i++) {
            Files.createFile(store.resolve("segment-" + i));
        }
        held.open(PlannedPort.of(options));

        assertRefused();
    }

    @Test
    void aPortInUseIsReportedByTheStart() throws IOException {
        try (ServerSocket other = new ServerSocket(port, 1, LOOPBACK)) {
            held.open(PlannedPort.of(options));

            assertThatThrownBy(() -> Server.start(options, held))
                    .hasMessageContaining("Cannot listen on 127.0.0.1:" + other.getLocalPort());
        }
    }

    @Test
    void thePortOfOperatorModeIsKnownAheadUnlessASentinelLetsAnyoneIn() {
        String config = new Jwts().config("MEMORY") + "port: 4333\nstore_dir: unused\n";
        Settings settings = new Settings(Map.of());
        settings.readText(config);

        assertThat(PlannedPort.aheadOfJwts(settings)).isEqualTo(PlannedPort.of(settings.toOptions()));
        assertThat(settings.toOptions().notices()).hasSize(1);

        settings.readText("default_sentinel: any");
        assertThat(PlannedPort.aheadOfJwts(settings)).isNull();
    }

    private void assertRefused() {
        assertThatThrownBy(() -> new Socket(LOOPBACK, port).close()).isInstanceOf(ConnectException.class);
    }
}
