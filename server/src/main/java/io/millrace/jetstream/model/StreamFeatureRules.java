package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.STREAM_INVALID_CONFIG;

/** Which of a stream's features go together, and which bring others with them. */
final class StreamFeatureRules {
    private static final long SHORTEST_MARKER_TTL = 1_000_000_000L;

    private StreamFeatureRules() {}

    static void apply(StreamConfig.Draft c, boolean pedantic) {
        refuse(c.denyPurge && c.allowRollupHdrs, "roll-ups require the purge permission");
        if (c.allowMsgCounter) {
            counters(c);
        }
        if (c.discardNewPerSubject) {
            discardNewPerSubject(c);
        }
        if (c.subjectDeleteMarkerTtl != 0) {
            deleteMarkers(c, pedantic);
        }
        if (c.allowMsgSchedules) {
            schedules(c, pedantic);
        }
        if (c.persistMode == PersistMode.ASYNC) {
            asyncPersistence(c);
        }
    }

    private static void counters(StreamConfig.Draft c) {
        refuse(c.discard == DiscardPolicy.NEW, "counter stream cannot use discard new");
        refuse(c.allowMsgTtl, "counter stream cannot use message TTLs");
        refuse(c.allowMsgSchedules, "counter stream cannot use message schedules");
        refuse(c.retention != RetentionPolicy.LIMITS, "counter stream can only use limits retention");
    }

    private static void discardNewPerSubject(StreamConfig.Draft c) {
        refuse(c.discard != DiscardPolicy.NEW, "discard new per subject requires discard new policy to be set");
        refuse(c.maxMsgsPerSubject <= 0, "discard new per subject requires max msgs per subject > 0");
    }

    private static void deleteMarkers(StreamConfig.Draft c, boolean pedantic) {
        refuse(c.subjectDeleteMarkerTtl < 0, "subject delete marker TTL must not be negative");
        refuse(c.subjectDeleteMarkerTtl < SHORTEST_MARKER_TTL, "subject delete marker TTL must be at least 1 second");
        refuse(pedantic && !c.allowMsgTtl, "subject delete marker cannot be set if message TTLs are disabled");
        c.allowMsgTtl = true;
        needRollups(c, pedantic, "subject delete marker");
    }

    private static void schedules(StreamConfig.Draft c, boolean pedantic) {
        refuse(c.discard == DiscardPolicy.NEW, "message scheduling cannot use discard new");
        needRollups(c, pedantic, "message scheduling");
    }

    private static void needRollups(StreamConfig.Draft c, boolean pedantic, String feature) {
        refuse(pedantic && !c.allowRollupHdrs, feature + " cannot be set if roll-ups are disabled");
        c.allowRollupHdrs = true;
        c.denyPurge = false;
    }

    private static void asyncPersistence(StreamConfig.Draft c) {
        refuse(c.storage != StorageType.FILE, "async persist mode is only supported on file storage");
        refuse(c.numReplicas > 1, "async persist mode is not supported on replicated streams");
        refuse(c.allowAtomic, "async persist mode is not supported with atomic batch publish");
    }

    private static void refuse(boolean broken, String reason) {
        STREAM_INVALID_CONFIG.throwIf(broken, reason);
    }
}
