package io.millrace.config;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A value in a config file, after variables and includes are resolved. */
sealed interface Node {
    /** Its key decides what the text means, so {@code 2m} is two minutes or two million as the case may be. */
    record Scalar(String text, boolean quoted) implements Node {}

    record Array(List<Node> items) implements Node {}

    /**
     * Keys and their values, in the order of the file.
     *
     * @param variables the keys that a {@code $reference} used, which therefore need not be settings
     */
    record Block(Map<String, Entry> entries, Set<String> variables) implements Node {
        static Block empty() {
            return new Block(new LinkedHashMap<>(), new HashSet<>());
        }
    }

    record Entry(String key, Position keyAt, Node value, Position valueAt) {}
}
