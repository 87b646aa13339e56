package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.CONSUMER_CREATE;
import static io.millrace.jetstream.model.OptionKeys.CONSUMER;

import io.millrace.subject.Subjects;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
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
    private static final Set<String> RESERVED =
            Set.of("$JS", "$JSC", "$SYS", "$KV", "$O", "$OBJ", "$NRG", "$MQTT", "$GR", "_GR_", "_R_");

    /** A value that {@link #check} would refuse counts as none: a store may hold one from before the key was known. */
    public static ConsumerOptions of(ConsumerConfig config) {
        Map<String, String> metadata = config.metadata();
        String deadLetter = metadata.getOrDefault(DEAD_LETTER_KEY, "");
        String orderBy = metadata.get(ORDER_BY_KEY);
        return new ConsumerOptions(
                isOrdinary(deadLetter) && takesAcks(config) ? deadLetter : "",
                BACKOFF.equals(metadata.get(NAK_KEY)) && !config.backoff().isEmpty(),
                orderBy == null || config.ackPolicy() != AckPolicy.EXPLICIT ? null : OrderBy.parse(orderBy));
    }

    /** Whether it is a subject that could be published to, and to which servers and their buckets give no meaning. */
    private static boolean isOrdinary(String subject) {
        return Subjects.isValidLiteral(subject) && !RESERVED.contains(subject.split("\\.", 2)[0]);
    }

    private static boolean takesAcks(ConsumerConfig config) {
        return config.ackPolicy() == AckPolicy.EXPLICIT || config.ackPolicy() == AckPolicy.ALL;
    }

    /** Refuses an unknown key or a bad value, by name. */
    public static void check(ConsumerConfig config) {
        Map<String, String> metadata = config.metadata();
        CONSUMER.refuseUnknown(metadata);
        ConsumerOptions options = of(config);
        String deadLetter = metadata.get(DEAD_LETTER_KEY);
        if (deadLetter != null && !isOrdinary(deadLetter)) {
            throw CONSUMER.badValue(DEAD_LETTER_KEY, deadLetter, "a subject without wildcards, and not a reserved one");
        }
        CONSUMER_CREATE.throwIf(
                deadLetter != null && !takesAcks(config),
                "consumer metadata " + DEAD_LETTER_KEY + " needs ack_policy explicit or all");
        String nak = metadata.get(NAK_KEY);
        if (nak != null && !nak.equals(BACKOFF)) {
            throw CONSUMER.badValue(NAK_KEY, nak, "\"" + BACKOFF + "\"");
        }
        CONSUMER_CREATE.throwIf(
                nak != null && !options.nakBacksOff, "consumer metadata " + NAK_KEY + " needs a backoff list");
        String orderBy = metadata.get(ORDER_BY_KEY);
        CONSUMER_CREATE.throwIf(
                orderBy != null && config.ackPolicy() != AckPolicy.EXPLICIT,
                "consumer metadata " + ORDER_BY_KEY + " needs explicit acks");
        if (orderBy != null && options.orderBy == null) {
            throw CONSUMER.badValue(ORDER_BY_KEY, orderBy, "\"subject\", \"token:N\" from 1, or \"header:Name\"");
        }
    }

    /** Refuses another key for a consumer, whose outstanding messages might then share one. */
    public void checkUpdateTo(ConsumerConfig next) {
        CONSUMER_CREATE.throwIf(
                !Objects.equals(orderBy, of(next).orderBy),
                "consumer metadata " + ORDER_BY_KEY + " can not be updated");
    }

    /** Whether the consumer logs commands that a server with an earlier cluster format cannot follow. */
    public boolean needsOwnCommands() {
        return !deadLetter.isEmpty() || orderBy != null;
    }
}
