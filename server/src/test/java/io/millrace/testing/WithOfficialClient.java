package io.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.nats.client.Connection;
import io.nats.client.JetStream;
import io.nats.client.JetStreamApiException;
import io.nats.client.JetStreamManagement;
import io.nats.client.Message;
import io.nats.client.api.StreamConfiguration;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Gives each test a fresh server and a jnats connection to it, once on one shard and once on three. */
@ParameterizedClass(name = "{0} shards")
@ValueSource(ints = {1, 3})
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class WithOfficialClient {
    protected final ManualClock clock = new ManualClock();

    @Parameter
    protected int shardCount;

    @TempDir
    protected Path folder;

    protected TestServer server;
    protected Connection nats;
    protected JetStream js;
    protected JetStreamManagement admin;

    @BeforeEach
    void start() throws Exception {
        server = TestServer.start(store(), shardCount, clock, "");
        // Clients and streams go to the shards in turn. These put the test's own on different ones.
        server.wire().request("$JS.API.STREAM.CREATE.FIRST", "{\"name\":\"FIRST\",\"storage\":\"memory\"}");
        server.wire();
        connect();
    }

    @AfterEach
    void stop() {
        server.close();
    }

    protected Path store() {
        return folder.resolve("store");
    }

    protected void restart() throws Exception {
        server.restart();
        connect();
    }

    private void connect() throws Exception {
        nats = server.connect();
        admin = nats.jetStreamManagement(TestServer.PATIENT);
        js = admin.jetStream();
    }

    /** The file stream ORDERS, on {@code orders.>}. */
    public static StreamConfiguration.Builder orders() {
        return StreamConfiguration.builder().name("ORDERS").subjects("orders.>");
    }

    protected void publish(String subject, String... payloads) throws Exception {
        for (String payload : payloads) {
            js.publish(subject, bytes(payload));
        }
    }

    protected long storedOrders() throws Exception {
        return admin.getStreamInfo("ORDERS").getStreamState().getMsgCount();
    }

    public static void assertRefused(int errorCode, ThrowingCallable call) {
        assertThatExceptionOfType(JetStreamApiException.class)
                .isThrownBy(call)
                .extracting(JetStreamApiException::getApiErrorCode)
                .isEqualTo(errorCode);
    }

    public static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    public static String text(Message message) {
        return new String(message.getData(), UTF_8);
    }

    public static List<String> texts(List<Message> messages) {
        return messages.stream().map(WithOfficialClient::text).toList();
    }
}
