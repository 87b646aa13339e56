package io.millrace.auth.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.testing.Jwts;
import io.millrace.testing.Jwts.User;
import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A server in operator mode, on a clock that the test moves. */
abstract class OperatorFixture {
    static final String REFUSED = "-ERR 'Authorization Violation'";
    static final long NOW = ManualClock.START.getEpochSecond();

    final Jwts jwts = new Jwts();
    final Signer shop = Signer.random(KeyKind.ACCOUNT);
    final Signer bank = Signer.random(KeyKind.ACCOUNT);
    final ManualClock clock = new ManualClock();
    private final List<WireClient> clients = new ArrayList<>();

    @TempDir
    Path folder;

    TestServer server;

    @AfterEach
    void stop() {
        clients.forEach(WireClient::close);
        if (server != null) {
            server.close();
        }
    }

    void start(String config) throws IOException {
        server = TestServer.start(folder.resolve("store"), 1, clock, config);
    }

    void startWith(String... accounts) throws IOException {
        start(jwts.config(full("jwt", "allow_delete: true"), accounts));
    }

    String full(String name, String more) {
        return "{ type: full, dir: '" + folder.resolve(name) + "'\n" + more + " }";
    }

    WireClient wire(User user) {
        return wire(user, server.port());
    }

    WireClient wire(User user, int port) {
        return closedLater(user.wire(port));
    }

    WireClient closedLater(WireClient client) {
        clients.add(client);
        return client;
    }

    String ask(String subject, String payload) {
        return wire(jwts.user(jwts.system)).request(subject, payload).text();
    }

    void push(String jwt) {
        assertThat(ask("$SYS.REQ.CLAIMS.UPDATE", jwt)).contains("jwt updated");
    }

    void assertAdmitted(User user) {
        assertThat(wire(user).errors()).isEmpty();
    }

    void assertRefused(User user) {
        try (WireClient client = user.knock(server.port())) {
            assertThat(client.send("PING\r\n").line()).isEqualTo(REFUSED);
        }
    }

    static boolean mayPublish(WireClient client, String subject) {
        int errors = client.errors().size();
        return client.pub(subject, "").flush().errors().size() == errors;
    }
}
