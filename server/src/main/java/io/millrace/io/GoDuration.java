package io.millrace.io;

import java.math.BigDecimal;
import java.math.BigInteger;

/** Durations as NATS configs, headers and API texts spell them: {@code 1h30m}, {@code 1.5s}, {@code 100ms}. */
public final class GoDuration {
    private static final long MICROSECOND = 1_000;
    private static final long MILLISECOND = 1_000_000;
    private static final long SECOND = 1_000_000_000;
    private static final long MINUTE = 60 * SECOND;
    private static final long HOUR = 60 * MINUTE;

    /** Far beyond any real duration; it bounds the arithmetic on text that comes from clients. */
    private static final int MAX_LENGTH = 256;

    private GoDuration() {}

    /**
     * Reads an optional sign and then numbers, each with a unit from {@code ns us µs ms s m h}. Only 0 needs no unit.
     *
     * @throws IllegalArgumentException if the text is no duration, or one beyond 292 years
     */
    public static long parseNanos(String text) {
        boolean negative = text.startsWith("-");
        int at = negative || text.startsWith("+") ? 1 : 0;
        if (at == text.length() || text.length() > MAX_LENGTH) {
            throw invalid();
        }
        if (at == text.length() - 1 && text.charAt(at) == '0') {
            return 0;
        }
        BigInteger total = BigInteger.ZERO;
        while (at < text.length()) {
            int unitAt = endOfRun(text, at, true);
            int end = endOfRun(text, unitAt, false);
            BigDecimal unit = BigDecimal.valueOf(unitNanos(text.substring(unitAt, end)));
            total = total.add(number(text.substring(at, unitAt)).multiply(unit).toBigInteger());
            at = end;
        }
        BigInteger signed = negative ? total.negate() : total;
        if (signed.bitLength() >= Long.SIZE) {
            throw invalid();
        }
        return signed.longValue();
    }

    /** The canonical spelling: {@code 0s}, {@code 100ms}, {@code 1.5s}, {@code 1m0s}, {@code 1h0m0s}. */
    public static String format(long nanos) {
        if (nanos == 0) {
            return "0s";
        }
        // Parts are taken before the sign is dropped, because Long.MIN_VALUE has no positive twin.
        long hours = Math.abs(nanos / HOUR);
        long minutes = Math.abs(nanos % HOUR / MINUTE);
        long rest = Math.abs(nanos % MINUTE);
        String sign = nanos < 0 ? "-" : "";
        if (hours > 0) {
            return sign + hours + "h" + minutes + "m" + decimal(rest, 9) + "s";
        }
        if (minutes > 0) {
            return sign + minutes + "m" + decimal(rest, 9) + "s";
        }
        if (rest >= SECOND) {
            return sign + decimal(rest, 9) + "s";
        }
        if (rest >= MILLISECOND) {
            return sign + decimal(rest, 6) + "ms";
        }
        return rest >= MICROSECOND ? sign + decimal(rest, 3) + "µs" : sign + rest + "ns";
    }

    private static int endOfRun(String text, int from, boolean numeric) {
        int at = from;
        while (at < text.length() && isNumeric(text.charAt(at)) == numeric) {
            at++;
        }
        return at;
    }

    private static boolean isNumeric(char c) {
        return c == '.' || (c >= '0' && c <= '9');
    }

    private static BigDecimal number(String digits) {
        try {
            return new BigDecimal(digits);
        } catch (NumberFormatException e) {
            throw invalid();
        }
    }

    private static long unitNanos(String unit) {
        return switch (unit) {
            case "ns" -> 1;
            case "us", "µs", "μs" -> MICROSECOND; // the micro sign, and the Greek letter
            case "ms" -> MILLISECOND;
            case "s" -> SECOND;
            case "m" -> MINUTE;
            case "h" -> HOUR;
            default -> throw invalid();
        };
    }

    private static String decimal(long value, int scale) {
        return BigDecimal.valueOf(value, scale).stripTrailingZeros().toPlainString();
    }

    private static IllegalArgumentException invalid() {
        return new IllegalArgumentException("not a duration such as 500ms, 30s or 1h30m");
    }
}
