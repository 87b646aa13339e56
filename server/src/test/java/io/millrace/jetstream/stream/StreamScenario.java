package io.millrace.jetstream.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A server on a manual clock, and the words to drive its stream S and consumer C. JSON is written with single quotes. */
abstract class StreamScenario {
    final ManualClock clock = new ManualClock();
    TestServer server;
    WireClient client;
    private int inboxes;

    @BeforeEach
    void start(@TempDir Path store) throws IOException {
        server = TestServer.start(store, 1, clock, "ping_interval: \"24h\"\n" + serverConfig());
        client = server.wire();
    }

    String serverConfig() {
        return "";
    }

    @AfterEach
    void stop() {
        server.close();
    }

    void restart() throws IOException {
        server.restart();
        client = server.wire();
    }

    static JsonNode json(WireMessage message) {
        return JsonMapper.shared().readTree(message.payload());
    }

    JsonNode api(String operation, String body) {
        JsonNode reply = json(client.request("$JS.API." + operation, body.replace('\'', '"')));
        assertThat(reply.get("error")).as(operation).isNull();
        return reply;
    }

    void stream(String... settings) {
        api("STREAM.CREATE.S", object("'name':'S','subjects':['s.*'],'allow_direct':true", settings));
    }

    void updateStream(String... settings) {
        api("STREAM.UPDATE.S", object("'name':'S','subjects':['s.*'],'allow_direct':true", settings));
    }

    /** Creates or updates it. */
    void consumer(String... settings) {
        api(
                "CONSUMER.CREATE.S.C",
                "{'stream_name':'S','config':" + object("'durable_name':'C','ack_policy':'explicit'", settings) + "}");
    }

    /** One message to {@code s.<letter>} for each letter. */
    void publishTo(String letters) {
        letters.chars()
                .forEach(letter -> assertThat(publish("s." + (char) letter, "x").get("error"))
                        .isNull());
    }

    JsonNode publish(String subject, String payload, String... headers) {
        return json(client.request(subject, payload, headers));
    }

    JsonNode state() {
        return api("STREAM.INFO.S", "").get("state");
    }

    JsonNode info() {
        return api("CONSUMER.INFO.S.C", "");
    }

    /** Sends a request that may get many answers, and returns the sid on which they come. */
    int ask(String subject, String body) {
        String inbox = "inbox." + ++inboxes;
        int sid = client.sub(inbox);
        client.pubWithReply(subject, inbox, body.replace('\'', '"')).flush();
        return sid;
    }

    int pull(String body) {
        return ask("$JS.API.CONSUMER.MSG.NEXT.S.C", body);
    }

    List<WireMessage> fetch(int batch) {
        return received(pull("{'no_wait':true,'batch':" + batch + "}"));
    }

    void answer(WireMessage delivery, String verb) {
        assertThat(client.request(delivery.reply(), verb).status()).isZero();
    }

    /** All that the server has to send for now: the reply to a request follows what was due before it. */
    List<WireMessage> received(int sid) {
        // After a restart or a leap of the clock, a delivery first waits for the disk. So do these, behind it.
        client.request("$JS.API.STREAM.MSG.GET.S", "{\"next_by_subj\":\">\"}");
        client.request("$JS.API.STREAM.MSG.GET.S", "{\"last_by_subj\":\">\"}");
        state();
        state();
        return client.drain(sid);
    }

    /** Each is a status line, or a delivery as {@code <stream sequence>#<deliveries>}. */
    static List<String> described(List<WireMessage> messages) {
        return messages.stream()
                .map(message -> {
                    String[] tokens = message.reply().split("\\.", -1);
                    return message.status() != 0 ? message.statusLine() : tokens[5] + "#" + tokens[4];
                })
                .toList();
    }

    List<String> heard(int sid) {
        return described(received(sid));
    }

    private static String object(String fixed, String... settings) {
        return "{" + fixed + (settings.length == 0 ? "" : "," + String.join(",", settings)) + "}";
    }
}
