package io.millrace.protocol;

import io.millrace.io.Slice;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The headers of distributed tracing: W3C Trace Context, Jaeger and Zipkin. Their names are of any case. */
public final class TracingHeaders {
    private static final String TRACE_PARENT = "Traceparent";

    private TracingHeaders() {}

    /** The fields of the system that has marked the message as sampled, named as HTTP would; empty if none has. */
    public static Map<String, List<String>> ifSampled(Slice headers) {
        Map<String, List<String>> fields = fieldsOf(headers);
        String jaeger = first(fields, "Uber-Trace-Id");
        String zipkinSampled = first(fields, "X-B3-Sampled");
        String zipkin = first(fields, "B3");
        Predicate<String> wanted;
        if (!jaeger.isEmpty()) {
            wanted = name ->
                    hasSampledFlag(jaeger, ":") && (name.equals("Uber-Trace-Id") || name.startsWith("Uberctx-"));
        } else if (!zipkinSampled.isEmpty() || fields.containsKey("X-B3-Traceid")) {
            wanted = name -> (zipkinSampled.isEmpty() || zipkinSampled.equals("1")) && name.startsWith("X-B3-");
        } else if (!zipkin.isEmpty()) {
            String[] parts = zipkin.split("-", -1);
            wanted = name -> name.equals("B3") && !zipkin.equals("0") && (parts.length < 3 || !parts[2].equals("0"));
        } else {
            boolean isSampled = hasSampledFlag(first(fields, TRACE_PARENT), "-");
            wanted = name -> isSampled && (name.equals(TRACE_PARENT) || name.equals("Tracestate"));
        }
        fields.keySet().removeIf(wanted.negate());
        return fields;
    }

    /** Whether a {@code traceparent} field marks the message as sampled. */
    public static boolean hasSampledParent(Slice headers) {
        for (HeaderCursor field = new HeaderCursor().open(headers); field.next(); ) {
            if (field.name().length() == TRACE_PARENT.length()
                    && field.name().toString().equalsIgnoreCase(TRACE_PARENT)) {
                return hasSampledFlag(field.value().toString(), "-");
            }
        }
        return false;
    }

    /** The fourth of four parts is a byte in hex, with the flag in its lowest bit. */
    private static boolean hasSampledFlag(String value, String separator) {
        String[] parts = value.strip().split(separator, -1);
        return parts.length == 4 && parts[3].matches("\\p{XDigit}?[13579bdfBDF]");
    }

    private static String first(Map<String, List<String>> fields, String name) {
        return fields.getOrDefault(name, List.of("")).get(0);
    }

    private static Map<String, List<String>> fieldsOf(Slice headers) {
        Map<String, List<String>> fields = new LinkedHashMap<>();
        for (HeaderCursor field = new HeaderCursor().open(headers); field.next(); ) {
            fields.computeIfAbsent(capitalised(field.name().toString()), name -> new ArrayList<>())
                    .add(field.value().toString());
        }
        return fields;
    }

    private static String capitalised(String name) {
        char[] letters = name.toCharArray();
        for (int i = 0; i < letters.length; i++) {
            boolean beginsWord = i == 0 || letters[i - 1] == '-';
            letters[i] = beginsWord ? Character.toUpperCase(letters[i]) : Character.toLowerCase(letters[i]);
        }
        return new String(letters);
    }
}
