package io.millrace.jetstream.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The cause and the fix of each error. They are read from {@code errors.txt} at the first error, and not at start. */
final class ErrorTable {
    private static final Map<Integer, List<Row>> BY_NUMBER = read();

    /** @param words what a description must have for this row to apply; empty in a code's first row */
    record Row(String words, String cause, String fix) {}

    private ErrorTable() {}

    static List<Row> rowsOf(int number) {
        return BY_NUMBER.getOrDefault(number, List.of());
    }

    /** Empty for an error that only a server of another release knows. */
    static String fixFor(ApiError error) {
        List<Row> rows = rowsOf(error.errCode());
        for (int i = 1; i < rows.size(); i++) {
            if (error.description().contains(rows.get(i).words)) {
                return rows.get(i).fix;
            }
        }
        return rows.isEmpty() ? "" : rows.get(0).fix;
    }

    private static Map<Integer, List<Row>> read() {
        Map<Integer, List<Row>> table = new HashMap<>();
        for (String line : text().lines().toList()) {
            if (!line.isEmpty() && !line.startsWith("#")) {
                String[] cells = line.split("\\|", 3);
                String[] key = cells[0].split(":", 2);
                table.computeIfAbsent(ErrorCode.valueOf(key[0].strip()).number(), number -> new ArrayList<>())
                        .add(new Row(key.length > 1 ? key[1].strip() : "", cells[1].strip(), cells[2].strip()));
            }
        }
        return Map.copyOf(table);
    }

    private static String text() {
        try (InputStream in = Objects.requireNonNull(ErrorTable.class.getResourceAsStream("errors.txt"))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
