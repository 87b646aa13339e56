package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.AckPolicy;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ApiLevel;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.ConsumerOptions;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.ReplayPolicy;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import io.millrace.store.HeapSlots;
import io.millrace.store.MessageStore;
import io.millrace.store.record.RecordView;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Delivers a consumer's committed messages, once a turn, as far as its destination and its limits allow. */
public final class Consumer implements ConsumerState.Observer {
    /** Longer than anything waits, and short enough to add to a time. */
    static final long FOREVER_NANOS = Long.MAX_VALUE / 4;

    private static final int BYTES_PER_TURN = 256 * 1024;

    /** Less than this is not worth a write of its own. */
    private static final int LEAST_BYTES_PER_TURN = 8 * 1024;

    private static final long READ_RETRY_NANOS = 1_000_000_000;
    private static final long CHALLENGED_RETRY_NANOS = 20_000_000;

    final ConsumerState state;
    final Bus.Outlet outlet;
    final Statuses statuses;
    final Pause pause;
    final ReplayPace replay;
    /** Null unless it keeps order by key. */
    @Nullable
    KeyOrder order;

    final Backlog backlog;
    final Warming warming;
    final Redeliveries redeliveries;
    final Destination destination;

    private final HeapSlots pendingSlots;
    private final Stream stream;
    private final MessageStore messages;
    private final @Nullable PullGate gate;
    private final Lifetime lifetime;
    private final Timer wakeTimer;
    private final Runnable deliverSafely = this::deliverSafely;
    private final Runnable deliver = this::deliver;
    private final AckSubject ackSubject;
    private final List<Bus.Registration> listeners = new ArrayList<>(2);
    private @Nullable Mover mover;
    private boolean awake;

    private long countedReplicas;
    private boolean closed;

    Consumer(Stream stream, ConsumerState state) {
        this.stream = stream;
        this.state = state;
        this.pendingSlots = stream.storage().newHeapSlots();
        this.messages = stream.machine.messages;
        this.warming = new Warming(messages, this::wake);
        this.outlet = stream.host.bus.newOutlet();
        this.backlog = new Backlog(state, stream.machine);
        this.statuses = new Statuses(stream, state, backlog, outlet);
        this.redeliveries = new Redeliveries(state, stream, this::wake, this::giveUp);
        this.pause = new Pause(this, stream);
        this.replay = new ReplayPace(this, stream);
        this.wakeTimer = stream.newTimer(this::wake);
        this.destination = state.config.isPush() ? new PushTarget(this, stream) : new PullQueue(this, stream);
        this.gate = destination instanceof PullQueue pulls ? new PullGate(this, stream, pulls) : null;
        this.lifetime = new Lifetime(this, stream, destination, redeliveries);
        String path = stream.name() + "." + state.name;
        this.ackSubject = new AckSubject("$JS.ACK." + path + ".");
        if (state.config.ackPolicy() == AckPolicy.EXPLICIT || state.config.ackPolicy() == AckPolicy.ALL) {
            Acks acks = new Acks(this, stream, redeliveries, ackSubject.prefixLength());
            listeners.add(stream.listen("$JS.ACK." + path + ".>", acks::receive));
        }
        listeners.add(stream.listen("$JS.API.CONSUMER.MSG.NEXT." + path, this::pullRequested));
        state.observer = this;
        restartOrder();
        countAmong(stream.config().numReplicas());
        configured();
    }

    public String name() {
        return state.name;
    }

    public ConsumerConfig config() {
        return state.config;
    }

    private void restartOrder() {
        if (state.held != null) {
            order = KeyOrder.of(stream, state, backlog, this::wake);
        }
    }

    /** Takes up the state's config. */
    void configured() {
        configureMover();
        destination.configure(state.config);
        redeliveries.rebuild();
        lifetime.restart();
        pause.restart();
        wake();
    }

    private void configureMover() {
        if (!state.options.deadLetter().isEmpty()) {
            mover = mover != null ? mover : new Mover(this, stream);
            mover.configure();
        } else if (mover != null) {
            mover.close();
            mover = null;
        }
    }

    /** Makes a dead letter of a message that a client has terminated, if the consumer has a subject for them. */
    void terminated(long sequence) {
        if (mover != null) {
            mover.take(sequence, true);
            wake();
        }
    }

