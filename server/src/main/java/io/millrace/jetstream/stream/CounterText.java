package io.millrace.jetstream.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.Json;
import java.math.BigInteger;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How counters are written: increments, the body {@code {"val":"1"}}, and the totals of their sources. */
final class CounterText {
    /** Stands for a number of more than 18 digits, or for none. Two small numbers add up without overflow. */
    static final long NOT_SMALL = Long.MIN_VALUE;

    private static final int SMALL_DIGITS = 18;
    /** Converting a number takes time quadratic in its length. */
    private static final int MAX_DIGITS = 4096;

    private static final byte[] BODY_START = "{\"val\":\"".getBytes(US_ASCII);
    private static final byte[] BODY_END = "\"}".getBytes(US_ASCII);

    private CounterText() {}

    record Body(String val) {}

    static boolean isNumber(Slice text) {
        int from = afterSign(text.array(), text.offset(), text.end());
        for (int at = from; at < text.end(); at++) {
            if (text.array()[at] < '0' || text.array()[at] > '9') {
                return false;
            }
        }
        return from < text.end() && text.end() - from <= MAX_DIGITS;
    }

    static long small(Slice text) {
        return small(text.array(), text.offset(), text.end());
    }

    /** The total in a body exactly as {@link #body(long, ByteSink)} writes it. */
    static long smallTotal(Slice body) {
        int end = body.end() - BODY_END.length;
        boolean isPlain = body.startsWith(BODY_START) && body.array()[end] == '"' && body.array()[end + 1] == '}';
        return isPlain ? small(body.array(), body.offset() + BODY_START.length, end) : NOT_SMALL;
    }

    private static long small(byte[] array, int from, int to) {
        int digitsAt = afterSign(array, from, to);
        long magnitude = digitsAt >= to || to - digitsAt > SMALL_DIGITS ? -1 : Bytes.parseDecimal(array, digitsAt, to);
        return magnitude < 0 ? NOT_SMALL : array[from] == '-' ? -magnitude : magnitude;
    }

    private static int afterSign(byte[] array, int from, int to) {
        return from < to && (array[from] == '+' || array[from] == '-') ? from + 1 : from;
    }

    static @Nullable BigInteger number(String text) {
        return isNumber(Slice.of(text)) ? new BigInteger(text) : null;
    }

    static @Nullable BigInteger total(Slice body) {
        long small = smallTotal(body);
        try {
            return small != NOT_SMALL
                    ? BigInteger.valueOf(small)
                    : number(Json.read(body, Body.class, false).val());
        } catch (ApiException notJson) {
            return null;
        }
    }

    static ByteSink body(long total, ByteSink out) {
        out.put(BODY_START);
        return (total < 0 ? out.putByte('-') : out).putDecimal(Math.abs(total)).put(BODY_END);
    }

    static ByteSink body(String total, ByteSink out) {
        return out.put(BODY_START).put(total).put(BODY_END);
    }

    /** The last total seen of each source, by stream and subject; null if the header is malformed. */
    static @Nullable Map<String, Map<String, String>> sources(Slice header) {
        Map<String, Map<String, String>> sources = new TreeMap<>();
        try {
            Map<?, ?> streams = header.isEmpty() ? Map.of() : Json.read(header, Map.class, false);
            for (Map.Entry<?, ?> stream : streams.entrySet()) {
                if (!(stream.getValue() instanceof Map<?, ?> subjects)) {
                    return null;
                }
                Map<String, String> totals = new TreeMap<>();
                subjects.forEach((subject, total) -> totals.put(subject.toString(), String.valueOf(total)));
                sources.put(stream.getKey().toString(), totals);
            }
            return sources;
        } catch (ApiException notJson) {
            return null;
        }
    }
}
