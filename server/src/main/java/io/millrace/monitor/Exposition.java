package io.millrace.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.io.LatencyHistogram;
import java.math.BigDecimal;
import java.util.List;
import java.util.StringJoiner;

/** Prometheus' text format. A family is declared, and the samples that follow belong to it. */
final class Exposition {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final StringBuilder text = new StringBuilder();
    private String family = "";

    Exposition gauge(String name, String help) {
        return declare(name, "gauge", help);
    }

    Exposition counter(String name, String help) {
        return declare(name + "_total", "counter", help);
    }

    /** The labels are names and values in turn. */
    Exposition sample(long value, String... labels) {
        return line("", Long.toString(value), labels);
    }

    Exposition seconds(long nanos) {
        return line("", inSeconds(nanos));
    }

    void histogram(String name, String help, LatencyHistogram histogram) {
        declare(name, "histogram", help);
        List<Long> bounds = LatencyHistogram.BOUNDS_NANOS;
        long count = 0;
        for (int bucket = 0; bucket <= bounds.size(); bucket++) {
            count += histogram.countIn(bucket);
            line(
                    "_bucket",
                    Long.toString(count),
                    "le",
                    bucket < bounds.size() ? inSeconds(bounds.get(bucket)) : "+Inf");
        }
        line("_sum", inSeconds(histogram.totalNanos()));
        line("_count", Long.toString(count));
    }

    byte[] toBytes() {
        return text.toString().getBytes(UTF_8);
    }

    private Exposition declare(String name, String type, String help) {
        family = "millrace_" + name;
        text.append("# HELP " + family + " " + help + "\n# TYPE " + family + " " + type + "\n");
        return this;
    }

    private Exposition line(String suffix, String value, String... labels) {
        StringJoiner pairs = new StringJoiner(",", "{", "}").setEmptyValue("");
        for (int at = 0; at < labels.length; at += 2) {
            String escaped =
                    labels[at + 1].replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
            pairs.add(labels[at] + "=\"" + escaped + "\"");
        }
        text.append(family + suffix + pairs + " " + value + "\n");
        return this;
    }

    private static String inSeconds(long nanos) {
        return BigDecimal.valueOf(nanos, 9).stripTrailingZeros().toPlainString();
    }
}
