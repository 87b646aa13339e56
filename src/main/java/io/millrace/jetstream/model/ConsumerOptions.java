package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.CONSUMER_CREATE;
import static io.millrace.jetstream.model.OptionKeys.CONSUMER;

import io.millrace.subject.Subjects;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a consumer's {@code millrace.*} metadata asks for.
 *
 * @param deadLetter where messages go that run out of deliveries or are terminated, or an empty string
 */
public record ConsumerOptions(
        String deadLetter, boolean nakBacksOff, @Nullable OrderBy orderBy) {
    public static final String DEAD_LETTER_KEY = "millrace.dead_letter";
    public static final String NAK_KEY = "millrace.nak";
    public static final String ORDER_BY_KEY = "millrace.order_by";

    private static final String BACKOFF = "backoff";

    /** A value that {@link #check} would refuse counts as none: a store may hold one from before the key was known. */
    public static ConsumerOptions of(ConsumerConfig config) {
        Map<String, String> metadata = config.metadata();
        String deadLetter = metadata.getOrDefault(DEAD_LETTER_KEY, "");
        String orderBy = metadata.get(ORDER_BY_KEY);
        return new ConsumerOptions(
                Subjects.isValidLiteral(deadLetter) ? deadLetter : "",
                BACKOFF.equals(metadata.get(NAK_KEY)) && !config.backoff().isEmpty(),
                orderBy == null ? null : OrderBy.parse(orderBy));
    }

    /** Refuses an unknown key or a bad value, by name. */
    public static void check(ConsumerConfig config) {
        Map<String, String> metadata = config.metadata();
        CONSUMER.refuseUnknown(metadata);
        ConsumerOptions options = of(config);
        String deadLetter = metadata.get(DEAD_LETTER_KEY);
        if (deadLetter != null && options.deadLetter.isEmpty()) {
            throw CONSUMER.badValue(DEAD_LETTER_KEY, deadLetter, "a subject without wildcards");
        }
        String nak = metadata.get(NAK_KEY);
        if (nak != null && !nak.equals(BACKOFF)) {
            throw CONSUMER.badValue(NAK_KEY, nak, "\"" + BACKOFF + "\"");
        }
        CONSUMER_CREATE.throwIf(
                nak != null && !options.nakBacksOff, "consumer metadata " + NAK_KEY + " needs a backoff list");
        String orderBy = metadata.get(ORDER_BY_KEY);
        if (orderBy != null && options.orderBy == null) {
            throw CONSUMER.badValue(ORDER_BY_KEY, orderBy, "\"subject\", \"token:N\" from 1, or \"header:Name\"");
        }
    }

    /** Whether the consumer logs commands that a server with an earlier cluster format cannot follow. */
    public boolean needsOwnCommands() {
        return !deadLetter.isEmpty() || orderBy != null;
    }
}
