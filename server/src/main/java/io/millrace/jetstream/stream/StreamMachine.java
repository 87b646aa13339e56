package io.millrace.jetstream.stream;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Compression;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.PersistMode;
import io.millrace.jetstream.model.RetentionPolicy;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamConfigRules;
import io.millrace.jetstream.model.TierOptions;
import io.millrace.jetstream.stream.Publish.Header;
import io.millrace.jetstream.stream.origin.SourcePositions;
import io.millrace.protocol.Headers;
import io.millrace.store.CheckpointWriter;
import io.millrace.store.MessageStore;
import io.millrace.store.StateMachine;
import io.millrace.store.StreamLog;
import io.millrace.store.StreamStorage;
import io.millrace.store.record.RecordView;
import org.jspecify.annotations.Nullable;

/**
 * The durable state of a stream and its consumers. Each change is one method that logs itself and applies itself, and
 * replay calls the same methods with the log turned off. None of them reads a clock or sends anything.
 */
public final class StreamMachine implements StateMachine {
    final StreamStorage storage;
    final MessageStore messages;
    final StreamLog log;
    final DuplicateWindow duplicates;
    final ConsumerStates consumers;
    final Retention retention;
    final SourcePositions sources = new SourcePositions();
    final GoneConsumers goneConsumers = new GoneConsumers();
    final Timetable timetable;
    final AccountBudget.Meter meter;

    private final Publish replayed;
    private final RecordView record;
    private final ByteSink lastMessageId = new ByteSink(0);
    private final Slice lastMessageIdView = new Slice();
    private @Nullable MoveMarks moveMarks;
    private StreamConfig config = StreamConfig.EMPTY;
    private long createdNanos;
    private long reservedBytes;
    private boolean configSaved;

    public StreamMachine(StreamStorage storage, Host host) {
        this.storage = storage;
        this.messages = storage.messages();
        this.log = storage.log();
        this.replayed = host.publish;
        this.record = host.record;
        this.duplicates = new DuplicateWindow(storage);
        this.consumers = new ConsumerStates(this);
        this.retention = new Retention(this);
        this.timetable = new Timetable(this, host.timedHeaders);
        this.meter = host.meter;
        countAmong(1);
    }

    /** Counts its bytes among those of the account's streams with that many replicas. */
    void countAmong(long replicas) {
        messages.countIn(meter.tally(storage.isInMemory() ? StorageType.MEMORY : StorageType.FILE, replicas));
    }

    public StreamConfig config() {
        return config;
    }

    public StreamStorage storage() {
        return storage;
    }

    public long createdNanos() {
        return createdNanos;
    }

    Slice lastMessageId() {
        return lastMessageId.viewIn(lastMessageIdView);
    }

    MoveMarks moveMarks() {
        if (moveMarks == null) {
            moveMarks = new MoveMarks(log);
        }
        return moveMarks;
    }

    /** Whether the server has set room aside for that many more bytes. */
    boolean hasReserved(long bytes) {
        return reservedBytes > 0
                && (reservedBytes == config.maxBytes()
                        || messages.bytes() - messages.tieredBytes() + bytes <= reservedBytes);
    }

    boolean allowsRollups() {
        return config.allowRollupHdrs() && !config.denyPurge();
    }

    /** Gives a new stream its config. */
    public void begin(StreamConfig first, long created) {
        configure(first, created);
        messages.skipThrough(first.firstSeq() - 1);
    }

    /** Before it becomes a replica, whose every consumer has to be known to the others. */
    public void logEveryConsumer() {
        consumers.logUnlogged();
    }

