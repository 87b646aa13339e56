package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.model.ConsumerOptions;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamConfigRules;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamState;
import io.millrace.jetstream.model.TierOptions;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jetstream.stream.origin.StreamIdentity;
import io.millrace.protocol.Headers;
import io.millrace.store.MessageStore;
import io.millrace.store.ShardStore;
import io.millrace.store.StreamStorage;
import io.millrace.store.Uploader;
import io.millrace.store.tier.LocalLimits;
import io.millrace.subject.Subjects;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A running stream: its state machine, and what connects that to clients and to time. It belongs to one shard. A
 * method's result may be shown to a client only {@link #afterCommit}; refusals are thrown as {@code ApiException}.
 */
public final class Stream {
    public static final Requests.StreamDetails NO_DETAILS = new Requests.StreamDetails(0, false, "");
    /** A purge up to a higher sequence means "everything", and must not use up the stream's sequences. */
    private static final long FURTHEST_PURGE = 1L << 62;

    /** Where in a cluster the stream is. */
    public interface Siting {
        ClusterInfo clusterInfo();

        /** Whether a mirror's answers to direct gets are as good as that origin's own. */
        boolean mayAnswerForOrigin();

        /** Whether every server knows the commands that came with cluster format 3. */
        boolean followsConsumerOptions();

        void consumerCreated(String name);
    }

    final Host host;
    final StreamMachine machine;
    final Expiry expiry;
    final Ingest ingest;
    final Outbox outbox;
    final BucketWaits bucketWaits;
    final @Nullable Siting siting;

    @Nullable
    Uploader uploader;

    private final StreamStorage storage;
    private final MessageStore messages;
    private final String name;
    private final Slice nameBytes;
    private final Consumers consumers;
    private final Origins origins = new Origins(this);
    private final Capture capture;
    private @Nullable DirectGets directGets;
    private @Nullable Arrival arrival;

    private List<Bus.Registration> ackBarriers = List.of();
    private boolean closed;

    /** A stream that does nothing until it is {@link #start}ed. */
    public Stream(StreamMachine machine, Host host) {
        this(machine, host, null);
    }

    /** In a cluster, each time of leading is a new stream on the same machine. */
    public Stream(StreamMachine machine, Host host, @Nullable Siting siting) {
        this.siting = siting;
        this.outbox = host.outboxFor(machine.log.lane());
        this.host = host;
        this.machine = machine;
        this.storage = machine.storage;
        this.messages = machine.messages;
        this.bucketWaits = new BucketWaits(messages, host.shard);
        this.name = storage.streamName().name();
        this.nameBytes = Slice.of(name);
        this.expiry = new Expiry(this);
        this.ingest = new Ingest(this);
        this.capture = new Capture(this);
        this.consumers = new Consumers(this);
    }

    /** Creates and starts a stream whose config has passed the rules. */
    public static Stream create(ShardStore store, Host host, StreamConfig config) {
        StreamStorage storage = host.newStorage(store, config);
        StreamMachine machine = new StreamMachine(storage, host);
        storage.attach(machine);
        machine.begin(config, host.shard.dataNow());
        Stream stream = new Stream(machine, host);
        stream.start();
        stream.announceCreation();
        return stream;
    }

    /** Begins to serve. A fenced stream only tells its publishers why it cannot. */
    public void start() {
        capture.listenTo(config().subjects());
        guard(() -> {
            configured();
            if (arrival == null) {
                consumers.start();
            }
        });
    }

    /** Where clients send what a stream of that name and its consumers answer by themselves. */
    public static List<String> requestSubjects(String name) {
        return List.of(
                "$JS.ACK." + name + ".>",
                "$JS.API.CONSUMER.MSG.NEXT." + name + ".*",
                "$JS.API.DIRECT.GET." + name,
                "$JS.API.DIRECT.GET." + name + ".>");
    }

    public void announceCreation() {
        advise(Advisory.streamCreated(name));
    }

    /** For a follower: answers direct gets, and does nothing else. */
    public void startReading() {
        directGets = new DirectGets(this, name);
    }

    /** Tells other servers to send it no more publishes, acks, pulls or gets. It still takes those that come. */
    public void withdraw() {
        capture.withdraw();
        consumers.all().forEach(Consumer::withdraw);
        if (directGets != null) {
            directGets.withdraw();
        }
    }

    /** What its {@link Siting} says of its origin may have changed. */
    public void reconsiderOrigin() {
        guard(origins::answerForOrigin);
    }

    /** Whether expiries, schedules or dead letters that fell due by then are still being worked off. */
    public boolean isBehind(long dataNanos) {
        return expiry.isBehind(dataNanos) || consumers.all().stream().anyMatch(Consumer::isMovingDeadLetters);
    }

    public boolean isClosed() {
        return closed;
    }

    public String name() {
        return name;
    }

    public String account() {
        return host.bus.accountName();
    }

    public StreamConfig config() {
        return machine.config();
    }