    /** Changes the config to one that has passed the rules for an update. */
    void update(ConsumerConfig next) {
        if (!next.filters().equals(state.config.filters())) {
            // What has been looked at for its key, beyond the last delivery, has yet to meet the new filters.
            state.refiltered(order == null ? backlog.passed() : Math.max(state.deliveredSequence, state.refilteredAt));
        }
        if (mover != null && ConsumerOptions.of(next).deadLetter().isEmpty()) {
            mover.abandon();
        }
        boolean moves = !next.deliverSubject().equals(state.config.deliverSubject());
        stream.machine.consumers.update(state, next);
        if (moves) {
            redeliveries.hastenAll();
        }
        configured();
    }

    /** Starts over, as if new, at that sequence. */
    void reset(long nextSequence) {
        destination.restart();
        state.reset(nextSequence);
    }

    boolean isMovingDeadLetters() {
        return mover != null && mover.isMoving();
    }

    boolean isBound() {
        return state.config.isPush() && destination.isAttended();
    }

    public ConsumerInfo info() {
        return destination instanceof PullQueue pulls
                ? ConsumerReport.of(stream, state, backlog.count(), pulls.size(), false, pulls.priorities.report())
                : ConsumerReport.of(stream, state, backlog.count(), 0, isBound(), List.of());
    }

    public long pauseRemaining() {
        return pause.remainingNanos();
    }

    private void pullRequested(Message request) {
        if (ApiLevel.permits(request.headers())) {
            pull(request.reply(), request.payload());
        } else if (!request.reply().isEmpty()) {
            statuses.send(request.reply(), 412, "Required Api Level");
        }
    }

    void pull(Slice reply, Slice body) {
        if (reply.isEmpty()) {
            return;
        }
        noteActivity();
        if (gate != null) {
            gate.request(reply, body);
        } else {
            statuses.send(reply, 409, "Consumer is push based");
        }
    }

    /** Lets the next client that stands by take over from the pinned one. */
    public void unpin(String group) {
        if (!(destination instanceof PullQueue pulls)
                || !state.config.priorityGroups().contains(group)) {
            throw ErrorCode.CONSUMER_INVALID_PRIORITY_GROUP.exception();
        }
        pulls.priorities.unpin(group, "admin");
    }

    /** How many messages have never been sent. */
    long undelivered() {
        return backlog.count() + state.heldCount();
    }

    /** How many messages wait to be sent, for the first time or again. */
    long available() {
        return (order == null ? backlog.count() : order.mostAvailable()) + redeliveries.dueCount();
    }

    void noteActivity() {
        lifetime.noteActivity();
    }

    @Override
    public void appended(long sequence) {
        backlog.appended(sequence);
        wake();
    }

    @Override
    public void removed(long sequence) {
        backlog.removed(sequence);
        if (order != null) {
            order.removed();
        }
        wake();
    }

    @Override
    public void settled(long sequence) {
        if (order != null) {
            order.settled(sequence);
        }
        wake();
    }

    @Override
    public void reindexed() {
        backlog.forget();
        restartOrder();
        replay.restart();
        redeliveries.rebuild();
        wake();
    }

    @Override
    public void wake() {
        pendingSlots.shrinkTo(state.pending.size() + state.deadLetterCount());
        if (!awake && (destination.hasDemand() || order != null)) {
            awake = true;
            stream.host.shard.atEndOfTurn(Shard.Phase.WORK, deliverSafely);
        }
    }

    void wakeWithin(long delayNanos) {
        wakeTimer.startWithin(delayNanos);
    }

    private void deliverSafely() {
        if (!closed && !stream.machine.storage.attempt(deliver)) {
            wakeWithin(READ_RETRY_NANOS);
        }
        awake = false;
    }

    private void deliver() {
        if (order == null) {
            sendDue();
            return;
        }
        order.prepare(destination.hasDemand());
        if (destination.hasDemand() && !stream.storage().isHollow()) {
            sendDue();
        }
        if (order.hasWork(destination.hasDemand()) && !stream.storage().isHollow()) {
            wakeWithin(0);
        }
    }

    private void sendDue() {
        if (pauseRemaining() > 0) {
            return;
        }
        if (!stream.machine.log.mayDeliver()) {
            wakeWithin(CHALLENGED_RETRY_NANOS);
            return;
        }
        long sentBefore = state.deliveredSequence;
        for (int bytes = 0; destination.hasDemand(); ) {
            if (bytes > BYTES_PER_TURN || (bytes > LEAST_BYTES_PER_TURN && destination.isDueToAskAgain())) {
                wakeWithin(0);
                break;
            }
            long sequence = nextToSend();
            Slice to = sequence == 0 ? null : destination.choose();
            if (to == null) {
                break;
            }
            bytes += send(sequence, to);
            if (stream.storage().isHollow()) {
                // The message that it could not read must not be passed over: another replica will deliver it.
                return;
            }
        }
        if (state.deliveredSequence != sentBefore) {
            redeliveries.watchNew();
            destination.paused();
        }
        if (available() == 0) {
            destination.drained();
        }
    }

