package io.millrace.cli;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;

/**
 * The line format of nats-server, which log shippers parse: {@code [pid] 2027/01/31 02:00:00.000000 [INF] text}.
 *
 * @param zone null leaves the time out
 */
record LogFormat(long pid, @Nullable TimeZone zone) {
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    String line(long epochNanos, String label, String message, @Nullable Throwable cause) {
        StringBuilder line = new StringBuilder(128).append('[').append(pid).append("] ");
        if (zone != null) {
            appendTime(line, epochNanos, zone);
        }
        line.append('[').append(label).append("] ").append(escape(message)).append('\n');
        if (cause != null) {
            StringWriter trace = new StringWriter();
            cause.printStackTrace(new PrintWriter(trace));
            trace.toString()
                    .lines()
                    .forEach(frame ->
                            line.append("    ").append(escape(frame.strip())).append('\n'));
        }
        return line.toString();
    }

    /** Names and payloads come from clients, who must not be able to forge a line or steer a terminal. */
    static String escape(String text) {
        StringBuilder escaped = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            switch (c) {
                case '\n' -> escaped.append("\\n");
                case '\r' -> escaped.append("\\r");
                case '\t' -> escaped.append("\\t");
                default -> escaped.append(isControl(c) ? "\\u" + HexFormat.of().toHexDigits(c) : c);
            }
        }
        return escaped.toString();
    }

    private static boolean isControl(char c) {
        int type = Character.getType(c);
        return type == Character.CONTROL
                || type == Character.FORMAT
                || type == Character.LINE_SEPARATOR
                || type == Character.PARAGRAPH_SEPARATOR;
    }

    /** By hand, because DateTimeFormatter is slow to load and the first line is on the way to being ready. */
    private static void appendTime(StringBuilder line, long epochNanos, TimeZone zone) {
        long localSeconds = epochNanos / NANOS_PER_SECOND + zone.getOffset(epochNanos / 1_000_000) / 1000;
        LocalDateTime time = LocalDateTime.ofEpochSecond(localSeconds, 0, ZoneOffset.UTC);
        appendDigits(line, time.getYear(), 4, '/');
        appendDigits(line, time.getMonthValue(), 2, '/');
        appendDigits(line, time.getDayOfMonth(), 2, ' ');
        appendDigits(line, time.getHour(), 2, ':');
        appendDigits(line, time.getMinute(), 2, ':');
        appendDigits(line, time.getSecond(), 2, '.');
        appendDigits(line, epochNanos % NANOS_PER_SECOND / 1000, 6, ' ');
    }

    private static void appendDigits(StringBuilder line, long number, int width, char separator) {
        String digits = Long.toString(number);
        line.append("0".repeat(width - digits.length())).append(digits).append(separator);
    }
}
