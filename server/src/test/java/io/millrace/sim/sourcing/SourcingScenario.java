package io.millrace.sim.sourcing;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import io.millrace.sim.SimClient.Received;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** A simulated server, and the words to copy streams in it. JSON is written with single quotes. */
class SourcingScenario {
    final Simulation simulation;
    final SimServer server;

    record Stored(long sequence, String subject, String headers, String payload, String time) {}

    SourcingScenario() {
        this(1);
    }

    SourcingScenario(long seed) {
        simulation = new Simulation(seed);
        server = new SimServer(simulation).start();
    }

    Received request(String subject, Map<String, String> headers, String body) {
        return simulation.await(server.client().request(subject, SimClient.headers(headers), body.replace('\'', '"')));
    }

    JsonNode api(String operation, String body) {
        JsonNode reply = request("$JS.API." + operation, Map.of(), body).json();
        assertThat(reply.get("error")).as(operation).isNull();
        return reply;
    }

    void create(String name, String settings) {
        api("STREAM.CREATE." + name, "{'name':'" + name + "'," + settings + "}");
    }

    void update(String name, String settings) {
        api("STREAM.UPDATE." + name, "{'name':'" + name + "'," + settings + "}");
    }

    /** A stream on the subjects under its name in lower case, with one message for each letter. */
    void origin(String name, String letters, String... settings) {
        String subjects = "'subjects':['" + name.toLowerCase(Locale.ROOT) + ".>']";
        create(name, settings.length == 0 ? subjects : subjects + "," + String.join(",", settings));
        add(name, letters);
    }

    void add(String origin, String letters) {
        letters.chars().forEach(letter -> publish(origin.toLowerCase(Locale.ROOT) + "." + (char) letter, Map.of()));
    }

    void publish(String subject, Map<String, String> headers) {
        assertThat(request(subject, headers, "x").json().get("error")).isNull();
    }

    JsonNode consumer(String stream, String name, String settings) {
        return api(
                "CONSUMER.CREATE." + stream + "." + name,
                "{'stream_name':'" + stream + "','config':{'durable_name':'" + name + "'," + settings + "}}");
    }

    void pass(int seconds) {
        simulation.runFor(Duration.ofSeconds(seconds));
    }

    /** Lets what is under way finish, in less time than a heartbeat takes to help. */
    void settle() {
        simulation.runFor(Duration.ofMillis(600));
    }

    JsonNode info(String stream) {
        settle();
        return api("STREAM.INFO." + stream, "");
    }

    List<String> consumersOf(String stream) {
        settle();
        return api("CONSUMER.NAMES." + stream, "")
                .get("consumers")
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    List<Stored> stored(String stream) {
        settle();
        List<Stored> all = new ArrayList<>();
        for (long next = 1; ; next = all.get(all.size() - 1).sequence() + 1) {
            JsonNode reply = server.ask("STREAM.MSG.GET." + stream, Map.of("seq", next, "next_by_subj", ">"));
            if (reply.has("error")) {
                assertThat(reply.at("/error/err_code").asInt()).isEqualTo(10037);
                return all;
            }
            JsonNode found = reply.get("message");
            all.add(new Stored(
                    found.get("seq").asLong(),
                    found.get("subject").asString(),
                    decoded(found.path("hdrs")),
                    decoded(found.path("data")),
                    found.get("time").asString()));
        }
    }

    /** Each message as {@code <sequence>:<subject>}. */
    List<String> held(String stream) {
        return stored(stream).stream()
                .map(each -> each.sequence() + ":" + each.subject())
                .toList();
    }

    private static String decoded(JsonNode base64) {
        return new String(Base64.getDecoder().decode(base64.asString("")), StandardCharsets.UTF_8);
    }
}