    /** The message to send now, or 0. */
    private long nextToSend() {
        long sequence = redeliveries.peek();
        if (sequence == 0) {
            sequence = isAtAckLimit() ? 0 : nextNew();
        }
        if (sequence == 0) {
            return 0;
        }
        if (sequence >= stream.machine.log.firstUncommitted()) {
            stream.machine.consumers.wakeAtCommit(state);
            return 0;
        }
        if (sequence > state.deliveredSequence) {
            backlog.readAhead(sequence);
        }
        if (!warming.isAtHand(sequence)) {
            return 0;
        }
        return state.config.replayPolicy() == ReplayPolicy.ORIGINAL && replay.isEarly(sequence) ? 0 : sequence;
    }

    /** Whether a new message has to wait for an ack. */
    boolean isAtAckLimit() {
        long most = state.config.maxAckPending();
        int pending = state.pending.size();
        return (most > 0 && pending >= most) || !pendingSlots.hasRoomAfter(pending + state.deadLetterCount());
    }

    private long nextNew() {
        return order == null ? backlog.peek() : order.peek();
    }

    /** Returns how many bytes that took. */
    private int send(long sequence, Slice to) {
        Host host = stream.host;
        if (!messages.read(sequence, host.record)) {
            state.forgetLost(sequence);
            return RecordView.HEADER_BYTES;
        }
        boolean isNew = sequence > state.deliveredSequence || state.isHeld(sequence);
        int deliveries = isNew ? 1 : state.pending.deliveries(state.pending.find(sequence)) + 1;
        Message message = compose(host, deliveries, isNew ? undelivered() - 1 : undelivered());
        int size = Pace.sizeOf(message);
        if (!destination.accepts(message)) {
            return size;
        }
        boolean received = outlet.deliver(to, message);
        destination.sent(message, received);
        if (received) {
            if (isNew && order == null) {
                backlog.sent();
            }
            state.delivered(sequence, stream.now());
            if (!isNew) {
                redeliveries.rearm(sequence);
                stream.machine.storage.home().meters().redeliveries().increment();
            } else if (order != null) {
                order.sent(sequence);
                // These do not time out in stream order.
                redeliveries.rearm(sequence);
            }
        }
        return size;
    }

    private Message compose(Host host, int deliveries, long remaining) {
        RecordView record = host.record;
        Message message = host.message;
        ackSubject.render(
                deliveries,
                record.sequence(),
                state.deliveredCount + 1,
                record.timeNanos(),
                remaining,
                message.reply());
        message.subject().wrap(record.subject());
        if (state.config.headersOnly()) {
            ByteSink headers = Headers.beginCopy(host.headers.clear(), record.headers());
            Headers.end(Headers.add(
                            headers, HeaderNames.MSG_SIZE, record.payload().length()))
                    .viewIn(message.headers());
            message.payload().clear();
        } else {
            message.headers().wrap(record.headers());
            message.payload().wrap(record.payload());
        }
        return message;
    }

    private void giveUp(long sequence) {
        int deliveries = state.pending.deliveries(state.pending.find(sequence));
        if (mover != null) {
            mover.take(sequence, false);
        } else {
            state.giveUp(sequence);
        }
        stream.advise(Advisory.maxDeliveries(stream.name(), state.name, sequence, deliveries));
    }

    void withdraw() {
        listeners.forEach(Bus.Registration::withdraw);
    }

    void close(String reason) {
        closed = true;
        pendingSlots.shrinkTo(0);
        state.observer = null;
        stream.host.budget.countConsumers(countedReplicas, -1);
        listeners.forEach(Bus.Registration::cancel);
        destination.close(reason);
        if (gate != null) {
            gate.close(reason);
        }
        if (mover != null) {
            if (reason.equals(Destination.CONSUMER_DELETED)) {
                mover.abandon();
            }
            mover.close();
        }
        redeliveries.stop();
        lifetime.stop();
        pause.stop();
        wakeTimer.stop();
    }

    /** Counts it in the account's tier for streams with that many replicas, and in no other. */
    void countAmong(long replicas) {
        if (countedReplicas > 0) {
            stream.host.budget.countConsumers(countedReplicas, -1);
        }
        countedReplicas = Math.max(1, replicas);
        stream.host.budget.countConsumers(countedReplicas, 1);
    }
}
