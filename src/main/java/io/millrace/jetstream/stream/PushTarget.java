package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Nuid;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import org.jspecify.annotations.Nullable;

/** The deliver subject of a push consumer, with its heartbeats, flow control and rate limit. */
final class PushTarget implements Destination {
    private static final long FIRST_WINDOW_BYTES = 2 << 20;
    private static final long MAX_WINDOW_BYTES = 32 << 20;
    private static final double NANOS_PER_SECOND = 1e9;
    /** How far ahead of its rate limit a consumer may get, so that small messages need no timer each. */
    private static final long RATE_BURST_NANOS = 20_000_000;

    private final Consumer consumer;
    private final Stream stream;
    private final Timer heartbeat;
    private final Pace pace = new Pace();
    private final String flowPrefix;
    private final Bus.Registration flowAnswers;
    private ConsumerConfig config = ConsumerConfig.EMPTY;
    private Slice subject = new Slice();
    private Bus.@Nullable Registration watch;
    private boolean bound;
    private long lastSentNanos;
    private long rateAllowsNanos;
    private long windowBytes = FIRST_WINDOW_BYTES;
    private long unconfirmedBytes;
    private long askedBytes;
    private @Nullable Slice asked;

    PushTarget(Consumer consumer, Stream stream) {
        this.consumer = consumer;
        this.stream = stream;
        this.heartbeat = stream.newTimer(this::beat);
        this.flowPrefix = "$JS.FC." + stream.name() + "." + consumer.name() + ".";
        this.flowAnswers = stream.listen(flowPrefix + "*", this::flowAnswered);
    }

    @Override
    public void configure(ConsumerConfig next) {
        if (!next.deliverSubject().equals(config.deliverSubject())) {
            cancelWatch();
            subject = Slice.of(next.deliverSubject());
            watch = stream.host.bus.watchInterest(next.deliverSubject(), () -> stream.guard(this::checkInterest));
        }
        config = next;
        checkInterest();
        if (next.idleHeartbeat() > 0) {
            heartbeat.startWithin(next.idleHeartbeat());
        }
    }

    private void checkInterest() {
        boolean wasBound = bound;
        String group = config.deliverGroup();
        bound = watch != null && consumer.outlet.hasInterest(subject, group.isEmpty() ? null : group);
        if (bound != wasBound) {
            consumer.noteActivity();
            consumer.wake();
        }
    }

    @Override
    public boolean hasDemand() {
        return bound && !isStalled();
    }

    private boolean isStalled() {
        return asked != null && unconfirmedBytes > windowBytes;
    }

    @Override
    public @Nullable Slice choose() {
        long early = config.rateLimitBps() > 0 ? rateAllowsNanos - stream.now() : 0;
        if (early > RATE_BURST_NANOS) {
            consumer.wakeWithin(early - RATE_BURST_NANOS / 2);
            return null;
        }
        return pace.mustWait(consumer, subject) ? null : subject;
    }

    @Override
    public boolean accepts(Message message) {
        return true;
    }

    @Override
    public void sent(Message message, boolean received) {
        if (!received) {
            bound = false;
            consumer.noteActivity();
            return;
        }
        int size = Pace.sizeOf(message);
        pace.sent(message);
        lastSentNanos = stream.now();
        if (config.rateLimitBps() > 0) {
            long cost = (long) (size * (double) Byte.SIZE * NANOS_PER_SECOND / config.rateLimitBps());
            rateAllowsNanos = Math.max(rateAllowsNanos, lastSentNanos) + Math.min(cost, Consumer.FOREVER_NANOS);
        }
        if (config.flowControl()) {
            unconfirmedBytes += size;
            askIfDue();
        }
    }

    private void askIfDue() {
        if (asked == null && unconfirmedBytes > windowBytes / 2) {
            asked = Slice.of(flowPrefix + Nuid.next(stream.host.random, 4));
            askedBytes = unconfirmedBytes;
            consumer.control(subject, Headers.begin(new ByteSink(64), 100, "FlowControl Request"), asked);
        }
    }

    private void flowAnswered(Message answer) {
        if (asked != null && answer.subject().contentEquals(asked)) {
            asked = null;
            unconfirmedBytes -= askedBytes;
            windowBytes = Math.min(MAX_WINDOW_BYTES, windowBytes * 2);
            askIfDue();
            consumer.wake();
        }
    }

    private void beat() {
        long idle = stream.now() - lastSentNanos;
        if (idle >= 0 && idle < config.idleHeartbeat()) {
            heartbeat.restart(config.idleHeartbeat() - idle);
            return;
        }
        if (bound) {
            ByteSink headers = consumer.heartbeat();
            if (asked != null) {
                Headers.add(headers, HeaderNames.CONSUMER_STALLED, asked);
            }
            consumer.control(subject, headers, Host.NOTHING);
        }
        heartbeat.restart(config.idleHeartbeat());
    }

    @Override
    public void drained() {}

    @Override
    public boolean isAttended() {
        checkInterest();
        return bound;
    }

    @Override
    public void close(String reason) {
        heartbeat.stop();
        flowAnswers.cancel();
        cancelWatch();
    }

    private void cancelWatch() {
        if (watch != null) {
            watch.cancel();
            watch = null;
        }
    }
}
