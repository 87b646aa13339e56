package io.millrace.jetstream.model;

import io.millrace.io.Slice;
import io.millrace.protocol.Headers;
import java.util.HashMap;
import java.util.Map;

/** The nats-server release whose API this is, and the metadata in which streams and consumers report it. */
public final class ApiLevel {
    public static final int CURRENT = 5;
    public static final String SERVER_VERSION = "2.15.3";

    private static final String REQUIRED_KEY = "_nats.req.level";
    private static final String LEVEL_KEY = "_nats.level";
    private static final String VERSION_KEY = "_nats.ver";

    private static final byte[] REQUIRED_HEADER =
            Slice.of("Nats-Required-Api-Level").toBytes();

    private ApiLevel() {}

    /** Whether a request with this header block may be served. */
    public static boolean permits(Slice headers) {
        if (headers.isEmpty()) {
            return true;
        }
        Slice level = new Slice();
        return !Headers.find(headers, REQUIRED_HEADER, level) || satisfies(level.toString());
    }

    /** Whether a request with this value of {@code Nats-Required-Api-Level} may be served. */
    public static boolean satisfies(String required) {
        try {
            return required.isEmpty() || Long.parseLong(required) <= CURRENT;
        } catch (NumberFormatException notANumber) {
            return false;
        }
    }

    /** The metadata without what describes the server rather than the stream or consumer, as a backup holds it. */
    public static Map<String, String> withoutServer(Map<String, String> metadata) {
        Map<String, String> rest = new HashMap<>(metadata);
        rest.remove(LEVEL_KEY);
        rest.remove(VERSION_KEY);
        return rest;
    }

    static Map<String, String> metadata(StreamConfig.Draft c) {
        if (c.allowBatched) {
            return stamped(c.metadata, 4);
        }
        if (c.allowMsgCounter || c.allowAtomic || c.allowMsgSchedules || c.persistMode == PersistMode.ASYNC) {
            return stamped(c.metadata, 2);
        }
        return stamped(c.metadata, c.allowMsgTtl || c.subjectDeleteMarkerTtl > 0 ? 1 : 0);
    }

    static Map<String, String> metadata(ConsumerConfig.Draft c) {
        if (c.ackPolicy == AckPolicy.FLOW_CONTROL) {
            return stamped(c.metadata, 4);
        }
        boolean pauses = c.pauseUntil != null && !c.pauseUntil.isZero();
        return stamped(c.metadata, pauses || c.priorityPolicy != PriorityPolicy.NONE || c.priorityTimeout != 0 ? 1 : 0);
    }

    private static Map<String, String> stamped(Map<String, String> metadata, int required) {
        Map<String, String> stamped = new HashMap<>(metadata);
        stamped.put(REQUIRED_KEY, Integer.toString(required));
        stamped.put(LEVEL_KEY, Integer.toString(CURRENT));
        stamped.put(VERSION_KEY, SERVER_VERSION);
        return stamped;
    }
}
