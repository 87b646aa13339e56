package io.millrace.jetstream.stream;

import static io.millrace.jetstream.model.ErrorCode.STREAM_RESTORE;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.ConsumerConfigRules;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.RetentionPolicy;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.store.MessageStore;
import io.millrace.store.ShardStore;
import io.millrace.store.StreamStorage;
import io.millrace.store.Uploader;
import io.millrace.store.record.RecordView;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fills a new stream with messages and consumers that were stored elsewhere. It belongs to the stream's shard.
 *
 * <p>Until the last step the stream is not started, and has a config under which nothing is removed and no header rolls
 * anything up. So loading is logged and replayed like any publishing. That config also marks it as unfinished.
 */
public final class StreamLoader implements MessageSink {
    private static final Logger LOG = LoggerFactory.getLogger(StreamLoader.class);
    /** Far beyond any real stream, and far from overflow. */
    static final long MAX_SEQUENCE = 1L << 62;

    private static final int MAX_HEADER_BYTES = 0xffff;
    /** A set of sequences takes about this much heap for each run of 1,024 that has a gap. */
    private static final int SPARSE_RUN_BYTES = 200;

    private static final int RUN_SHIFT = 10;

    private static final Duration UPLOAD_PATIENCE = Duration.ofSeconds(30);
    /** No config that has passed the rules has this. */
    private static final int UNFINISHED_REPLICAS = -1;

    private final Stream stream;
    private final StreamMachine machine;
    private final MessageStore messages;
    private final StreamConfig config;
    private long lastSparseRun = -1;
    private long sparseBytes;

    /**
     * The state of the uploads at one moment.
     *
     * @param localBytes what the stream has on the disk, or 0 if none of that is due to leave
     * @param fault why the last upload failed, if it did
     */
    public record Uploads(long localBytes, @Nullable Fault fault) {
        /** Refuses to go on once waiting has no prospect. */
        public void checkStalledFor(Duration stalled) {
            boolean isHopeless = fault == null
                    ? stalled.compareTo(Bucket.LONGEST_REQUEST) > 0
                    : !BucketWaits.mayPass(fault) || stalled.compareTo(UPLOAD_PATIENCE) > 0;
            STREAM_RESTORE.throwIf(
                    isHopeless,
                    "the stream needs more room than the disk has, and "
                            + BucketWaits.describe(fault == null ? Fault.OUTAGE : fault));
        }
    }

    /** The stream comes from {@link #begin}, given the same config. */
    public StreamLoader(Stream stream, StreamConfig config) {
        this.stream = stream;
        this.machine = stream.machine;
        this.messages = machine.messages;
        this.config = config;
        machine.countAmong(config.numReplicas());
        stream.configureTier();
    }

    /** Creates the unfinished stream for a config that has passed the rules. */
    public static Stream begin(ShardStore store, Host host, StreamConfig config) {
        StreamStorage storage = host.newStorage(store, config);
        StreamMachine machine = new StreamMachine(storage, host);
        storage.attach(machine);
        machine.configure(config.with(StreamLoader::keepEverything), host.shard.dataNow());
        return new Stream(machine, host);
    }

    private static void keepEverything(StreamConfig.Draft c) {
        c.numReplicas = UNFINISHED_REPLICAS;
        c.retention = RetentionPolicy.LIMITS;
        c.maxMsgs = c.maxBytes = c.maxMsgsPerSubject = -1;
        c.allowRollupHdrs = false;
    }

    /**
     * Deals with a load that a stop cut short, and returns whether the recovered stream is to stay.
     *
     * @param removals gains what the start has to wait for, so that no client finds the space still taken
     */
    public static boolean survivesRecovery(StreamMachine machine, List<CompletableFuture<Void>> removals) {
        StreamStorage storage = machine.storage;
        if (machine.config().numReplicas() != UNFINISHED_REPLICAS || storage.failure() != null) {
            return true;
        }
        if (storage.damage().hasLosses()) {
            // The damage may have taken the very record that finished it.
            storage.home().shard().execute(() -> storage.fence("its restore or import may not have finished"));
            return true;
        }
        LOG.warn("Removing stream '{}', whose restore or import did not finish", storage.name());
        removals.add(CompletableFuture.completedFuture(machine)
                .thenComposeAsync(StreamLoader::discardAtStart, storage.home().shard()));
        return false;
    }

    /** A disk in trouble may never commit the removal, and must not keep the server from starting. */
    private static CompletableFuture<Void> discardAtStart(StreamMachine machine) {
        boolean canCommit = machine.storage.refusal() == null;
        CompletableFuture<Void> removal = discard(machine);
        return canCommit ? removal : CompletableFuture.completedFuture(null);
    }

    private static CompletableFuture<Void> discard(StreamMachine machine) {
        machine.release();
        return machine.storage.delete();
    }

    /** Removes the stream without a word to anyone. Completes when that is durable. */
    public CompletableFuture<Void> discard() {
        stream.closeUploader();
        return discard(machine);
    }

