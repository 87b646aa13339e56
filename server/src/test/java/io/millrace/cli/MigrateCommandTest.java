package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.testing.TestAuthority;
import io.millrace.testing.TestServer;
import io.nats.client.NKey;
import io.nats.client.api.StreamConfiguration;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.bouncycastle.asn1.x509.GeneralName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MigrateCommandTest {
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private TestServer origin;
    private TestServer target;

    @TempDir
    Path folder;

    @BeforeEach
    void start() throws IOException {
        target = TestServer.start(folder.resolve("new"), 1, Clock.SYSTEM, "authorization { token: t0ken }");
    }

    @AfterEach
    void stop() {
        if (origin != null) {
            origin.close();
        }
        target.close();
    }

    private String startOrigin(String config) throws IOException {
        origin = TestServer.start(folder.resolve("old"), 1, Clock.SYSTEM, config);
        return "127.0.0.1:" + origin.port();
    }

    private int migrate(String line) {
        PrintStream both = new PrintStream(output, true, UTF_8);
        Map<String, String> environment = Map.of("MILLRACE_TO", "nats://t0ken@127.0.0.1:" + target.port());
        return new Main(environment, both, both).run(("migrate " + line).split(" ", -1));
    }

    private String said() {
        return output.toString(UTF_8);
    }

    @Test
    void aPasswordWorksAndIsNeverRepeated() throws IOException {
        String address = startOrigin("authorization { user: ann, password: 's3cret/@' }");

        assertThat(migrate("plan --from ann:s3cret%2F%40@" + address)).isZero();
        assertThat(migrate("plan --from ann:s3cret@" + address)).isOne();
        assertThat(migrate("plan --from ann:s3cret/@" + address)).isOne();
        assertThat(migrate("plan nats://ann:s3cret@" + address)).isOne();
        assertThat(migrate("plan --form=nats://ann:s3'cret@" + address)).isOne();
        assertThat(said()).contains("Authorization Violation").doesNotContain("s3", "cret", "t0ken");
    }

    @Test
    void anNKeySeedIsReadFromItsFile() throws Exception {
        NKey key = NKey.createUser(null);
        String address = startOrigin("authorization { users: [{nkey: " + new String(key.getPublicKey()) + "}] }");
        Path seed = Files.writeString(folder.resolve("seed"), new String(key.getSeed()) + "\n");

        assertThat(migrate("plan --from " + address + " --from-nkey " + seed)).isZero();
        assertThat(migrate("plan --from " + address + " --from-creds " + folder.resolve("none")))
                .isOne();
        assertThat(said()).contains("cannot read");
    }

    @Test
    void tlsShowsAClientCertificateAndChecksTheServersName() throws Exception {
        TestAuthority authority = new TestAuthority(folder);
        GeneralName name = new GeneralName(GeneralName.dNSName, "localhost");
        startOrigin(authority.block(authority.issue("EC", "CN=server", name), "verify: true"));
        TestAuthority.Identity client = authority.issue("EC", "CN=client");
        String files = ":%d --from-tlsca %s --from-tlscert %s --from-tlskey %s"
                .formatted(
                        origin.port(),
                        authority.file(TestAuthority.pem(authority.certificate())),
                        authority.file(TestAuthority.pem(client.certificate())),
                        authority.file(client.pkcs8()));

        assertThat(migrate("plan --from tls://localhost" + files))
                .as(this::said)
                .isZero();
        assertThat(migrate("plan --from tls://127.0.0.1" + files)).isOne();
        assertThat(said()).contains("subject alternative names");
    }

    @Test
    void aHandshakeThatTheServerGivesUpOnIsMadeOnceMore() throws Exception {
        TestAuthority authority = new TestAuthority(folder);
        GeneralName name = new GeneralName(GeneralName.dNSName, "localhost");
        startOrigin(authority.block(authority.issue("EC", "CN=server", name), ""));
        Path ca = authority.file(TestAuthority.pem(authority.certificate()));
        try (ServerSocket door = new ServerSocket(0, 2, InetAddress.getLoopbackAddress())) {
            new Thread(() -> dropOneHandshakeThenRelay(door)).start();

            assertThat(migrate("plan --from tls://localhost:" + door.getLocalPort() + " --from-tlsca " + ca))
                    .as(this::said)
                    .isZero();
        }
    }

    private void dropOneHandshakeThenRelay(ServerSocket door) {
        try (Socket first = door.accept()) {
            first.getOutputStream().write("INFO {\"tls_required\":true}\r\n".getBytes(UTF_8));
            first.shutdownOutput();
            try (Socket second = door.accept();
                    Socket server = new Socket(door.getInetAddress(), origin.port())) {
                new Thread(() -> relay(server, second)).start();
                relay(second, server);
            }
        } catch (IOException noSecondAttempt) {
            // The command's exit status says so.
        }
    }

    private static void relay(Socket from, Socket to) {
        try {
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException closed) {
            // The command has ended.
        }
    }

    @Test
    void aMissingPermissionEndsTheSwitchWithTheOriginInService() throws Exception {
        String address = startOrigin("no_auth_user: app\nauthorization { users: [{user: app, password: a},"
                + " {user: mover, password: m, permissions: {publish: '$JS.API.>'}}] }");
        StreamConfiguration stream =
                StreamConfiguration.builder().name("S").subjects("s").build();
        origin.connect().jetStreamManagement().addStream(stream);

        assertThat(migrate("finish --stream S --from mover:m@" + address)).isOne();
        assertThat(said()).contains("Permissions Violation", "_MIGRATED.S", "the origin is in service again");
        assertThat(origin.connect().jetStream().publish("s", new byte[0]).getSeqno())
                .isOne();
    }

    @Test
    void aServerIsNotMigratedToItself() {
        assertThat(migrate("finish --from t0ken@127.0.0.1:" + target.port())).isOne();
        assertThat(said()).contains("the same server");
    }
}
