package io.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.nats.client.Connection;
import io.nats.client.Nats;
import io.nats.client.Subscription;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ServerTest {
    private static final long PID = ProcessHandle.current().pid();

    @TempDir
    Path folder;

    private static Server start(String config) throws IOException {
        return Server.start(ServerOptions.parse("port: -1\n" + config, Map.of()), Clock.SYSTEM, 2);
    }

    private static Connection connect(Server server) throws Exception {
        return Nats.connect("nats://127.0.0.1:" + server.clientPort());
    }

    @Test
    void twoServersInOneJvmAreSeparate() throws Exception {
        try (Server first = start("server_name: first");
                Server second = start("");
                Connection toFirst = connect(first);
                Connection toSecond = connect(second)) {
            Subscription greetings = toFirst.subscribe("greeting");
            toFirst.flush(Duration.ofSeconds(30));
            toSecond.publish("greeting", "stray".getBytes(UTF_8));
            toSecond.flush(Duration.ofSeconds(30));
            toFirst.publish("greeting", "hello".getBytes(UTF_8));

            assertThat(greetings.nextMessage(Duration.ofSeconds(30)).getData())
                    .asString(UTF_8)
                    .isEqualTo("hello");
            assertThat(toFirst.getServerInfo().getServerName()).isEqualTo("first");
            assertThat(toSecond.getServerInfo().getServerName())
                    .isEqualTo(toSecond.getServerInfo().getServerId());
        }
    }

    @Test
    void aLameDuckWithoutClientsClosesItself() throws IOException {
        Path pidFile = folder.resolve("pid");
        try (Server server = start("pid_file: '" + pidFile + "'")) {
            server.lameDuck();
            server.awaitTermination();
            assertThat(pidFile).doesNotExist();
        }
    }

    @Test
    void thePortsFileNamesTheBoundPortWhileTheServerRuns() throws IOException {
        try (Server server = start("ports_file_dir: '" + folder + "'")) {
            assertThat(folder.resolve("nats-server_" + PID + ".ports"))
                    .hasContent("{\"nats\":[\"nats://127.0.0.1:" + server.clientPort() + "\"]}");
        }
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aPidFileThatAnotherServerTookOverIsLeftAlone() throws IOException {
        Path pidFile = folder.resolve("pid");
        Server server = start("pid_file: '" + pidFile + "'");
        assertThat(pidFile).hasContent(Long.toString(PID));
        Files.writeString(pidFile, "another");
        server.close();
        assertThat(pidFile).hasContent("another");
    }

    @Test
    void aFailedStartGivesItsPortBack() throws IOException {
        int port;
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = probe.getLocalPort();
        }
        Path unwritable = folder.resolve("missing/pid");
        assertThatIOException()
                .isThrownBy(() -> start("port: " + port + ", pid_file: '" + unwritable + "'"))
                .withMessageContaining(unwritable.toString());

        try (Server server = start("port: " + port)) {
            assertThat(server.clientPort()).isEqualTo(port);
        }
    }
}
