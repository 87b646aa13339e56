package io.millrace.jetstream.model;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The JSON of the API. Members are the components of records, named in snake case. Any thread may call. */
public final class Json {
    private static final int MAX_DEPTH = 64;
    private static final JsonMapper MAPPER = mapper();
    private static final ObjectReader LENIENT = MAPPER.reader();
    private static final ObjectReader STRICT = LENIENT.with(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

    private Json() {}

    private static JsonMapper mapper() {
        JsonFactory factory = JsonFactory.builder()
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNestingDepth(MAX_DEPTH)
                        .build())
                .build();
        JsonMapper.Builder builder = JsonMapper.builder(factory)
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .enable(
                        MapperFeature.ACCEPT_CASE_INSENSITIVE_PROPERTIES,
                        MapperFeature.INFER_RECORD_GETTERS_FROM_COMPONENTS_ONLY)
                .disable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY)
                .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
                .addModule(JsonScalars.module().addDeserializer(Requests.StreamCreate.class, new StreamCreateReader()));
        for (Class<?> neverNull : List.of(List.class, Map.class)) {
            builder.withConfigOverride(
                    neverNull, type -> type.setNullHandling(JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY)));
        }
        return builder.build();
    }

    /** Does the slow first use, so that it can overlap with the rest of a start. */
    public static void warmUp() {
        write(read(new byte[0], Requests.StreamCreate.class, true).config());
    }

    /** As {@link #warmUp}, for the creation of a consumer, which every watch and key listing waits for. */
    public static void warmUpConsumers() {
        write(read(new byte[0], Requests.ConsumerCreate.class, true).config());
        var unused = MAPPER.writerFor(ConsumerInfo.class);
    }

    public static byte[] write(Object value) {
        return MAPPER.writeValueAsBytes(value);
    }

    /** Laid out as nats-server's monitoring pages are, which scripts search line by line. */
    public static byte[] writeIndented(Object value) {
        return MAPPER.writer().with(new PageLayout()).writeValueAsBytes(value);
    }

    /** One object with the members of them all. The first has at least one. */
    static byte[] writeMerged(Object first, Object... rest) {
        return extend(Slice.of(write(first)), rest);
    }

    /** As {@link #writeMerged}, where the first has been written already. */
    static byte[] extend(Slice first, Object... rest) {
        ByteSink out = new ByteSink(1024).put(first);
        for (Object part : rest) {
            byte[] json = write(part);
            if (json.length > "{}".length()) {
                out.array()[out.size() - 1] = ',';
                out.put(json, 1, json.length - 1);
            }
        }
        return out.toBytes();
    }

    public static <T> T read(byte[] json, Class<T> type, boolean strict) {
        return read(Slice.of(json), type, strict);
    }

    /**
     * Reads an object. Blank input and {@code null} read as one without members.
     *
     * @param strict refuses unknown members
     * @throws ApiException {@link ErrorCode#INVALID_JSON}
     */
    public static <T> T read(Slice json, Class<T> type, boolean strict) {
        ObjectReader reader = (strict ? STRICT : LENIENT).forType(type);
        String text = json.toString();
        try {
            T value = text.isBlank() ? null : reader.readValue(text);
            return value == null ? reader.readValue("{}") : value;
        } catch (JacksonException refusal) {
            throw refusal.getCause() instanceof ApiException cause
                    ? cause
                    : ErrorCode.INVALID_JSON.exception(describe(refusal));
        }
    }

    private static String describe(JacksonException refusal) {
        if (refusal instanceof UnrecognizedPropertyException unknown) {
            return "json: unknown field " + quote(unknown.getPropertyName());
        }
        if (refusal instanceof UnexpectedEndOfInputException) {
            return "unexpected EOF";
        }
        if (refusal instanceof StreamConstraintsException) {
            return "exceeded max depth or length";
        }
        if (refusal instanceof MismatchedInputException) {
            return "json: cannot unmarshal the value at /"
                    + refusal.getPath().stream()
                            .map(JacksonException.Reference::getPropertyName)
                            .filter(Objects::nonNull)
                            .collect(Collectors.joining("/"));
        }
        return "invalid character"
                + (refusal.getLocation() == null
                        ? ""
                        : " at offset " + (refusal.getLocation().getCharOffset() + 1));
    }

    /** Text in double quotes, with its own quotes and control characters escaped. */
    public static String quote(String text) {
        return MAPPER.writeValueAsString(text);
    }

    private static final class StreamCreateReader extends ValueDeserializer<Requests.StreamCreate> {
        @Override
        public Requests.StreamCreate deserialize(JsonParser parser, DeserializationContext context) {
            ObjectNode members = context.readValue(parser, ObjectNode.class);
            JsonNode pedantic = members.remove("pedantic");
            return new Requests.StreamCreate(
                    context.readTreeAsValue(members, StreamConfig.class),
                    pedantic != null && !pedantic.isNull() && context.readTreeAsValue(pedantic, boolean.class));
        }
    }
}
