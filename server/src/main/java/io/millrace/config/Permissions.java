package io.millrace.config;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a user may publish and subscribe to. A rule for subscribing may name a queue group after a space.
 *
 * @param responses lets the user answer the requests that it receives, whatever else it may publish
 */
public record Permissions(
        Rules publish, Rules subscribe, @Nullable Responses responses) {
    public static final Permissions ALL = new Permissions(Rules.ALL, Rules.ALL, null);

    /** A denial wins. With {@code allow} null, all that is not denied is allowed. */
    public record Rules(@Nullable List<String> allow, List<String> deny) {
        public static final Rules ALL = new Rules(null, List.of());
    }

    /** How many replies each request may get, and for how long. A negative figure means no limit. */
    public record Responses(int most, Duration expiry) {
        public static final Responses DEFAULT = new Responses(1, Duration.ofMinutes(2));
    }
}
