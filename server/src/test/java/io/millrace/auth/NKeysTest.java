package io.millrace.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.io.Clock;
import io.millrace.jwt.Creds;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.nats.client.Connection;
import io.nats.client.NKey;
import io.nats.client.Nats;
import io.nats.client.Options;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NKeysTest {
    private static final String REFUSED = "-ERR 'Authorization Violation'";

    private final Signer alice = Signer.random(KeyKind.USER);
    private final Signer stranger = Signer.random(KeyKind.USER);

    @TempDir
    Path folder;

    @Test
    void aClientGetsInBySigningItsNonce() throws Exception {
        try (TestServer server = start()) {
            Connection client = Nats.connect(Options.builder()
                    .server("127.0.0.1:" + server.port())
                    .connectionTimeout(TestServer.PATIENCE)
                    .authHandler(Nats.staticCredentials(null, alice.seed().toCharArray()))
                    .build());
            assertThat(client.getStatus()).isEqualTo(Connection.Status.CONNECTED);
            client.close();
        }
    }

    @Test
    void unknownForgedReplayedAndMissingSignaturesAreRefused() throws Exception {
        try (TestServer server = start();
                WireClient unknown = WireClient.open(server.port());
                WireClient forged = WireClient.open(server.port());
                WireClient replayed = WireClient.open(server.port());
                WireClient unsigned = WireClient.open(server.port());
                WireClient byName = WireClient.open(server.port())) {
            login(unknown, stranger, stranger.sign(nonce(unknown)));
            login(forged, alice, stranger.sign(nonce(forged)));
            login(replayed, alice, alice.sign(nonce(forged)));
            login(unsigned, alice, "");
            byName.send("CONNECT {\"user\":\"" + alice.publicKey() + "\"}\r\n");

            for (WireClient client : new WireClient[] {unknown, forged, replayed, unsigned, byName}) {
                assertThat(client.linesUntilClosed()).containsExactly(REFUSED);
            }
        }
    }

    @Test
    void aReloadKeepsAKeyThatStaysAndClosesOneThatGoes() throws Exception {
        try (TestServer server = start();
                WireClient client = WireClient.open(server.port())) {
            login(client, alice, alice.sign(nonce(client))).flush();

            server.reload(config(alice) + "\nping_max: 5");
            int sid = client.sub("a");
            assertThat(client.pub("a", "still here").drain(sid)).hasSize(1);

            server.reload(config(stranger));
            assertThat(client.linesUntilClosed()).isEmpty();
        }
    }

    @Test
    void aCredsFileGivesItsJwtAndKey() throws Exception {
        Path file = Files.writeString(folder.resolve("a.creds"), "--- JWT ---\r\neyJx.y.z\r\n---\r\n" + alice.seed());

        assertThat(Creds.read(file)).isEqualTo(new Creds("eyJx.y.z", alice));
        assertThat(NKey.fromSeed(alice.seed().toCharArray()).getPublicKey())
                .isEqualTo(alice.publicKey().toCharArray());

        Files.writeString(file, alice.seed().substring(0, 57));
        assertThatThrownBy(() -> Creds.read(file)).hasMessageEndingWith("holds no seed of a user's NKey");
    }

    private TestServer start() throws IOException {
        return TestServer.start(folder, 1, Clock.SYSTEM, config(alice));
    }

    private static String config(Signer user) {
        return "authorization { timeout: 30, users: [{nkey: " + user.publicKey() + "}] }";
    }

    private static String nonce(WireClient client) {
        return client.info().replaceAll(".*\"nonce\":\"([^\"]+)\".*", "$1");
    }

    private static WireClient login(WireClient client, Signer user, String signature) {
        return client.send("CONNECT {\"verbose\":false,\"nkey\":\"%s\",\"sig\":\"%s\"}\r\n"
                .formatted(user.publicKey(), signature));
    }
}