    /** Sets the first config, or a later one, and applies its limits. */
    void configure(StreamConfig next, long created) {
        boolean becomesInterest =
                config.retention() == RetentionPolicy.LIMITS && next.retention() != RetentionPolicy.LIMITS;
        if (becomesInterest) {
            consumers.logUnlogged();
        }
        StreamConfig previous = config;
        adopt(next, created);
        writeConfig(log.command(Command.CONFIG));
        configSaved = false;
        if (!previous.isArriving()) {
            sources.configure(previous.sources(), next.sources(), messages.first());
        } else if (!next.isArriving()) {
            sources.forgetIdentities();
        }
        timetable.configured(previous);
        if (next.maxMsgsPerSubject() != previous.maxMsgsPerSubject()) {
            retention.limitEverySubject();
        }
        retention.limitStream();
        // An arrival holds just what its origin still wanted, which includes messages that ran out of deliveries.
        if (becomesInterest && !previous.isArriving()) {
            retention.dropConsumed();
        }
    }

    private void adopt(StreamConfig next, long created) {
        config = next;
        createdNanos = created;
        reservedBytes = TierOptions.reservedBytes(next);
        countAmong(next.numReplicas());
        duplicates.setWindow(next.duplicateWindow());
        storage.setCompressed(next.compression() == Compression.S2);
        log.setAsynchronous(next.persistMode() == PersistMode.ASYNC);
    }

    /** Stores an admitted message, and does all that follows from it. */
    void store(Publish publish, long sequence, long timeNanos) {
        boolean replacing = config.maxMsgsPerSubject() == 1;
        timetable.beforeAppend(publish);
        int subject =
                messages.append(sequence, timeNanos, publish.subject, publish.headers, publish.payload, replacing);
        lastMessageId.clear();
        boolean wanted = consumers.appended(sequence, publish.subject);
        if (publish.hasDirectives()) {
            followDirectives(publish, subject, sequence, timeNanos);
        }
        retention.afterAppend(subject, sequence, wanted);
    }

    private void followDirectives(Publish publish, int subject, long sequence, long timeNanos) {
        if (publish.has(Header.MSG_ID)) {
            lastMessageId.put(publish.value(Header.MSG_ID));
            duplicates.add(publish.value(Header.MSG_ID), sequence, timeNanos);
        }
        timetable.appended(publish, subject, sequence, timeNanos);
        if (publish.has(Header.STREAM_SOURCE) && (config.mirror() == null || config.isArriving())) {
            sources.stored(publish.value(Header.STREAM_SOURCE), sequence);
        }
        Publish.Rollup rollup = allowsRollups() ? publish.rollup() : Publish.Rollup.NONE;
        if (rollup == Publish.Rollup.SUBJECT) {
            retention.limitSubject(subject, 1);
        } else if (rollup == Publish.Rollup.ALL) {
            retention.purge("", sequence, 0);
        }
    }

    /** Returns how many messages went. An empty filter means every subject; 0 means no bound. */
    long purge(String filter, long belowSequence, long keep) {
        log.command(Command.PURGE).putSized(filter).putVarint(belowSequence).putVarint(keep);
        return retention.purge(filter, belowSequence, keep);
    }

    /**
     * Returns whether checkpoints may hold something of the message's headers. Only replicas need this logged, since
     * such an erasure takes a whole checkpoint.
     */
    boolean prepareErasure(long sequence) {
        if (storage.isReplicated()) {
            log.command(Command.ERASE).putVarint(sequence);
            storage.replica().countErasure();
        }
        if (messages.isTiered(sequence)) {
            duplicates.conceal(sequence);
            if (sequence == messages.lastSequence()) {
                lastMessageId.clear();
            }
            return true;
        }
        Slice id = new Slice();
        if (!messages.read(sequence, record)) {
            return true;
        }
        if (Headers.find(record.headers(), Header.MSG_ID.name, id)) {
            duplicates.conceal(id, sequence);
            if (id.contentEquals(lastMessageId())) {
                lastMessageId.clear();
            }
        }
        return !record.headers().isEmpty();
    }

    void remove(long sequence) {
        ByteSink command = log.continued(Command.REMOVE, this);
        (command != null ? command : log.command(Command.REMOVE, this)).putVarint(sequence);
        messages.remove(sequence);
    }

    void moveSource(SourcePositions.Position position, long sequence, Slice identity) {
        sources.move(position, sequence, identity, log.command(Command.SOURCE_MOVED));
    }

    @Override
    public void release() {
        duplicates.release();
        timetable.release();
    }

