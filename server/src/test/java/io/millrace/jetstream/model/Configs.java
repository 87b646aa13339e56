package io.millrace.jetstream.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.Arguments;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Configs written as JSON, and outcomes written as text. */
final class Configs {
    private Configs() {}

    static Requests.StreamCreate streamRequest(String members) {
        return Json.read(Json.write(tree("{\"name\":\"A\"}").setAll(tree(members))), Requests.StreamCreate.class, true);
    }

    static ConsumerConfig consumer(String members) {
        ObjectNode usual = tree("{\"durable_name\":\"C\",\"name\":\"C\",\"ack_policy\":\"explicit\"}");
        return Json.read(Json.write(usual.setAll(tree(members))), ConsumerConfig.class, true);
    }

    /** The error's number and description, or "ok". */
    static String outcome(Runnable request) {
        return orRefusal(() -> {
            request.run();
            return "ok";
        });
    }

    private static String orRefusal(Supplier<String> request) {
        try {
            return request.get();
        } catch (ApiException refusal) {
            return refusal.error().errCode() + " " + refusal.error().description();
        }
    }

    /** The error, or else the required API level and the members that come from neither the request nor the defaults. */
    static String adjustments(Supplier<Object> rules, String members, Object defaults) {
        return orRefusal(() -> {
            ObjectNode result = tree(text(rules.get()));
            ObjectNode asked = tree(members);
            ObjectNode usual = tree(text(defaults));
            ObjectNode changed = tree("{}");
            Stream.concat(result.propertyNames().stream(), usual.propertyNames().stream())
                    .filter(name -> !name.equals("metadata"))
                    .filter(name -> !result.path(name).equals((asked.has(name) ? asked : usual).path(name)))
                    .forEach(name -> changed.set(name, result.get(name)));
            return "level " + result.get("metadata").get("_nats.req.level").asString() + " " + changed;
        });
    }

    static Stream<Arguments> table(String resource) throws IOException {
        try (InputStream in = Configs.class.getResourceAsStream(resource)) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .map(line -> Arguments.of((Object[]) line.split(" \\| ")));
        }
    }

    static String text(Object value) {
        return new String(Json.write(value), UTF_8);
    }

    private static ObjectNode tree(String json) {
        return (ObjectNode) JsonMapper.shared().readTree(json);
    }
}
