package io.millrace.s3;

import io.millrace.io.Bucket;
import java.time.Duration;

/**
 * How long the service is waited for. Tests shrink these.
 *
 * @param silence for which no byte may move, at first
 * @param whole for a call with its retry, or for a download
 */
record Timeouts(Duration connect, Duration silence, Duration whole) {
    /** The last half minute is for a request to notice that it is given up. */
    static final Timeouts STANDARD =
            new Timeouts(Duration.ofSeconds(3), Duration.ofSeconds(10), Bucket.LONGEST_REQUEST.minusSeconds(30));
}
