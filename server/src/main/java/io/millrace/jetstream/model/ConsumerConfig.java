package io.millrace.jetstream.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The settings of a consumer. */
public record ConsumerConfig(
        @OmitEmpty String durableName,
        @OmitEmpty String name,
        @OmitEmpty String description,
        DeliverPolicy deliverPolicy,
        @OmitEmpty @Unsigned long optStartSeq,
        @OmitEmpty @Nullable Timestamp optStartTime,
        AckPolicy ackPolicy,
        @OmitEmpty long ackWait,
        @OmitEmpty long maxDeliver,
        @OmitEmpty List<Long> backoff,
        @OmitEmpty String filterSubject,
        @OmitEmpty List<String> filterSubjects,
        ReplayPolicy replayPolicy,
        @OmitEmpty @Unsigned long rateLimitBps,
        @OmitEmpty String sampleFreq,
        @OmitEmpty long maxWaiting,
        @OmitEmpty long maxAckPending,
        @OmitEmpty boolean flowControl,
        @OmitEmpty boolean headersOnly,
        @OmitEmpty long maxBatch,
        @OmitEmpty long maxExpires,
        @OmitEmpty long maxBytes,
        @OmitEmpty String deliverSubject,
        @OmitEmpty String deliverGroup,
        @OmitEmpty long idleHeartbeat,
        @OmitEmpty long inactiveThreshold,
        int numReplicas,
        @OmitEmpty boolean memStorage,
        @OmitEmpty boolean direct,
        @OmitEmpty boolean sourcing,
        @OmitEmpty Map<String, String> metadata,
        @OmitEmpty @Nullable Timestamp pauseUntil,
        @OmitEmpty List<String> priorityGroups,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) PriorityPolicy priorityPolicy,
        @OmitEmpty long priorityTimeout) {
    public ConsumerConfig {
        backoff = List.copyOf(backoff);
        filterSubjects = List.copyOf(filterSubjects);
        metadata = Collections.unmodifiableMap(new TreeMap<>(metadata));
        priorityGroups = List.copyOf(priorityGroups);
    }

    /** What {@code {}} reads as: nothing set and no default applied. */
    public static final ConsumerConfig EMPTY = new ConsumerConfig(
            "",
            "",
            "",
            DeliverPolicy.ALL,
            0,
            null,
            AckPolicy.NONE,
            0,
            0,
            List.of(),
            "",
            List.of(),
            ReplayPolicy.INSTANT,
            0,
            "",
            0,
            0,
            false,
            false,
            0,
            0,
            0,
            "",
            "",
            0,
            0,
            0,
            false,
            false,
            false,
            Map.of(),
            null,
            List.of(),
            PriorityPolicy.NONE,
            0);

    /** A copy with the changes that {@code edit} makes. */
    public ConsumerConfig with(Consumer<Draft> edit) {
        Draft draft = new Draft(this);
        edit.accept(draft);
        return draft.build();
    }

    public boolean isDurable() {
        return !durableName.isEmpty();
    }

    public boolean isPush() {
        return !deliverSubject.isEmpty();
    }

    /** The filters, whichever member holds them. None selects every message. */
    public List<String> filters() {
        return filterSubject.isEmpty() ? filterSubjects : List.of(filterSubject);
    }

    /**
     * How many acknowledgements in a hundred are reported as a metric.
     *
     * @throws NumberFormatException only for a config that the rules have not passed
     */
    public long samplePercent() {
        return sampleFreq.isEmpty() ? 0 : Long.parseLong(sampleFreq.replaceFirst("%$", ""));
    }

    /** A config while it is being changed. */
    public static final class Draft {
        public String durableName;
        public String name;
        public String description;
        public DeliverPolicy deliverPolicy;
        public long optStartSeq;
        public @Nullable Timestamp optStartTime;
        public AckPolicy ackPolicy;
        public long ackWait;
        public long maxDeliver;
        public List<Long> backoff;
        public String filterSubject;
        public List<String> filterSubjects;
        public ReplayPolicy replayPolicy;
        public long rateLimitBps;
        public String sampleFreq;
        public long maxWaiting;
        public long maxAckPending;
        public boolean flowControl;
        public boolean headersOnly;
        public long maxBatch;
        public long maxExpires;
        public long maxBytes;
        public String deliverSubject;
        public String deliverGroup;
        public long idleHeartbeat;
        public long inactiveThreshold;
        public int numReplicas;
        public boolean memStorage;
        public boolean direct;
        public boolean sourcing;
        public Map<String, String> metadata;
        public @Nullable Timestamp pauseUntil;
        public List<String> priorityGroups;
        public PriorityPolicy priorityPolicy;
        public long priorityTimeout;

        private Draft(ConsumerConfig from) {
            durableName = from.durableName;
            name = from.name;
            description = from.description;
            deliverPolicy = from.deliverPolicy;
            optStartSeq = from.optStartSeq;
            optStartTime = from.optStartTime;
            ackPolicy = from.ackPolicy;
            ackWait = from.ackWait;
            maxDeliver = from.maxDeliver;
            backoff = from.backoff;
            filterSubject = from.filterSubject;
            filterSubjects = from.filterSubjects;
            replayPolicy = from.replayPolicy;
            rateLimitBps = from.rateLimitBps;
            sampleFreq = from.sampleFreq;
            maxWaiting = from.maxWaiting;
            maxAckPending = from.maxAckPending;
            flowControl = from.flowControl;
            headersOnly = from.headersOnly;
            maxBatch = from.maxBatch;
            maxExpires = from.maxExpires;
            maxBytes = from.maxBytes;
            deliverSubject = from.deliverSubject;
            deliverGroup = from.deliverGroup;
            idleHeartbeat = from.idleHeartbeat;
            inactiveThreshold = from.inactiveThreshold;
            numReplicas = from.numReplicas;
            memStorage = from.memStorage;
            direct = from.direct;
            sourcing = from.sourcing;
            metadata = from.metadata;
            pauseUntil = from.pauseUntil;
            priorityGroups = from.priorityGroups;
            priorityPolicy = from.priorityPolicy;
            priorityTimeout = from.priorityTimeout;
        }

        private ConsumerConfig build() {
            return new ConsumerConfig(
                    durableName,
                    name,
                    description,
                    deliverPolicy,
                    optStartSeq,
                    optStartTime,
                    ackPolicy,
                    ackWait,
                    maxDeliver,
                    backoff,
                    filterSubject,
                    filterSubjects,
                    replayPolicy,
                    rateLimitBps,
                    sampleFreq,
                    maxWaiting,
                    maxAckPending,
                    flowControl,
                    headersOnly,
                    maxBatch,
                    maxExpires,
                    maxBytes,
                    deliverSubject,
                    deliverGroup,
                    idleHeartbeat,
                    inactiveThreshold,
                    numReplicas,
                    memStorage,
                    direct,
                    sourcing,
                    metadata,
                    pauseUntil,
                    priorityGroups,
                    priorityPolicy,
                    priorityTimeout);
        }
    }
}