    @Override
    public void replayMessage(RecordView record) {
        Publish publish = replayed.wrap(record.subject(), record.headers(), record.payload());
        store(publish, record.sequence(), record.timeNanos());
    }

    @Override
    public void replayCommand(int type, ByteSource in) {
        switch (type) {
            case Command.CONFIG -> configure(readConfig(in), in.getVarint());
            case Command.PURGE -> purge(in.getSizedText(), in.getVarint(), in.getVarint());
            case Command.EXPIRE, Command.POSTPONE_SCHEDULE, Command.REREAD -> timetable.replay(type, in);
            case Command.SOURCE_MOVED -> sources.replay(in);
            case Command.MOVE_STORED -> moveMarks().replay(in);
            case Command.ERASE -> {
                long sequence = in.getVarint();
                prepareErasure(sequence);
                storage.eraseSoon(sequence);
            }
            case Command.REMOVE -> {
                while (in.hasMore()) {
                    remove(in.getVarint());
                }
            }
            case Command.CONSUMERS_GONE -> goneConsumers.read(in);
            default -> consumers.replay(type, in);
        }
    }

    @Override
    public void save(CheckpointWriter out) {
        if (out.isWhole() || !configSaved) {
            writeConfig(out.section(Command.CONFIG));
            configSaved = true;
        }
        out.section(Command.LAST_MESSAGE_ID).put(lastMessageId());
        duplicates.save(out, Command.MESSAGE_IDS);
        timetable.save(out);
        if (sources.needSaving(out.isWhole())) {
            sources.save(out.section(Command.SOURCE_POSITIONS));
        }
        if (moveMarks != null) {
            moveMarks.save(out);
        }
        consumers.save(out);
        goneConsumers.save(out);
    }

    @Override
    public long savedBytes() {
        return duplicates.savedBytes()
                + timetable.savedBytes()
                + sources.savedBytes()
                + (moveMarks == null ? 0 : moveMarks.savedBytes())
                + consumers.savedBytes()
                + goneConsumers.savedBytes();
    }

    @Override
    public void restore(int type, ByteSource in) {
        switch (type) {
            case Command.CONFIG -> adopt(readConfig(in), in.getVarint());
            case Command.LAST_MESSAGE_ID -> lastMessageId.clear().put(in.getRest(new Slice()));
            case Command.MESSAGE_IDS -> duplicates.restore(in);
            case Command.TIMETABLE, Command.EXPIRIES, Command.FIRINGS -> timetable.restore(type, in);
            case Command.SOURCE_POSITIONS -> sources.restore(in);
            case Command.CONSUMERS_GONE -> goneConsumers.read(in);
            case Command.MOVE_MARKS -> moveMarks().restore(in);
            default -> consumers.restore(type, in);
        }
    }

    @Override
    public void removed(long sequence, int subject) {
        timetable.removed(sequence);
        consumers.removed(sequence, subject);
    }

    @Override
    public void reindexed() {
        timetable.reindexed();
        consumers.reindexed();
    }

    @Override
    public void commandsLost() {
        consumers.all().forEach(consumer -> consumer.mayHaveLostDeliveries = true);
    }

    @Override
    public boolean isConfigured() {
        return !config.name().isEmpty();
    }

    @Override
    public void revived() {
        timetable.revived();
        consumers.reindexed();
        retention.limitEverySubject();
        retention.limitStream();
    }

    @Override
    public void assumeDefaults() {
        StreamConfig named = StreamConfig.EMPTY.with(
                draft -> draft.name = storage.streamName().name());
        adopt(
                StreamConfigRules.forCreate(named, false, JetStreamOptions.Limits.DEFAULT, other -> null),
                messages.lastTimeNanos());
    }

    @Override
    public void committed() {
        consumers.committed();
    }

    private void writeConfig(ByteSink out) {
        out.putSized(Json.write(config)).putVarint(createdNanos);
    }

    private static StreamConfig readConfig(ByteSource in) {
        return Json.read(in.getSized(new Slice()), StreamConfig.class, false);
    }
}
