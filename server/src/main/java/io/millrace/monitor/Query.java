package io.millrace.monitor;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The options of a request for a report. An empty value counts as none. */
public record Query(Map<String, List<String>> options) {
    /** An option with a value of the wrong kind, or that rules this server out. The message is nats-server's. */
    public static final class BadOption extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final boolean isMalformed;

        BadOption(String message) {
            super(message);
            isMalformed = false;
        }

        BadOption(String kind, String name, String parser, String value) {
            super("Error decoding %s for '%s': strconv.%s: parsing \"%s\": invalid syntax"
                    .formatted(kind, name, parser, value));
            isMalformed = true;
        }

        boolean isMalformed() {
            return isMalformed;
        }

        boolean rulesThisServerOut() {
            return String.valueOf(getMessage()).startsWith("filtered response");
        }
    }

    Query with(String name, String value) {
        Map<String, List<String>> changed = new HashMap<>(options);
        changed.put(name, List.of(value));
        return new Query(changed);
    }

    List<String> texts(String name) {
        return options.getOrDefault(name, List.of());
    }

    String text(String name) {
        return options.getOrDefault(name, List.of("")).get(0);
    }

    boolean flag(String name) {
        return switch (text(name)) {
            case "1", "t", "T", "true", "True", "TRUE" -> true;
            case "", "0", "f", "F", "false", "False", "FALSE" -> false;
            default -> throw new BadOption("boolean", name, "ParseBool", text(name));
        };
    }

    long id(String name) {
        try {
            return text(name).isEmpty() ? 0 : Long.parseUnsignedLong(text(name));
        } catch (NumberFormatException e) {
            throw new BadOption("uint64", name, "ParseUint", text(name));
        }
    }

    long number(String name) {
        try {
            return text(name).isEmpty() ? 0 : Long.parseLong(text(name));
        } catch (NumberFormatException e) {
            throw new BadOption("int", name, "Atoi", text(name));
        }
    }
}
