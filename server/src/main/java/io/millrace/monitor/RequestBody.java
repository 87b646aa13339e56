package io.millrace.monitor;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The JSON of a request to the system account: which servers it is for, and the options of its report. */
final class RequestBody {
    /** From a member's name to that of the same option in a URL. */
    private static final Map<String, String> URL_NAMES = Map.of(
            "subscriptions", "subs",
            "account", "acc",
            "consumer", "consumers",
            "direct_consumer", "direct-consumers",
            "leader_only", "leader-only",
            "stream_leader_only", "stream-leader-only",
            "include_unused", "unused");

    private static final Map<String, String> STATES = Map.of("0", "open", "1", "closed", "2", "any");

    private RequestBody() {}

    /** Throws {@code ApiException} for what is not a JSON object. */
    static Query read(Slice json) {
        Map<String, List<String>> options = new HashMap<>();
        for (Map.Entry<String, JsonNode> member :
                Json.read(json, ObjectNode.class, false).properties()) {
            String name = member.getKey().toLowerCase(Locale.ROOT);
            JsonNode value = member.getValue();
            List<String> texts = (value.isArray() ? value.valueStream() : Stream.of(value))
                    .filter(each -> !each.isNull())
                    .map(each -> each.isString() ? each.stringValue() : each.toString())
                    .toList();
            if (!texts.isEmpty()) {
                options.put(name, texts);
                options.put(URL_NAMES.getOrDefault(name, name), texts);
            }
        }
        Query given = new Query(options);
        Query query = given.with("state", STATES.getOrDefault(given.text("state"), given.text("state")));
        return query.flag("subscriptions_detail") ? query.with("subs", "detail") : query;
    }

    static boolean selects(Query query, MonitoredServer server) {
        boolean exact = query.flag("exact_match");
        String domain = query.text("domain");
        return fits(server.info().name(), query.text("server_name"), exact)
                && fits(server.options().client().host(), query.text("host"), exact)
                && fits(Objects.requireNonNullElse(server.clusterName(), ""), query.text("cluster"), exact)
                && (domain.isEmpty() || domain.equals(server.info().domain()))
                && query.texts("tags").stream()
                        .allMatch(tag -> server.options().tags().stream().anyMatch(tag.strip()::equalsIgnoreCase));
    }

    private static boolean fits(String actual, String wanted, boolean exact) {
        return wanted.isEmpty() || (exact ? actual.equals(wanted) : actual.contains(wanted));
    }
}
