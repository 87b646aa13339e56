package io.millrace.protocol;

import io.millrace.io.Slice;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/**
 * What a client said in CONNECT. It shows no credentials, so it is safe to log.
 *
 * @param protocol 1 if the client accepts INFO at any time
 * @param picksAccount the client named an account, which only credentials may do
 */
public record ConnectOptions(
        boolean verbose,
        boolean pedantic,
        boolean echo,
        boolean headers,
        boolean noResponders,
        long protocol,
        boolean picksAccount,
        Login login,
        String name,
        String language,
        String version) {

    /** In force until the client says otherwise. */
    public static final ConnectOptions DEFAULTS =
            new ConnectOptions(true, true, true, false, false, 0, false, Login.NONE, "", "", "");

    /** Empty if the text is not one JSON object, or a known field has the wrong type. Keys ignore case. */
    public Optional<ConnectOptions> updatedBy(JsonFactory json, Slice text) {
        try (JsonParser parser =
                json.createParser(ObjectReadContext.empty(), text.array(), text.offset(), text.length())) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                return Optional.empty();
            }
            Map<String, Object> fields = readFields(parser);
            return parser.nextToken() == null ? Optional.of(with(fields)) : Optional.empty();
        } catch (JacksonException | ClassCastException malformed) {
            return Optional.empty();
        }
    }

    private static Map<String, Object> readFields(JsonParser parser) {
        Map<String, Object> fields = new HashMap<>();
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
            String key = name.toLowerCase(Locale.ROOT);
            JsonToken value = parser.nextToken();
            switch (value) {
                case VALUE_TRUE, VALUE_FALSE -> fields.put(key, parser.getBooleanValue());
                case VALUE_STRING -> fields.put(key, parser.getString());
                case VALUE_NUMBER_INT -> fields.put(key, parser.getLongValue());
                case VALUE_NULL -> {}
                default -> {
                    fields.put(key, value);
                    parser.skipChildren();
                }
            }
        }
        return fields;
    }

    private ConnectOptions with(Map<String, Object> fields) {
        return new ConnectOptions(
                (Boolean) fields.getOrDefault("verbose", verbose),
                (Boolean) fields.getOrDefault("pedantic", pedantic),
                (Boolean) fields.getOrDefault("echo", echo),
                (Boolean) fields.getOrDefault("headers", headers),
                (Boolean) fields.getOrDefault("no_responders", noResponders),
                (Long) fields.getOrDefault("protocol", protocol),
                (Boolean) fields.getOrDefault("new_account", false)
                        || !((String) fields.getOrDefault("account", "")).isEmpty(),
                new Login(
                        (String) fields.getOrDefault("user", login.user()),
                        (String) fields.getOrDefault("pass", login.password()),
                        (String) fields.getOrDefault("auth_token", login.token()),
                        (String) fields.getOrDefault("nkey", login.nkey()),
                        (String) fields.getOrDefault("jwt", login.jwt()),
                        (String) fields.getOrDefault("sig", login.signature())),
                (String) fields.getOrDefault("name", name),
                (String) fields.getOrDefault("lang", language),
                (String) fields.getOrDefault("version", version));
    }
}