    /** Tells it from any other stream that has had its name. */
    public String identity() {
        return StreamIdentity.of(machine.createdNanos());
    }

    public StreamStorage storage() {
        return storage;
    }

    public Consumers consumers() {
        return consumers;
    }

    /** Runs the task once the stream's present state is durable. */
    public void afterCommit(Runnable task) {
        machine.log.afterCommit(task);
    }

    public StreamInfo info() {
        return info(report(NO_DETAILS).state(), null);
    }

    public StreamReport report(Requests.StreamDetails details) {
        return StreamReport.of(machine, details);
    }

    public StreamInfo info(StreamState state, @Nullable ClusterInfo cluster) {
        Timestamp created = Timestamp.of(machine.createdNanos());
        return new StreamInfo(
                config(),
                created,
                state,
                host.domain(),
                siting == null ? cluster : siting.clusterInfo(),
                origins.mirrorInfo(),
                origins.sourceInfos(),
                Timestamp.of(now()));
    }

    /** Takes a config that has passed the rules for an update. */
    public void update(StreamConfig next) {
        checkUpdate(next);
        apply(next);
    }

    /** Refuses a config that its consumers do not fit. */
    public void checkUpdate(StreamConfig next) {
        StreamConfigRules.checkConsumerLimits(next, consumers.configs());
        ErrorCode.STREAM_INVALID_CONFIG.throwIf(
                next.allowMsgCounter() && !messages.parcels().isEmpty(),
                "a stream with messages in the object store can not become a counter stream");
    }

    /** Takes a config that can no longer be refused. */
    public void apply(StreamConfig next) {
        machine.configure(next, machine.createdNanos());
        consumers.fitTo(next);
        capture.listenTo(next.subjects());
        configured();
        if (arrival != null && !next.isArriving()) {
            ackBarriers = arrival.keepAcksFromOrigin();
            consumers.start();
            closeArrival();
        }
        advise(Advisory.streamUpdated(name));
    }

    private void configured() {
        ingest.configure(config());
        expiry.configure();
        configureTier();
        if (config().allowDirect() && directGets == null) {
            directGets = new DirectGets(this, name);
        } else if (!config().allowDirect()) {
            closeDirectGets();
        }
        origins.configure();
        if (config().isArriving()) {
            arrival = arrival != null ? arrival : new Arrival(this);
            arrival.configure();
        }
    }

    void configureTier() {
        TierOptions options = TierOptions.of(config());
        if (uploader == null && (options.isSet() || !messages.parcels().isEmpty())) {
            uploader = storage.openUploader(this::mayLogConsumerOptions);
        }
        if (uploader != null) {
            uploader.keepLocal(new LocalLimits(
                    options.localBytes().orElse(LocalLimits.UNLIMITED),
                    options.localAgeNanos().orElse(LocalLimits.UNLIMITED)));
        }
    }

    void closeUploader() {
        if (uploader != null) {
            uploader.close();
            uploader = null;
        }
    }

    private void closeArrival() {
        if (arrival != null) {
            arrival.close();
            arrival = null;
        }
    }

    public long purge(Requests.Purge request) {
        refuseIfSealed();
        if (config().denyPurge()) {
            throw ErrorCode.STREAM_PURGE_FAILED.exception("stream purge not permitted");
        }
        if (request.seq() <= FURTHEST_PURGE
                && (request.filter().isEmpty() || request.filter().equals(">"))) {
            // A purge up to a sequence that is yet to come makes that the next one.
            messages.skipThrough(request.seq() - 1);
        }
        boolean canMatch = request.filter().isEmpty() || Subjects.isValidFilter(request.filter());
        return canMatch ? machine.purge(request.filter(), request.seq(), request.keep()) : 0;
    }

    /** Removes the message. The result completes at once, or when an erased message's bytes are in no file. */
    public CompletableFuture<Void> deleteMessage(Requests.MessageDelete request) {
        refuseIfSealed();
        long sequence = request.seq();
        if (config().denyDelete()) {
            throw ErrorCode.STREAM_MSG_DELETE_FAILED.exception("message delete not permitted");
        }
        if (sequence > messages.lastSequence() && !storage.isInMemory()) {
            throw ErrorCode.STREAM_MSG_DELETE_FAILED.exception("stream store EOF");
        }
        if (!messages.contains(sequence)) {
            throw storage.isInMemory() || (messages.first() != 0 && sequence > messages.first())
                    ? ErrorCode.SEQUENCE_NOT_FOUND.exception(sequence)
                    : ErrorCode.STREAM_MSG_DELETE_FAILED.exception("no message found");
        }
        if (request.noErase()) {
            machine.remove(sequence);
            return CompletableFuture.completedFuture(null);
        }
        int subjects = messages.subjects().size();
        boolean hasHeaders = machine.prepareErasure(sequence);
        machine.remove(sequence);
        return storage.erase(sequence, hasHeaders || messages.subjects().size() != subjects);
    }

