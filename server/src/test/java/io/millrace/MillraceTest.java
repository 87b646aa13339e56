package io.millrace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.config.ServerOptions;
import io.millrace.config.Settings;
import io.nats.client.AuthenticationException;
import io.nats.client.Connection;
import io.nats.client.Nats;
import io.nats.client.Options;
import io.nats.client.api.StreamConfiguration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MillraceTest {
    @TempDir
    Path folder;

    private static void storeAnOrder(Millrace server) throws Exception {
        try (Connection client = Nats.connect(server.clientUrl())) {
            client.jetStreamManagement()
                    .addStream(StreamConfiguration.builder()
                            .name("ORDERS")
                            .subjects("orders")
                            .build());
            client.jetStream().publish("orders", "tea".getBytes(UTF_8));
        }
    }

    @Test
    void eachServerGetsAFreeLoopbackPortAndAStoreThatCloseRemoves() throws Exception {
        Millrace.Builder builder = Millrace.builder();
        Path store;
        try (Millrace first = builder.start();
                Millrace second = builder.start();
                Connection client = Nats.connect(second.clientUrl())) {
            storeAnOrder(first);
            store = first.storeDir().orElseThrow();

            assertThat(first.clientUrl()).isEqualTo("nats://127.0.0.1:" + first.port());
            assertThat(first.monitorUrl()).isEmpty();
            assertThat(first.clusterUrl()).isEmpty();
            assertThat(store).isNotEmptyDirectory();
            assertThat(client.jetStreamManagement().getStreamNames()).isEmpty();
        }
        assertThat(store).doesNotExist();
    }

    @Test
    void aGivenStoreOutlivesItsServer() throws Exception {
        try (Millrace server = Millrace.builder().storeDir(folder).start()) {
            storeAnOrder(server);
        }
        try (Millrace server =
                        Millrace.builder().config("store_dir: '" + folder + "'").start();
                Connection client = Nats.connect(server.clientUrl())) {
            assertThat(client.jetStreamManagement().getMessage("ORDERS", 1).getData())
                    .asString(UTF_8)
                    .isEqualTo("tea");
        }
        assertThat(folder).isNotEmptyDirectory();
    }

    @Test
    void typedOptionsOverrideALaterConfigWhichOverridesAnEarlierOne() throws Exception {
        Path file = Files.writeString(folder.resolve("a.conf"), "max_payload: 100, jetstream: false");
        try (Millrace server = Millrace.builder()
                        .name("typed")
                        .configFile(file)
                        .config("server_name: text, max_payload: 200")
                        .start();
                Connection client = Nats.connect(server.clientUrl())) {
            assertThat(client.getServerInfo().getServerName()).isEqualTo("typed");
            assertThat(client.getMaxPayload()).isEqualTo(200);
            assertThat(server.storeDir()).isEmpty();
            assertThat(server.port()).isNotEqualTo(4222);
        }
    }

    @Test
    void typedLimitsHold() throws Exception {
        try (Millrace server = Millrace.builder()
                        .maxPayload(500)
                        .maxConnections(1)
                        .maxMemoryStore(0)
                        .maxFileStore(0)
                        .start();
                Connection client = Nats.connect(server.clientUrl())) {
            assertThat(client.getMaxPayload()).isEqualTo(500);
            assertThatThrownBy(() -> Nats.connect(server.clientUrl())).isInstanceOf(IOException.class);
            assertThatThrownBy(() -> client.jetStreamManagement()
                            .addStream(StreamConfiguration.builder()
                                    .name("S")
                                    .maxBytes(1000)
                                    .build()))
                    .hasMessageContaining("insufficient storage");
        }
    }

    @Test
    void aPasswordIsTakenAsItIsAndStaysOutOfTheUrl() throws Exception {
        String password = "$HOME\"}";
        try (Millrace server = Millrace.builder().credentials("ann", password).start();
                Connection client = Nats.connect(Options.builder()
                        .server(server.clientUrl())
                        .userInfo("ann", password)
                        .build())) {
            assertThat(client.getServerInfo().getHost()).isEqualTo("127.0.0.1");
            assertThatThrownBy(() -> Nats.connect(server.clientUrl())).isInstanceOf(AuthenticationException.class);
        }
    }

    @Test
    void neitherTheEnvironmentNorCredentialsOpenAListenerOrChooseTheStore() {
        Settings settings = new Settings(Map.of("MILLRACE_HOST", "0.0.0.0", "XDG_DATA_HOME", "/data"));
        settings.readText("authorization { token: t }, http_port: -1, websocket { port: -1, no_tls: true }");
        settings.defaultToEmbedded(() -> folder);
        ServerOptions options = settings.toOptions();

        assertThat(options.client().host()).isEqualTo("127.0.0.1");
        assertThat(options.monitor().host()).isEqualTo("127.0.0.1");
        assertThat(options.webSocket().host()).isEqualTo("127.0.0.1");
        assertThat(options.jetStream().storeDir()).isEqualTo(folder);
    }

    @Test
    void aBadSettingIsNamed() {
        assertThatThrownBy(Millrace.builder().config("\nmax_paylod: 1")::start)
                .isInstanceOf(MillraceException.class)
                .hasMessageContainingAll(":2:1", "max_paylod");
        assertThatThrownBy(Millrace.builder().name("a b")::start)
                .hasMessage("builder: name must be a name without spaces");
        assertThatThrownBy(Millrace.builder().token("")::start).hasMessageContaining("token must be");
        assertThatThrownBy(Millrace.builder().configFile(folder.resolve("absent.conf"))::start)
                .isInstanceOf(MillraceException.class)
                .hasMessageContaining("absent.conf");
        assertThatIllegalArgumentException().isThrownBy(() -> Millrace.builder().port(65_536));
        assertThatIllegalArgumentException().isThrownBy(() -> Millrace.builder().maxFileStore(-1));
    }

    @Test
    void aStoreInUseIsRefusedAndAFailedStartLetsGoOfItsOwn() {
        try (Millrace first = Millrace.builder().storeDir(folder.resolve("a")).start()) {
            assertThatThrownBy(Millrace.builder().storeDir(folder.resolve("a"))::start)
                    .isInstanceOf(MillraceException.class);
            Millrace.Builder second = Millrace.builder().storeDir(folder.resolve("b"));
            assertThatThrownBy(second.port(first.port())::start)
                    .isInstanceOf(MillraceException.class)
                    .hasMessageContaining(Integer.toString(first.port()));

            second.port(0).start().close();
        }
    }

    @Test
    void closeWorksOnAnInterruptedThreadAndTwice() throws Exception {
        Millrace server = Millrace.builder().start();
        storeAnOrder(server);
        Thread.currentThread().interrupt();
        server.close();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(server.storeDir().orElseThrow()).doesNotExist();
        server.close();
    }
}
