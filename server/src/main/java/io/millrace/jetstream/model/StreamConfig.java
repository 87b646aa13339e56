package io.millrace.jetstream.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.millrace.subject.Subjects;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The settings of a stream. Once the rules have passed them, a limit of -1 means none. */
public record StreamConfig(
        String name,
        @OmitEmpty String description,
        @OmitEmpty List<String> subjects,
        RetentionPolicy retention,
        long maxConsumers,
        long maxMsgs,
        long maxBytes,
        long maxAge,
        long maxMsgsPerSubject,
        @OmitEmpty int maxMsgSize,
        DiscardPolicy discard,
        StorageType storage,
        int numReplicas,
        @OmitEmpty boolean noAck,
        @OmitEmpty long duplicateWindow,
        @OmitEmpty @Nullable Placement placement,
        @OmitEmpty @Nullable StreamSource mirror,
        @OmitEmpty List<StreamSource> sources,
        Compression compression,
        @OmitEmpty @Unsigned long firstSeq,
        @OmitEmpty @Nullable TransformConfig subjectTransform,
        @OmitEmpty @Nullable Republish republish,
        boolean allowDirect,
        boolean mirrorDirect,
        @OmitEmpty boolean discardNewPerSubject,
        boolean sealed,
        boolean denyDelete,
        boolean denyPurge,
        boolean allowRollupHdrs,
        ConsumerLimits consumerLimits,
        boolean allowMsgTtl,
        @OmitEmpty long subjectDeleteMarkerTtl,
        @OmitEmpty boolean allowMsgCounter,
        @OmitEmpty boolean allowAtomic,
        @OmitEmpty boolean allowMsgSchedules,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) PersistMode persistMode,
        @OmitEmpty boolean allowBatched,
        @OmitEmpty Map<String, String> metadata) {
    public StreamConfig {
        consumerLimits = Objects.requireNonNullElse(consumerLimits, ConsumerLimits.NONE);
        subjects = List.copyOf(subjects);
        sources = List.copyOf(sources);
        metadata = Collections.unmodifiableMap(new TreeMap<>(metadata));
    }

    static final String READS_KEY = "millrace.reads";
    static final String READS_LEADER = "leader";
    static final String READS_ANY = "any";

    /** What {@code {}} reads as: nothing set and no default applied. */
    public static final StreamConfig EMPTY = new StreamConfig(
            "",
            "",
            List.of(),
            RetentionPolicy.LIMITS,
            0,
            0,
            0,
            0,
            0,
            0,
            DiscardPolicy.OLD,
            StorageType.FILE,
            0,
            false,
            0,
            null,
            null,
            List.of(),
            Compression.NONE,
            0,
            null,
            null,
            false,
            false,
            false,
            false,
            false,
            false,
            false,
            ConsumerLimits.NONE,
            false,
            0,
            false,
            false,
            false,
            PersistMode.DEFAULT,
            false,
            Map.of());

    /** A copy with the changes that {@code edit} makes. */
    public StreamConfig with(Consumer<Draft> edit) {
        Draft draft = new Draft(this);
        edit.accept(draft);
        return draft.build();
    }

    /** Whether any replica may answer a read, though it may be behind. By default only the leader does. */
    public boolean readsFromAnyReplica() {
        return READS_ANY.equals(metadata.get(READS_KEY));
    }

    /** Whether it is the copy of a stream that is being moved here; see {@link Migration}. */
    public boolean isArriving() {
        return mirror != null && metadata.containsKey(Migration.FED_KEY);
    }

    /** The subjects that it captures or, if it is arriving, that it is going to. No other stream may have them. */
    public List<String> eventualSubjects() {
        return !isArriving()
                ? subjects
                : Arrays.stream(metadata.getOrDefault(Migration.SUBJECTS_KEY, "")
                                .split(" ", -1))
                        .filter(Subjects::isValidFilter)
                        .distinct()
                        .toList();
    }

    /** Which servers may hold the stream. */
    public record Placement(
            @OmitEmpty String cluster,
            @OmitEmpty List<String> tags,
            @OmitEmpty String preferred) {
        public static final Placement ANYWHERE = new Placement("", List.of(), "");

        public Placement {
            tags = List.copyOf(tags);
        }
    }

    /** Where stored messages are published again. With an empty {@code dest}, nowhere. */
    public record Republish(
            @OmitEmpty String src, String dest, @OmitEmpty boolean headersOnly) {}

    /** Defaults and ceilings for the stream's consumers. Zero sets none. */
    public record ConsumerLimits(
            @OmitEmpty long inactiveThreshold, @OmitEmpty long maxAckPending) {
        public static final ConsumerLimits NONE = new ConsumerLimits(0, 0);
    }

    /** A config while it is being changed. */
    public static final class Draft {
        public String name;
        public String description;
        public List<String> subjects;
        public RetentionPolicy retention;
        public long maxConsumers;
        public long maxMsgs;
        public long maxBytes;
        public long maxAge;
        public long maxMsgsPerSubject;
        public int maxMsgSize;
        public DiscardPolicy discard;
        public StorageType storage;
        public int numReplicas;
        public boolean noAck;
        public long duplicateWindow;
        public @Nullable Placement placement;
        public @Nullable StreamSource mirror;
        public List<StreamSource> sources;
        public Compression compression;
        public long firstSeq;
        public @Nullable TransformConfig subjectTransform;
        public @Nullable Republish republish;
        public boolean allowDirect;
        public boolean mirrorDirect;
        public boolean discardNewPerSubject;
        public boolean sealed;
        public boolean denyDelete;
        public boolean denyPurge;
        public boolean allowRollupHdrs;
        public ConsumerLimits consumerLimits;
        public boolean allowMsgTtl;
        public long subjectDeleteMarkerTtl;
        public boolean allowMsgCounter;
        public boolean allowAtomic;
        public boolean allowMsgSchedules;
        public PersistMode persistMode;
        public boolean allowBatched;
        public Map<String, String> metadata;

        private Draft(StreamConfig from) {
            name = from.name;
            description = from.description;
            subjects = from.subjects;
            retention = from.retention;
            maxConsumers = from.maxConsumers;
            maxMsgs = from.maxMsgs;
            maxBytes = from.maxBytes;
            maxAge = from.maxAge;
            maxMsgsPerSubject = from.maxMsgsPerSubject;
            maxMsgSize = from.maxMsgSize;
            discard = from.discard;
            storage = from.storage;
            numReplicas = from.numReplicas;
            noAck = from.noAck;
            duplicateWindow = from.duplicateWindow;
            placement = from.placement;
            mirror = from.mirror;
            sources = from.sources;
            compression = from.compression;
            firstSeq = from.firstSeq;
            subjectTransform = from.subjectTransform;
            republish = from.republish;
            allowDirect = from.allowDirect;
            mirrorDirect = from.mirrorDirect;
            discardNewPerSubject = from.discardNewPerSubject;
            sealed = from.sealed;
            denyDelete = from.denyDelete;
            denyPurge = from.denyPurge;
            allowRollupHdrs = from.allowRollupHdrs;
            consumerLimits = from.consumerLimits;
            allowMsgTtl = from.allowMsgTtl;
            subjectDeleteMarkerTtl = from.subjectDeleteMarkerTtl;
            allowMsgCounter = from.allowMsgCounter;
            allowAtomic = from.allowAtomic;
            allowMsgSchedules = from.allowMsgSchedules;
            persistMode = from.persistMode;
            allowBatched = from.allowBatched;
            metadata = from.metadata;
        }

        private StreamConfig build() {
            return new StreamConfig(
                    name,
                    description,
                    subjects,
                    retention,
                    maxConsumers,
                    maxMsgs,
                    maxBytes,
                    maxAge,
                    maxMsgsPerSubject,
                    maxMsgSize,
                    discard,
                    storage,
                    numReplicas,
                    noAck,
                    duplicateWindow,
                    placement,
                    mirror,
                    sources,
                    compression,
                    firstSeq,
                    subjectTransform,
                    republish,
                    allowDirect,
                    mirrorDirect,
                    discardNewPerSubject,
                    sealed,
                    denyDelete,
                    denyPurge,
                    allowRollupHdrs,
                    consumerLimits,
                    allowMsgTtl,
                    subjectDeleteMarkerTtl,
                    allowMsgCounter,
                    allowAtomic,
                    allowMsgSchedules,
                    persistMode,
                    allowBatched,
                    metadata);
        }
    }
}