    private void refuseIfSealed() {
        if (config().sealed()) {
            throw ErrorCode.STREAM_SEALED.exception();
        }
    }

    /** Completes, on the shard, when the deletion is durable. */
    public CompletableFuture<Void> delete() {
        List<String> consumerNames = stop(Destination.CONSUMER_DELETED);
        machine.release();
        CompletableFuture<Void> deleted = storage.delete();
        origins.deleteConsumers();
        consumerNames.forEach(consumer -> advise(Advisory.consumerDeleted(name, consumer)));
        advise(Advisory.streamDeleted(name));
        return deleted;
    }

    /** Stops serving a stream that the cluster has deleted. Its storage is the caller's to remove. */
    public void closeAsDeleted() {
        List<String> consumerNames = stop(Destination.CONSUMER_DELETED);
        origins.deleteConsumers();
        consumerNames.forEach(consumer -> host.advise(Advisory.consumerDeleted(name, consumer), 0));
        host.advise(Advisory.streamDeleted(name), 0);
    }

    /** Stops serving, for another server or another stream on this one to go on. */
    public void closeForSuccessor() {
        stop(Destination.LEADERSHIP_CHANGE);
    }

    /** Stops serving, and gives a stream that takes up the same content once it is started. */
    public Stream suspend() {
        close();
        return new Stream(machine, host, siting);
    }

    /** Stops serving, for a shutdown. */
    public void close() {
        stop(Destination.SERVER_SHUTDOWN);
    }

    private List<String> stop(String reason) {
        closed = true;
        capture.listenTo(List.of());
        closeDirectGets();
        closeArrival();
        ackBarriers.forEach(Bus.Registration::cancel);
        origins.stop();
        expiry.stop();
        closeUploader();
        ingest.stop();
        return consumers.close(reason);
    }

    private void closeDirectGets() {
        if (directGets != null) {
            directGets.close();
            directGets = null;
        }
    }

    /** Whether every replica can follow the commands that came with cluster format 3. */
    boolean mayLogConsumerOptions() {
        return siting == null || siting.followsConsumerOptions();
    }

    void checkClusterFollows(ConsumerOptions options) {
        ErrorCode.CONSUMER_CREATE.throwIf(
                options.needsOwnCommands() && !mayLogConsumerOptions(),
                ConsumerOptions.DEAD_LETTER_KEY + " and " + ConsumerOptions.ORDER_BY_KEY
                        + " need every server of the cluster to be upgraded");
    }

    long now() {
        return host.shard.dataNow();
    }

    boolean guard(Runnable work) {
        return !closed && storage.guard(work);
    }

    Timer newTimer(Runnable task) {
        return host.shard.newDataTimer(() -> guard(task));
    }

    /** For a wait that a peer measures too, and so must not skip when a test moves {@link #now}. */
    long realNow() {
        return host.shard.now();
    }

    Timer newRealTimer(Runnable task) {
        return host.shard.newTimer(() -> guard(task));
    }

    /** Listens for as long as the stream is healthy. A listener that throws fences it. */
    Bus.Registration listen(String filter, Bus.Listener listener) {
        return listen(filter, null, listener, storage::isBackedUp);
    }

    Bus.Registration listen(String filter, @Nullable String queue, Bus.Listener listener, BooleanSupplier congested) {
        Bus.Listener guarded = message -> {
            if (!storage.isStopped()) {
                try {
                    listener.receive(message);
                } catch (RuntimeException e) {
                    storage.fence(e);
                }
            }
        };
        return host.bus.listen(filter, queue, guarded, congested);
    }

    /** The journal batch that a publish ack, or a stored message, has to wait for. */
    long batchForMessages() {
        return machine.log.isAsynchronous() ? 0 : machine.log.awaitedBatch();
    }

    /** Sends a reply once all that it may reflect is durable. */
    void reply(Slice to, Slice headers, Slice payload) {
        outbox.send(machine.log.awaitedBatch(), to, headers, payload);
    }

    /** As {@link #reply}, for a direct get. */
    void replyToRead(Slice to, Slice headers, Slice payload, boolean mayBeStale) {
        outbox.send(mayBeStale ? machine.log.uncommittedBatch() : machine.log.awaitedBatch(), to, headers, payload);
    }

    public void advise(Advisory advisory) {
        host.advise(advisory, outbox, machine.log.awaitedBatch());
    }

    /** An unfinished header block: a message's own headers, and where it is in this stream. */
    ByteSink originHeaders(Slice own, Slice subject, long sequence, long timeNanos) {
        ByteSink headers = Headers.beginCopy(host.headers.clear(), own);
        Headers.add(headers, HeaderNames.STREAM, nameBytes);
        Headers.add(headers, HeaderNames.SUBJECT, subject);
        Headers.add(headers, HeaderNames.SEQUENCE, sequence);
        Timestamp.write(timeNanos, host.text.clear());
        return Headers.add(headers, HeaderNames.TIME_STAMP, host.text.viewIn(host.textView));
    }
}
