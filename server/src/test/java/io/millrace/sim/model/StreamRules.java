package io.millrace.sim.model;

import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;

/** The part of a stream's config that the model knows. A limit of 0 is none. */
public final class StreamRules {
    public String storage = "file";
    public String retention = "limits";
    public String compression = "none";
    public boolean discardNew;
    public boolean discardNewPerSubject;
    public long maxMsgs;
    public long maxBytes;
    public long maxMsgsPerSubject;
    public long maxMsgSize;
    public boolean counts;
    public boolean allowsTtl;
    public boolean allowsSchedules;
    public Duration markerTtl = Duration.ZERO;
    public Duration maxAge = Duration.ZERO;
    public Duration duplicateWindow = Duration.ofMinutes(30);

    public boolean isInMemory() {
        return storage.equals("memory");
    }

    /** Schedules and counters rule out discarding new messages, and the age of a message that the server makes is not foreseen. */
    void dropConflicts() {
        retention = counts ? "limits" : retention;
        discardNew &= !allowsSchedules && !counts;
        discardNewPerSubject &= discardNew;
        maxAge = allowsSchedules || !markerTtl.isZero() ? Duration.ZERO : maxAge;
    }

    /** As the API takes it, and gives it back. */
    Map<String, Object> toConfig(String name) {
        Map<String, Object> config = new TreeMap<>();
        config.put("name", name);
        config.put("subjects", new String[] {name + ".>"});
        config.put("storage", storage);
        config.put("retention", retention);
        config.put("compression", compression);
        config.put("discard", discardNew ? "new" : "old");
        config.put("max_msgs", limit(maxMsgs));
        config.put("max_bytes", limit(maxBytes));
        config.put("max_msgs_per_subject", limit(maxMsgsPerSubject));
        config.put("max_msg_size", limit(maxMsgSize));
        config.put("max_age", maxAge.toNanos());
        config.put("duplicate_window", duplicateWindow.toNanos());
        config.put("allow_rollup_hdrs", true);
        config.put("allow_direct", true);
        config.put("allow_atomic", true);
        config.put("allow_batched", true);
        if (counts) {
            config.put("allow_msg_counter", true);
        }
        if (discardNewPerSubject) {
            config.put("discard_new_per_subject", true);
        }
        if (allowsTtl) {
            config.put("allow_msg_ttl", true);
            config.put("allow_msg_schedules", allowsSchedules);
            config.put("subject_delete_marker_ttl", markerTtl.toNanos());
        }
        return config;
    }

    private static long limit(long value) {
        return value == 0 ? -1 : value;
    }
}