    @Override
    public void accept(long sequence, long timeNanos, Slice subject, Slice headers, Slice payload) {
        if (sequence <= messages.lastSequence() || sequence > MAX_SEQUENCE) {
            throw STREAM_RESTORE.exception(
                    "message " + Long.toUnsignedString(sequence) + " cannot follow " + messages.lastSequence());
        }
        if (!isSubject(subject) || headers.length() > MAX_HEADER_BYTES) {
            throw STREAM_RESTORE.exception("message " + sequence + " has an invalid subject or oversized headers");
        }
        if (sequence != messages.lastSequence() + 1 && sequence >>> RUN_SHIFT != lastSparseRun) {
            lastSparseRun = sequence >>> RUN_SHIFT;
            sparseBytes += SPARSE_RUN_BYTES;
        }
        checkRoom(messages.accountedBytes(subject, headers, payload));
        machine.store(stream.host.publish.wrap(subject, headers, payload), sequence, timeNanos);
    }

    /** Whatever a client could have published, and nothing that would break the line it is delivered in. */
    static boolean isSubject(Slice subject) {
        for (int i = 0; i < subject.length(); i++) {
            byte b = subject.at(i);
            if (b == ' ' || b == '\t' || b == '\r' || b == '\n') {
                return false;
            }
        }
        return !subject.isEmpty() && subject.length() <= RecordView.MAX_SUBJECT_BYTES;
    }

    private void checkRoom(int bytes) {
        StreamStorage storage = machine.storage;
        String refusal = storage.refusal();
        if (refusal != null) {
            throw STREAM_RESTORE.exception(refusal);
        }
        ApiError ofAccount = machine.meter.check(config, bytes);
        if (ofAccount != null) {
            throw new ApiException(ofAccount);
        }
        if (!storage.hasHeapFor(sparseBytes + (storage.isInMemory() ? bytes : 0))) {
            throw ErrorCode.MEMORY_RESOURCES_EXCEEDED.exception();
        }
        if (!messages.hasQuotaFor(0, bytes)) {
            throw (storage.isInMemory() ? ErrorCode.MEMORY_RESOURCES_EXCEEDED : ErrorCode.STORAGE_RESOURCES_EXCEEDED)
                    .exception();
        }
    }

    /** How the moving of its older messages to the bucket stands. */
    public Uploads uploads() {
        Uploader uploader = stream.uploader;
        if (uploader == null || !uploader.isBehind()) {
            return new Uploads(0, null);
        }
        BucketException trouble = uploader.trouble();
        return new Uploads(messages.bytes() - messages.tieredBytes(), trouble == null ? null : trouble.fault());
    }

    /** Comes after the messages, and uses up the sequences of any that were deleted from the end. */
    public void endAt(long lastSequence, long lastTimeNanos) {
        long last = lastSequence == 0 && messages.count() == 0 ? Math.max(0, config.firstSeq() - 1) : lastSequence;
        STREAM_RESTORE.throwIf(last < 0 || last > MAX_SEQUENCE, "the last sequence is impossible");
        messages.skipThrough(last, lastTimeNanos);
    }

    /** Comes after {@link #endAt}. Each name may be given once. */
    public void addConsumer(String name, SavedConsumer saved) {
        ConsumerConfig consumerConfig;
        try {
            AccountBudget budget = stream.host.budget;
            consumerConfig = ConsumerConfigRules.forRestore(
                    name, saved.config(), config, budget.narrow(stream.host.options.limits(), config));
            budget.checkConsumerCount(config, machine.consumers.all().size() + 1);
        } catch (ApiException refusal) {
            throw STREAM_RESTORE.exception("consumer " + Json.quote(name) + ": " + refusal.getMessage());
        }
        long delivered = saved.state().delivered().streamSeq();
        long floor = saved.state().ackFloor().streamSeq();
        if (floor < 0 || floor > delivered || delivered > MAX_SEQUENCE) {
            throw STREAM_RESTORE.exception("consumer " + Json.quote(name) + " has an impossible position");
        }
        Timestamp created = saved.created();
        ConsumerState consumer = machine.consumers.draft(
                name, consumerConfig, created == null || created.isZero() ? stream.now() : created.epochNanos());
        saved.position(consumer, messages);
        machine.consumers.add(consumer);
        machine.consumers.watchStrays(consumer);
    }

    /** Puts the real config, and with it the stream's limits, in force. From its commit on, the stream is there to stay. */
    public void finish(@Nullable Timestamp created) {
        machine.configure(config, created == null || created.isZero() ? stream.now() : created.epochNanos());
    }

    /** Comes after {@link #finish}. */
    public void serve() {
        stream.start();
        announce();
    }

    /** Comes after {@link #finish}, in a cluster: its leader takes over the uploads. */
    public void handOver() {
        stream.closeUploader();
        announce();
    }

    private void announce() {
        stream.advise(Advisory.streamCreated(config.name()));
        machine.consumers.all().forEach(each -> stream.advise(Advisory.consumerCreated(config.name(), each.name)));
    }
}
