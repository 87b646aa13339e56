package io.millrace.auth;

import static org.assertj.core.api.Assertions.assertThat;

import at.favre.lib.crypto.bcrypt.BCrypt;
import io.millrace.config.ServerOptions;
import io.millrace.testing.ManualClock;
import io.millrace.testing.Refusals;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import io.nats.client.Connection;
import io.nats.client.ErrorListener;
import io.nats.client.Nats;
import io.nats.client.Options;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PasswordsAndPermissionsTest {
    private final ManualClock clock = new ManualClock();

    @TempDir
    Path store;

    private TestServer server;

    @AfterEach
    void stop() {
        if (server != null) {
            server.close();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyTheRightTokenGetsIn(boolean hashed) throws Exception {
        start("authorization { token: '" + stored("s3cret", hashed) + "' }");

        assertAdmitted(options -> options.token("s3cret".toCharArray()));
        assertRefused(options -> options.token("s3cre".toCharArray()));
        assertRefused(options -> options);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyTheRightPasswordGetsInAndNoneIsLogged(boolean hashed) throws Exception {
        start("trace: true, authorization { users: [{user: ann, password: '" + stored("s3cret", hashed) + "'}] }");

        assertAdmitted(options -> options.userInfo("ann", "s3cret"));
        assertRefused(options -> options.userInfo("ann", "s3cret2"));
        assertRefused(options -> options.userInfo("bob", "s3cret"));
        assertRefused(options -> options);
        assertThat(server.log().lines()).isNotEmpty().noneMatch(line -> line.contains("s3cret"));
    }

    @Test
    void aClientWithoutCredentialsBecomesTheNoAuthUser() throws Exception {
        start("no_auth_user: ann, " + annMay("publish: open"));

        assertAdmitted(options -> options);
        assertThat(server.wire().pub("closed", "").flush().errors())
                .singleElement()
                .asString()
                .contains("Publish to \"closed\"");
        assertRefused(options -> options.userInfo("ann", "wrong"));
    }

    @Test
    void aClientThatSaysNothingIsClosedAfterTheTimeout() throws IOException {
        start(annMay(""));
        try (WireClient silent = WireClient.open(server.port())) {
            login("root");
            clock.advance(Duration.ofSeconds(2));

            assertThat(silent.linesUntilClosed()).contains("-ERR 'Authentication Timeout'");
        }
    }

    @Test
    void aWildcardSubscriptionSkipsDeniedSubjects() throws IOException {
        start(annMay("subscribe: {deny: 'a.secret'}"));
        WireClient ann = login("ann");
        int all = ann.sub("a.*");
        ann.flush();

        login("root").pub("a.secret", "hidden").pub("a.open", "shown");

        assertThat(ann.next(all).text()).isEqualTo("shown");
    }

    @Test
    void aResponderMayAnswerEachRequestOnceAndInTime() throws IOException {
        start(annMay("allow_responses: {expires: 1s}"));
        WireClient ann = login("ann");
        WireClient root = login("root");
        int requests = ann.sub("help");
        int replies = root.sub("reply.*");
        ann.flush();
        root.pubWithReply("help", "reply.1", "").pubWithReply("help", "reply.2", "");
        ann.next(requests);
        ann.next(requests);

        ann.pub("reply.1", "first")
                .pub("reply.1", "again")
                .pub("reply.3", "unasked")
                .flush();
        clock.advance(Duration.ofSeconds(2));
        ann.pub("reply.2", "late").flush();

        assertThat(ann.errors()).hasSize(3);
        assertThat(root.next(replies)).returns("first", WireMessage::text);
        assertThat(root.drain(replies)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        authorization { token: t }                                        | 0.0.0.0
        authorization { user: a, password: p }                            | 0.0.0.0
        authorization { user: a }                                         | 127.0.0.1
        authorization { users: [{user: a, password: p}] }, no_auth_user: a | 127.0.0.1
        accounts { $SYS { users: [{user: a, password: p}] } }             | 127.0.0.1
        """)
    void withoutAnAddressOnlyAGuardedListenerIsOpenToOtherMachines(String access, String host) {
        ServerOptions options = ServerOptions.parse("http_port: 8222, cluster { port: 6222 }\n" + access, Map.of());

        assertThat(options.client().host()).isEqualTo(host);
        assertThat(options.monitor().host()).isEqualTo("127.0.0.1");
        assertThat(options.cluster().host()).isEqualTo("127.0.0.1");
    }

    private void start(String config) throws IOException {
        server = TestServer.start(store, 2, clock, config);
    }

    private static String stored(String secret, boolean hashed) {
        return hashed ? BCrypt.withDefaults().hashToString(4, secret.toCharArray()) : secret;
    }

    private static String annMay(String permissions) {
        return "authorization { users: [{user: root, password: pw}, {user: ann, password: pw, permissions: {%s}}] }"
                .formatted(permissions);
    }

    private WireClient login(String user) {
        return server.wire("\"user\":\"" + user + "\"", "\"pass\":\"pw\"").flush();
    }

    private Options.Builder client() {
        return Options.builder()
                .server("nats://127.0.0.1:" + server.port())
                .connectionTimeout(TestServer.PATIENCE)
                .noReconnect()
                .errorListener(new ErrorListener() {});
    }

    private void assertAdmitted(UnaryOperator<Options.Builder> credentials) throws Exception {
        try (Connection connection = Nats.connect(credentials.apply(client()).build())) {
            assertThat(connection.getStatus()).isEqualTo(Connection.Status.CONNECTED);
        }
    }

    private void assertRefused(UnaryOperator<Options.Builder> credentials) {
        assertThat(Refusals.of(credentials.apply(client()))).isEqualTo("Authorization Violation");
    }
}
