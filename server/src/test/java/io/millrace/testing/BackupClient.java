package io.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The client's side of snapshots and restores, and views of a stream to compare before and after. */
public record BackupClient(WireClient wire) {
    public JsonNode api(String operation, String body) {
        return json(wire.request("$JS.API." + operation, body));
    }

    public static JsonNode json(WireMessage reply) {
        return JsonMapper.shared().readTree(reply.payload());
    }

    public byte[] backup(String stream) {
        int sid = wire.sub("chunks");
        assertThat(api("STREAM.SNAPSHOT." + stream, "{\"deliver_subject\":\"chunks\"}")
                        .has("error"))
                .isFalse();
        ByteArrayOutputStream archive = new ByteArrayOutputStream();
        assertThat(collect(sid, archive).status()).isIn(0, 204);
        return archive.toByteArray();
    }

    /** Acknowledges chunks up to the empty one, which it returns. */
    public WireMessage collect(int sid, ByteArrayOutputStream archive) {
        WireMessage chunk = wire.next(sid);
        for (; chunk.payload().length > 0; chunk = wire.next(sid)) {
            archive.writeBytes(chunk.payload());
            if (!chunk.reply().isEmpty()) {
                wire.pub(chunk.reply(), "");
            }
        }
        wire.unsub(sid);
        return chunk;
    }

    /** Returns the subject for the chunks. */
    public String beginRestore(String stream, Object config) {
        return api("STREAM.RESTORE." + stream, "{\"config\":" + config + "}")
                .required("deliver_subject")
                .asString();
    }

    public void sendChunks(String subject, byte[] archive) {
        int sid = wire.sub("chunk.acks");
        for (int at = 0; at < archive.length; at += 50_000) {
            byte[] chunk = Arrays.copyOfRange(archive, at, Math.min(archive.length, at + 50_000));
            wire.send("PUB " + subject + " chunk.acks " + chunk.length + "\r\n")
                    .send(chunk)
                    .send("\r\n");
            assertThat(wire.next(sid).payload()).isEmpty();
        }
        wire.unsub(sid);
    }

    public JsonNode restore(String stream, Object config, byte[] archive) {
        String subject = beginRestore(stream, config);
        sendChunks(subject, archive);
        return json(wire.request(subject, ""));
    }

    /** Each as the API shows it. */
    public List<JsonNode> messages(String stream) {
        List<JsonNode> messages = new ArrayList<>();
        for (long from = 1;
                ;
                from = messages.get(messages.size() - 1).required("seq").asLong() + 1) {
            JsonNode reply = api("STREAM.MSG.GET." + stream, "{\"next_by_subj\":\">\",\"seq\":" + from + "}");
            if (!reply.has("message")) {
                return messages;
            }
            messages.add(reply.get("message"));
        }
    }

    public List<Long> sequences(String stream) {
        return messages(stream).stream()
                .map(message -> message.required("seq").asLong())
                .toList();
    }

    /** Delivered and ack floor, each as consumer and stream sequence; then unacknowledged, redelivered and unsent. */
    public List<Long> position(String stream, String consumer) {
        JsonNode info = api("CONSUMER.INFO." + stream + "." + consumer, "");
        return Stream.of(
                        "/delivered/consumer_seq",
                        "/delivered/stream_seq",
                        "/ack_floor/consumer_seq",
                        "/ack_floor/stream_seq",
                        "/num_ack_pending",
                        "/num_redelivered",
                        "/num_pending")
                .map(path -> info.requiredAt(path).asLong())
                .toList();
    }
}
