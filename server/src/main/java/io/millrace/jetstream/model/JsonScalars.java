package io.millrace.jetstream.model;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.module.SimpleModule;

/** Reads single values as nats-server does: nothing is coerced, and null or absence gives the type's zero. */
final class JsonScalars {
    private JsonScalars() {}

    static SimpleModule module() {
        Reader<Long> longs = new Reader<>(0L, parser -> whole(parser, Long.MIN_VALUE, Long.MAX_VALUE, "int64"));
        SimpleModule module = new SimpleModule()
                .addDeserializer(long.class, longs)
                .addDeserializer(Long.class, longs)
                .addDeserializer(int.class, new Reader<>(0, parser ->
                        (int) whole(parser, Integer.MIN_VALUE, Integer.MAX_VALUE, "int32")))
                .addDeserializer(boolean.class, new Reader<>(false, JsonScalars::truth))
                .addDeserializer(String.class, new Reader<>("", JsonScalars::text))
                .addDeserializer(Timestamp.class, new Reader<>(null, JsonScalars::time));
        for (Class<? extends WireEnum> type : List.of(
                RetentionPolicy.class,
                StorageType.class,
                DiscardPolicy.class,
                Compression.class,
                PersistMode.class,
                DeliverPolicy.class,
                AckPolicy.class,
                ReplayPolicy.class,
                PriorityPolicy.class,
                ConsumerAction.class)) {
            addEnum(module, type);
        }
        return module;
    }

    private static <E extends WireEnum> void addEnum(SimpleModule module, Class<E> type) {
        E[] constants = type.getEnumConstants();
        module.addDeserializer(type, new Reader<>(constants[0], parser -> constant(parser, constants)));
        module.addSerializer(type, new ValueSerializer<E>() {
            @Override
            public void serialize(E value, JsonGenerator out, SerializationContext context) {
                out.writeString(value.wireName());
            }

            @Override
            public boolean isEmpty(SerializationContext context, E value) {
                return value.equals(constants[0]);
            }
        });
    }

    private static long whole(JsonParser parser, long min, long max, String type) {
        if (parser.hasToken(JsonToken.VALUE_NUMBER_INT)
                && parser.getNumberType() != JsonParser.NumberType.BIG_INTEGER) {
            long value = parser.getLongValue();
            if (value >= min && value <= max) {
                return value;
            }
        }
        throw mismatch(parser, type);
    }

    private static long unsigned(JsonParser parser) {
        boolean pastLong = parser.hasToken(JsonToken.VALUE_NUMBER_INT)
                && parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
                && parser.getBigIntegerValue().shiftRight(Long.SIZE).signum() == 0;
        return pastLong ? Long.MAX_VALUE : whole(parser, 0, Long.MAX_VALUE, "uint64");
    }

    private static boolean truth(JsonParser parser) {
        if (!parser.currentToken().isBoolean()) {
            throw mismatch(parser, "bool");
        }
        return parser.getBooleanValue();
    }

    private static String text(JsonParser parser) {
        if (!parser.hasToken(JsonToken.VALUE_STRING)) {
            throw mismatch(parser, "string");
        }
        return parser.getString();
    }

    private static Timestamp time(JsonParser parser) {
        ErrorCode.INVALID_JSON.throwIf(
                !parser.hasToken(JsonToken.VALUE_STRING), "Time.UnmarshalJSON: input is not a JSON string");
        Timestamp time = Timestamp.parse(parser.getString());
        if (time == null) {
            throw ErrorCode.INVALID_JSON.exception(
                    "parsing time " + Json.quote(parser.getString()) + " as \"2006-01-02T15:04:05Z07:00\"");
        }
        return time;
    }

    private static <E extends WireEnum> E constant(JsonParser parser, E[] constants) {
        String text = parser.getString();
        for (E constant : constants) {
            if (spells(text, constant)) {
                return constant;
            }
        }
        String raw = parser.hasToken(JsonToken.VALUE_STRING) ? Json.quote(text) : text;
        throw ErrorCode.INVALID_JSON.exception(complaint(constants[0], raw));
    }

    private static boolean spells(String text, WireEnum constant) {
        if (constant == ConsumerAction.CREATE_OR_UPDATE) {
            return text.isEmpty();
        }
        return text.equals(constant.wireName())
                || (constant == PersistMode.DEFAULT && text.isEmpty())
                || (constant == DeliverPolicy.ALL && text.equals("undefined"))
                || (constant instanceof DiscardPolicy && text.equalsIgnoreCase(constant.name()));
    }

    private static String complaint(WireEnum kind, String raw) {
        if (kind instanceof Compression) {
            return "unknown compression algorithm";
        }
        if (kind instanceof PriorityPolicy) {
            return "unknown priority policy: " + raw;
        }
        return kind instanceof ConsumerAction
                ? "unknown consumer action: " + raw
                : "can not unmarshal " + Json.quote(raw);
    }

    static ApiException mismatch(JsonParser parser, String type) {
        String found = switch (parser.currentToken()) {
            case START_OBJECT -> "object";
            case START_ARRAY -> "array";
            case VALUE_STRING -> "string";
            case VALUE_TRUE, VALUE_FALSE -> "bool";
            default -> "number " + parser.getString();
        };
        return ErrorCode.INVALID_JSON.exception("json: cannot unmarshal " + found + " into field "
                + parser.streamReadContext().pathAsPointer() + " of type " + type);
    }

    private static class Reader<T> extends ValueDeserializer<T> {
        private final @Nullable T zero;
        private final Function<JsonParser, T> read;

        Reader(@Nullable T zero, Function<JsonParser, T> read) {
            this.zero = zero;
            this.read = read;
        }

        @Override
        public T deserialize(JsonParser parser, DeserializationContext context) {
            return read.apply(parser);
        }

        @Override
        public @Nullable Object getNullValue(DeserializationContext context) {
            return zero;
        }
    }

    static final class UnsignedReader extends Reader<Long> {
        UnsignedReader() {
            super(0L, JsonScalars::unsigned);
        }
    }
}
