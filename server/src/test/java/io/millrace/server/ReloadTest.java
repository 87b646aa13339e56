package io.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.io.Clock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReloadTest {
    private static final String ANN = "{user: ann, password: pw}";

    @TempDir
    Path store;

    private TestServer server;

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void aUserWhosePasswordChangedIsClosedAndTheOthersStay() throws IOException {
        start(users(ANN, "{user: bob, password: pw}"));
        WireClient ann = login("ann");
        WireClient bob = login("bob");
        int news = ann.sub("news");
        ann.flush();

        server.reload(users(ANN, "{user: bob, password: other}", "{user: cy, password: pw}"));

        assertThat(bob.linesUntilClosed()).contains("-ERR 'Authorization Violation'");
        login("cy").pub("news", "still here");
        assertThat(ann.next(news).text()).isEqualTo("still here");
    }

    @Test
    void aSubscriptionThatIsNoLongerPermittedEndsAndAWiderOneIsScreened() throws IOException {
        start(users(ANN));
        WireClient ann = login("ann");
        int secret = ann.sub("secret");
        int all = ann.sub(">");
        ann.flush();

        server.reload(users("{user: ann, password: pw, permissions: {subscribe: {deny: secret}}}"));
        ann.pub("secret", "hidden").pub("open", "shown").flush();

        assertThat(ann.errors()).singleElement().asString().contains("Subscription to \"secret\"");
        assertThat(ann.drain(secret)).isEmpty();
        assertThat(ann.drain(all)).singleElement().returns("shown", message -> message.text());
    }

    @Test
    void aClientThatCameInWithoutCredentialsIsClosedOnceTheyAreNeeded() throws IOException {
        start("");
        WireClient anonymous = server.wire();

        server.reload(users(ANN));

        assertThat(anonymous.linesUntilClosed()).contains("-ERR 'Authorization Violation'");
    }

    @Test
    void aNewPayloadLimitHoldsForClientsThatAreConnected() throws IOException {
        start("");
        WireClient client = server.wire();

        server.reload("max_payload: 4");

        assertThat(server.wire().info()).contains("\"max_payload\":4,");
        assertThat(client.pub("a", "12345").linesUntilClosed()).contains("-ERR 'Maximum Payload Violation'");
    }

    @Test
    void aChangeThatNeedsARestartIsNamedAndNothingElseChanges() throws IOException {
        start(users(ANN));

        assertThatThrownBy(() -> server.reload("server_name: other\n" + users("{user: bob, password: pw}")))
                .hasMessage("only a restart can change server_name");

        assertThat(login("ann").flush().errors()).isEmpty();
    }

    private void start(String config) throws IOException {
        server = TestServer.start(store, 2, Clock.SYSTEM, config);
    }

    private static String users(String... users) {
        return "authorization { users: [" + String.join(",", users) + "] }";
    }

    private WireClient login(String user) {
        return server.wire("\"user\":\"" + user + "\"", "\"pass\":\"pw\"");
    }
}
