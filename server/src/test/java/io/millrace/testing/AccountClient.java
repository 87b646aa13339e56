package io.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import tools.jackson.databind.JsonNode;

/** A user of some account, whose password is "pw". Single quotes in a body stand for double ones. */
public record AccountClient(WireClient wire) {
    public static String[] login(String user) {
        return new String[] {"\"user\":\"" + user + "\"", "\"pass\":\"pw\""};
    }

    public JsonNode ask(String operation, String body) {
        return new BackupClient(wire).api(operation, body.replace('\'', '"'));
    }

    public JsonNode done(String operation, String body) {
        JsonNode reply = ask(operation, body);
        assertThat(reply.path("error").toString()).as(operation).isEmpty();
        return reply;
    }

    /** The error's code, or 0. */
    public int outcome(String operation, String body) {
        return ask(operation, body).at("/error/err_code").asInt(0);
    }

    /** Without subjects among the settings, the stream captures its own name. Gives the error's code, or 0. */
    public int create(String stream, String settings) {
        return outcome("STREAM.CREATE." + stream, config(stream, settings));
    }

    public int update(String stream, String settings) {
        return outcome("STREAM.UPDATE." + stream, config(stream, settings));
    }

    private static String config(String stream, String settings) {
        return "{'name':'" + stream + "'" + (settings.isEmpty() ? "" : "," + settings) + "}";
    }

    public int addConsumer(String stream, String name, String settings) {
        return outcome(
                "CONSUMER.CREATE." + stream + "." + name,
                "{'stream_name':'%s','config':{'durable_name':'%s','ack_policy':'explicit'%s}}"
                        .formatted(stream, name, settings.isEmpty() ? "" : "," + settings));
    }

    /** Gives the error's code, the status of a message that nobody took, or 0. */
    public int publish(String subject, String payload, String... headers) {
        WireMessage ack = wire.request(subject, payload, headers);
        return ack.payload().length == 0
                ? ack.status()
                : BackupClient.json(ack).at("/error/err_code").asInt(0);
    }

    public long messages(String stream) {
        return done("STREAM.INFO." + stream, "").at("/state/messages").asLong();
    }

    public List<String> streams() {
        return done("STREAM.NAMES", "")
                .path("streams")
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    public WireMessage fetch(String stream, String consumer) {
        return wire.request("$JS.API.CONSUMER.MSG.NEXT." + stream + "." + consumer, "1");
    }
}
