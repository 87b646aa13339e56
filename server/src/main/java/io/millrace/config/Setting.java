package io.millrace.config;

import io.millrace.config.Node.Array;
import io.millrace.config.Node.Block;
import io.millrace.config.Node.Entry;
import io.millrace.config.Node.Scalar;
import io.millrace.io.GoDuration;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A value that the user gave, read as the type that its key calls for.
 *
 * @param name the key or flag as the user spelled it
 */
record Setting(String name, Node node, Position position) {

    static Setting of(Entry entry) {
        return new Setting(entry.key(), entry.value(), entry.valueAt());
    }

    /** A part of this value, such as the port of an address, for which errors still point here. */
    Setting part(String text) {
        return new Setting(name, new Scalar(text, false), position);
    }

    ConfigException mustBe(String expectation) {
        return position.error(name + " must be " + expectation);
    }

    String text() {
        return scalar("a single value, not a block or an array").text();
    }

    boolean isFalse() {
        return node instanceof Scalar scalar && Boolean.FALSE.equals(truth(scalar.text()));
    }

    boolean bool() {
        Boolean truth = truth(scalar("true or false").text());
        if (truth == null) {
            throw mustBe("true or false");
        }
        return truth;
    }

    long number(long min, long max) {
        Scalar scalar = scalar("a number");
        try {
            long number = Sizes.parse(scalar.text(), scalar.quoted());
            if (number >= min && number <= max) {
                return number;
            }
        } catch (NumberFormatException e) {
            throw mustBe("a whole number that fits 64 bits, such as 4096, 64KB or 10Gi");
        }
        throw mustBe(max == Long.MAX_VALUE ? "at least " + min : "between " + min + " and " + max);
    }

    /** Not negative. A number without a unit counts seconds. */
    Duration duration() {
        String expectation = "a duration such as 500ms, 30s or 1h30m";
        String text = scalar(expectation).text();
        long nanos;
        try {
            nanos = GoDuration.parseNanos(text.matches("-?[0-9]+(\\.[0-9]+)?") ? text + "s" : text);
        } catch (IllegalArgumentException e) {
            throw mustBe(expectation);
        }
        if (nanos < 0) {
            throw mustBe("zero or more");
        }
        return Duration.ofNanos(nanos);
    }

    Path path() {
        String text = text();
        if (text.indexOf('\n') >= 0 || text.indexOf('\r') >= 0 || text.indexOf('\t') >= 0) {
            throw mustBe("a path without tabs or line breaks; put one with backslashes in 'single quotes'");
        }
        try {
            return Path.of(text).toAbsolutePath();
        } catch (InvalidPathException e) {
            throw mustBe("a path (" + e.getReason() + ")");
        }
    }

    /** This is the user. A secret that failed to reach its variable must not leave the door open. */
    Credentials withPassword(@Nullable Setting password) {
        if (text().isEmpty()) {
            throw mustBe("a name that is not empty");
        } else if (password == null || password.text().isEmpty()) {
            throw mustBe("given together with a password that is not empty");
        } else if (password.text().matches("\\$2[abxy]?\\$[0-9]{2}\\$.*")) {
            throw password.position.error("bcrypt passwords are not supported yet");
        }
        return new Credentials(text(), password.text());
    }

    /** A secret that failed to reach its variable must not leave the door open. */
    String secret() {
        if (text().isEmpty()) {
            throw mustBe("a secret that is not empty");
        } else if (text().matches("\\$2[abxy]?\\$[0-9]{2}\\$.*") && !Credentials.isBcrypt(text())) {
            throw mustBe("a whole bcrypt hash, of 60 characters");
        }
        return text();
    }

    Block block() {
        if (node instanceof Block block) {
            return block;
        }
        throw mustBe("a block in { }");
    }

    /** A single value counts as an array of one. */
    List<Setting> items() {
        return node instanceof Array array
                ? array.items().stream()
                        .map(item -> new Setting("each of " + name, item, position))
                        .toList()
                : List.of(this);
    }

    private Scalar scalar(String expectation) {
        if (node instanceof Scalar scalar) {
            return scalar;
        }
        throw mustBe(expectation);
    }

    private static @Nullable Boolean truth(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "enabled", "enable" -> true;
            case "false", "no", "off", "disabled", "disable" -> false;
            default -> null;
        };
    }
}
