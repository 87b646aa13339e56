package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.protocol.Message;
import org.jspecify.annotations.Nullable;

/** The deliver subject of a push consumer, with its heartbeats, flow control and rate limit. */
final class PushTarget implements Destination {
    private static final double NANOS_PER_SECOND = 1e9;
    /** How far ahead of its rate limit a consumer may get. */
    private static final long RATE_BURST_BYTES = 1 << 20;
    /** Waiting at least this long spares small messages a timer each. */
    private static final long MIN_RATE_WAIT_NANOS = 10_000_000;

    private final Consumer consumer;
    private final Stream stream;
    private final Timer heartbeat;
    private final Pace pace = new Pace();
    private final FlowControl flow;
    private ConsumerConfig config = ConsumerConfig.EMPTY;
    private Slice subject = new Slice();
    private Bus.@Nullable Registration watch;
    private boolean bound;
    private long lastSentNanos;
    /** When all that has been sent is paid for at the limited rate. */
    private long paidNanos;

    private long heldUntilNanos;

    PushTarget(Consumer consumer, Stream stream) {
        this.consumer = consumer;
        this.stream = stream;
        this.heartbeat = stream.newTimer(this::beat);
        this.flow = new FlowControl(consumer, stream);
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
        bound = watch != null && consumer.outlet.hasLiteralInterest(subject, group.isEmpty() ? null : group);
        if (bound != wasBound) {
            consumer.noteActivity();
            consumer.wake();
        }
    }

    @Override
    public boolean hasDemand() {
        return bound && !flow.isStalled();
    }

    @Override
    public @Nullable Slice choose() {
        if (config.rateLimitBps() > 0 && heldUntilNanos > stream.now()) {
            consumer.wakeWithin(Math.max(heldUntilNanos - stream.now(), MIN_RATE_WAIT_NANOS));
            return null;
        }
        return pace.mustWait(consumer, subject) ? null : subject;
    }

    @Override
    public boolean accepts(Message message) {
        if (config.rateLimitBps() <= 0) {
            return true;
        }
        heldUntilNanos = paidNanos - costNanos(Math.max(0, RATE_BURST_BYTES - Pace.sizeOf(message)));
        return heldUntilNanos <= stream.now();
    }

    /** Whether the last message that it was offered had to wait for the rate limit, or the burst is mostly used. */
    boolean isHeldByRate() {
        long now = stream.now();
        return config.rateLimitBps() > 0 && (heldUntilNanos > now || paidNanos - costNanos(RATE_BURST_BYTES / 2) > now);
    }

    private long costNanos(long bytes) {
        return (long) (bytes * (double) Byte.SIZE * NANOS_PER_SECOND / config.rateLimitBps());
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
            paidNanos = Math.max(paidNanos, lastSentNanos) + costNanos(size);
        }
        if (config.flowControl()) {
            flow.sent(size);
            flow.askIfDue(false);
        }
    }

    private void beat() {
        long idle = stream.now() - lastSentNanos;
        if (idle >= 0 && idle < config.idleHeartbeat()) {
            heartbeat.restart(config.idleHeartbeat() - idle);
            return;
        }
        if (bound) {
            flow.beat(subject);
        }
        heartbeat.restart(config.idleHeartbeat());
    }

    @Override
    public void paused() {
        flow.askIfDue(true);
    }

    @Override
    public void restart() {
        flow.restart();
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
        flow.close();
        cancelWatch();
    }

    private void cancelWatch() {
        if (watch != null) {
            watch.cancel();
            watch = null;
        }
    }
}
