package io.millrace.config;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is published to {@code source} goes to one of the destinations instead. */
public record Mapping(String source, List<Destination> destinations) {

    /**
     * Where a share of the messages goes.
     *
     * @param subject may use the wildcards of the source, as {@code $1} or through the functions of a subject transform
     * @param weight the percentage of messages, from 0 to 100
     * @param cluster the only cluster in which it applies; null for those that have no destination of their own
     */
    public record Destination(
            String subject, int weight, @Nullable String cluster) {}

    public static Mapping of(String source, String destination) {
        return new Mapping(source, List.of(new Destination(destination, 100, null)));
    }
}
