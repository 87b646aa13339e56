package io.millrace.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProtocolTest extends OnShards {
    private static final String QUIET = "CONNECT {\"verbose\":false,\"pedantic\":false,\"headers\":true}\r\n";

    @Test
    void theGreetingDescribesTheServerAndTheConnection() {
        assertThat(start("max_payload: 2048").open().info())
                .containsPattern("\"server_id\":\"N[A-Z2-7]{55}\"")
                .contains("\"version\":\"2.15.3\"", "\"max_payload\":2048", "\"client_ip\":\"127.0.0.1\"")
                .contains("\"port\":" + server.listener.port());
    }

    @Test
    void anAdvertisedAddressReplacesTheBoundOne() {
        assertThat(start("client_advertise: \"[::1]:99\"").open().info()).contains("\"host\":\"::1\",\"port\":99");
    }

    @Test
    void aClientThatTakesInfoLearnsItsAccountAfterItsFirstPong() throws IOException {
        start("");
        List<String> lines = answersTo("CONNECT {\"verbose\":false,\"protocol\":1}\r\nPING\r\nPING\r\n");
        assertThat(lines).hasSize(3).startsWith("PONG").endsWith("PONG");
        assertThat(lines.get(1)).startsWith("INFO ").contains("\"remote_account\":\"$G\"");
    }

    @Test
    void deliveriesAreFramedWithSubjectSidReplyAndSizes() throws IOException {
        start("");
        assertThat(answersTo(QUIET + "SUB a x\r\nPUB a r 2\r\nhi\r\nHPUB a 12 13\r\nNATS/1.0\r\n\r\n!\r\n"))
                .containsExactly("MSG a x r 2", "hi", "HMSG a x 12 13", "NATS/1.0", "", "!");
    }

    @Test
    void aClientIsVerboseAndPedanticUntilItSaysOtherwise() throws IOException {
        start("");
        assertThat(answersTo("CONNECT {}\r\nSUB a 1\r\nSUB a..b 2\r\nPUB b.* 0\r\n\r\nUNSUB 9\r\nPING\r\n"))
                .containsExactly(
                        "+OK", "+OK", "-ERR 'Invalid Subject'", "-ERR 'Invalid Publish Subject'", "+OK", "+OK", "PONG");
    }

    @Test
    void aSecondConnectKeepsTheOptionsItDoesNotNameAndDropsTheSubscriptions() throws IOException {
        start("");
        assertThat(answersTo(QUIET + "SUB a 1\r\nCONNECT {}\r\nPUB a 0\r\n\r\nPING\r\n"))
                .containsExactly("PONG");
    }

    @Test
    void reservedNamesAreRefusedAndTheConnectionLives() {
        WireClient client = start("").connect();
        int everything = client.sub(">");
        client.pubWithReply("a", "$JS.ACK.\"", "").pub("$NRG.x", "").sub("a", "_sys_");
        assertThat(client.drain(everything)).isEmpty();
        assertThat(client.errors())
                .containsExactly(
                        "Permissions Violation for Publish with Reply of \"$JS.ACK.\\\"\"",
                        "Permissions Violation for Publish to \"$NRG.x\"",
                        "Permissions Violation for Subscription to \"a\" using queue \"_sys_\"");
    }

    @Test
    void subscriptionsBeyondTheLimitsAreRefusedAndTheConnectionLives() {
        WireClient client = start("max_subscriptions: 1\nmax_sub_tokens: 2").connect();
        client.sub("a.b.c");
        client.sub("a");
        client.sub("b");
        assertThat(client.errors())
                .containsExactly(
                        "Permissions Violation for Subscription to \"a.b.c\", too many tokens",
                        "maximum subscriptions exceeded");
    }

    @Test
    void aClientWithoutHeaderSupportGetsThePayloadAlone() {
        WireClient old = start("").connect("\"headers\":false,\"no_responders\":false");
        int sid = old.sub("a");
        server.connect().pub("a", "body", "A: b");
        WireMessage message = old.next(sid);
        assertThat(message.headerBlock()).isEmpty();
        assertThat(message.text()).isEqualTo("body");
    }

    @Test
    void aRequestThatNobodyHearsIsAnsweredWith503ToItsSenderOnly() {
        WireClient observer = start("").connect();
        int inboxes = observer.sub("_INBOX.>");
        WireMessage reply = server.connect().request("nobody", "");
        assertThat(reply.headerBlock()).isEqualTo("NATS/1.0 503\r\nNats-Subject: nobody\r\n\r\n");
        assertThat(observer.drain(inboxes)).isEmpty();
    }

    @Test
    void badInputGetsAnErrorAndEndsOnlyThatConnection() {
        WireClient bystander = start("").connect();
        assertRefused("GET / HTTP/1.1\r\n", "Unknown Protocol Operation");
        assertRefused("PUB " + "a".repeat(5000), "maximum control line exceeded");
        assertRefused("PUB a 99999999999999999999\r\n", "Maximum Payload Violation");
        assertRefused("PUB a -1\r\n", "Parser Error");
        assertRefused("HPUB a 0 0\r\n\r\n", "message headers not supported");
        assertRefused("CONNECT {\"verbose\":1}\r\n", "Parser Error");
        assertRefused("CONNECT {\"a\":" + "[".repeat(4000) + "\r\n", "Parser Error");
        assertRefused("CONNECT {\"protocol\":2}\r\n", "invalid client protocol");
        assertRefused("CONNECT {\"account\":\"A\"}\r\n", "Authorization Violation");
        assertRefused("CONNECT {\"no_responders\":true}\r\n", "no responders requires headers support");
        assertThat(bystander.request("nobody", "").status()).isEqualTo(503);
        assertThat(server.stats().connections()).isEqualTo(1);
    }

    private void assertRefused(String input, String error) {
        assertThat(server.open().send(input).linesUntilClosed()).containsExactly("-ERR '" + error + "'");
    }

    private List<String> answersTo(String input) throws IOException {
        WireClient client = server.open().send(input);
        client.endOutput();
        return client.linesUntilClosed();
    }
}
