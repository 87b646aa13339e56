package io.millrace.jetstream.model;

import io.millrace.config.Spelling;
import java.util.List;
import java.util.Map;

/** The {@code millrace.*} keys that the metadata of a stream or of a consumer may have. */
record OptionKeys(String owner, ErrorCode refusal, List<String> keys) {
    static final OptionKeys STREAM = new OptionKeys(
            "stream",
            ErrorCode.STREAM_INVALID_CONFIG,
            List.of(StreamConfig.READS_KEY, TierOptions.BYTES_KEY, TierOptions.AGE_KEY));
    static final OptionKeys CONSUMER = new OptionKeys(
            "consumer",
            ErrorCode.CONSUMER_CREATE,
            List.of(ConsumerOptions.DEAD_LETTER_KEY, ConsumerOptions.NAK_KEY, ConsumerOptions.ORDER_BY_KEY));

    private static final String PREFIX = "millrace.";
    private static final int MOST_SHOWN = 128;

    /** The prefix counts in any case, so that {@code Millrace.nak} is not ignored. */
    void refuseUnknown(Map<String, String> metadata) {
        for (String key : metadata.keySet()) {
            if (key.regionMatches(true, 0, PREFIX, 0, PREFIX.length()) && !takes(key)) {
                throw refusal.exception("unknown " + owner + " metadata key " + shown(key) + "; " + advice(key));
            }
        }
    }

    ApiException badValue(String key, String value, String expected) {
        return refusal.exception(owner + " metadata " + key + " must be " + expected + ", not " + shown(value));
    }

    private boolean takes(String key) {
        return keys.contains(key) || (equals(STREAM) && Migration.KEYS.contains(key));
    }

    private String advice(String unknown) {
        OptionKeys other = equals(STREAM) ? CONSUMER : STREAM;
        if (other.keys.contains(unknown)) {
            return "it belongs on a " + other.owner;
        }
        String nearest = Spelling.nearest(
                unknown.substring(PREFIX.length()),
                keys.stream().map(key -> key.substring(PREFIX.length())).toList());
        return nearest == null ? "there are " + String.join(", ", keys) : "did you mean " + PREFIX + nearest + "?";
    }

    private static String shown(String text) {
        return Json.quote(text.length() > MOST_SHOWN ? text.substring(0, MOST_SHOWN) + "..." : text);
    }
}
