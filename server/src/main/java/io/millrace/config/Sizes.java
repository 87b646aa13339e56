package io.millrace.config;

import java.util.Locale;

/** Whole numbers as a config spells them: {@code 4096}, {@code 64KB}, {@code 10Gi}. */
public final class Sizes {
    private static final String UNIT_LETTERS = "kmgtpe";

    private Sizes() {}

    /**
     * As in nats-server, a lone letter counts in thousands, but in 1024s when the text was quoted.
     *
     * @throws NumberFormatException if it is no such number, or does not fit 64 bits
     */
    public static long parse(String text, boolean quoted) {
        int unitAt = endOfInteger(text);
        String suffix = text.substring(unitAt).stripLeading().toLowerCase(Locale.ROOT);
        try {
            return Math.multiplyExact(Long.parseLong(text, 0, unitAt, 10), unit(suffix, quoted));
        } catch (ArithmeticException e) {
            throw new NumberFormatException("too large");
        }
    }

    private static long unit(String suffix, boolean quoted) {
        if (suffix.isEmpty()) {
            return 1;
        }
        int power = UNIT_LETTERS.indexOf(suffix.charAt(0)) + 1;
        long base = switch (suffix.substring(1)) {
            case "" -> quoted ? 1024 : 1000;
            case "b", "i", "ib" -> 1024;
            default -> 0;
        };
        if (power == 0 || base == 0) {
            throw new NumberFormatException("unknown unit");
        }
        long unit = 1;
        for (int i = 0; i < power; i++) {
            unit *= base;
        }
        return unit;
    }

    private static int endOfInteger(String text) {
        int at = text.startsWith("-") ? 1 : 0;
        while (at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9') {
            at++;
        }
        return at;
    }
}
