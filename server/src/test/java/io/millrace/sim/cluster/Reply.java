package io.millrace.sim.cluster;

import io.millrace.sim.SimClient;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** What came of a request: no message at all if it timed out. */
record Reply(List<SimClient.Received> messages) {
    static final int STREAM_NOT_FOUND = 10059;
    static final int CONSUMER_NOT_FOUND = 10014;
    static final int NO_MESSAGE = 10037;

    /** The cluster is unavailable, the stream or the consumer is offline, or the disk is full. */
    private static final Set<Integer> TEMPORARY = Set.of(10008, 10118, 10194, 10119, 10077, 10047, 10023);

    SimClient.Received first() {
        return messages.get(0);
    }

    JsonNode json() {
        return first().json();
    }

    /** The API's code, or 0. */
    int error() {
        return first().payload().startsWith("{")
                ? json().path("error").path("err_code").asInt(0)
                : 0;
    }

    /** If not, the request may or may not have taken effect, or may yet. */
    boolean isDefinite() {
        return !messages.isEmpty()
                && first().status() != 503
                && !TEMPORARY.contains(error())
                && !(first().headers() + first().payload()).contains("cannot be read at the moment");
    }

    boolean isSuccess() {
        return isDefinite() && first().status() == 0 && error() == 0;
    }
}
