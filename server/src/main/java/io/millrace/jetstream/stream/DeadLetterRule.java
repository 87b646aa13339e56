package io.millrace.jetstream.stream;

import io.millrace.jetstream.model.OmitEmpty;
import java.util.List;

/** Where a consumer sends the messages that it gives up. Without filters it takes every subject. */
public record DeadLetterRule(
        String stream, String consumer, @OmitEmpty List<String> filters, String subject) {
    public static List<DeadLetterRule> allOf(Stream stream) {
        return stream.machine.consumers.all().stream()
                .filter(each -> !each.options.deadLetter().isEmpty())
                .map(each ->
                        new DeadLetterRule(stream.name(), each.name, each.config.filters(), each.options.deadLetter()))
                .toList();
    }
}
