package io.millrace.net;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.account.Subscription;
import io.millrace.config.ClientOptions;
import io.millrace.io.ByteSink;
import io.millrace.io.GoDuration;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.protocol.Message;
import io.millrace.protocol.ServerEncoder;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import java.util.function.Consumer;
import org.slf4j.event.Level;

/**
 * What the server sends to one client: written to the socket once a turn, and bounded. Netty is given one batch at a
 * time, so that while the socket is full further bytes are packed into chunks instead of queuing as many small writes.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The last write of a batch reports for all of it.
final class Outbound implements BufferBudget.Holder {
    private static final int EARLY_FLUSH_BYTES = 256 << 10;
    private static final int BATCH_BYTES = 2 * EARLY_FLUSH_BYTES;
    private static final int CONGESTED_BYTES = 4 << 20;

    /** Up to this size, a second copy of a message costs less than separate writes of its parts. */
    private static final int LARGEST_JOINED_MESSAGE = 512;

    private final Channel channel;
    private final ClientShard home;
    private ClientOptions options;
    private final ClientMeter meter;
    private final ClientLog log;
    private final Consumer<String> onTooSlow;
    private final ChunkQueue waiting;
    private final Timer writeDeadline;
    private final Runnable endTurn = this::endTurn;

    private int batchBytes;
    private int batchCapacity;
    private long heldCapacity;
    private long uncountedMessages;
    private long uncountedBytes;
    private boolean flushDue;
    private boolean closing;
    private boolean discarding;
    private volatile boolean congested;
    private volatile boolean overwhelmed;

    Outbound(
            Channel channel,
            ClientShard home,
            ListenerContext listener,
            ClientLog log,
            ClientMeter meter,
            Consumer<String> onTooSlow) {
        this.channel = channel;
        this.home = home;
        this.options = listener.options();
        this.meter = meter;
        this.log = log;
        this.onTooSlow = onTooSlow;
        this.waiting = new ChunkQueue(channel.alloc());
        this.writeDeadline = home.shard.newTimer(this::missedDeadline);
    }

    /** Called from any thread. */
    boolean isCongested() {
        return congested;
    }

    /** Close to being dropped as a slow consumer. Called from any thread. */
    boolean isOverwhelmed() {
        return overwhelmed;
    }

    void writeLine(String line) {
        log.trace(ClientLog.OUT, line);
        write(Slice.of(line));
    }

    void writeMessage(Message message, Subscription subscription, boolean withHeaders) {
        int size = withHeaders ? message.size() : message.payload().length();
        uncountedMessages++;
        uncountedBytes += size;
        ByteSink frame = ServerEncoder.messageLine(
                home.frame.clear(), message, subscription.sid(), subscription.packedSid(), withHeaders);
        if (size <= LARGEST_JOINED_MESSAGE) {
            if (withHeaders) {
                frame.put(message.headers());
            }
            frame.put(message.payload());
        } else {
            write(frame.array(), 0, frame.size());
            if (withHeaders) {
                write(message.headers());
            }
            write(message.payload());
            frame.clear();
        }
        ServerEncoder.endMessage(frame);
        write(frame.array(), 0, frame.size());
    }

    /** Closes the socket once what is waiting has been written, or the write deadline has passed. */
    void closeWhenWritten() {
        closing = true;
        flush();
    }

    /** Drops what is waiting, and all that is written from now on. */
    void discard() {
        discarding = true;
        while (!waiting.isEmpty()) {
            waiting.remove().release();
        }
        batchCapacity = 0;
        endBatch();
        charge(-heldCapacity);
        publishPressure();
    }

    @Override
    public void evict() {
        tooSlow(
                CloseReasons.TOO_MUCH_PENDING,
                "the server's limit on unsent bytes was reached with " + unsentBytes() + " bytes pending");
    }

    long unsentBytes() {
        return waiting.size() + batchBytes;
    }

    private void write(Slice bytes) {
        if (!bytes.isEmpty()) {
            write(bytes.array(), bytes.offset(), bytes.length());
        }
    }

    private void write(byte[] array, int from, int length) {
        if (length <= waiting.room()) {
            waiting.put(array, from, length);
        } else {
            writeAcrossChunks(array, from, from + length);
        }
        if (!flushDue) {
            flushDue = true;
            home.shard.atEndOfTurn(Shard.Phase.FLUSH, endTurn);
        }
    }

    /** The limits are checked here, once a chunk, to keep them off the path of most messages. */
    private void writeAcrossChunks(byte[] array, int from, int to) {
        for (int at = from; at < to; ) {
            if (waiting.room() == 0) {
                enforceLimits();
                if (discarding) {
                    return;
                }
                charge(waiting.grow());
            }
            int length = Math.min(to - at, waiting.room());
            waiting.put(array, at, length);
            at += length;
        }
        if (home.outputBudget.isExceeded()) {
            enforceLimits();
        }
    }

    private void enforceLimits() {
        if (unsentBytes() >= Math.min(EARLY_FLUSH_BYTES, options.maxPending()) || home.outputBudget.isExceeded()) {
            flush();
            if (unsentBytes() > options.maxPending()) {
                tooSlow(CloseReasons.TOO_MUCH_PENDING, "MaxPending of " + options.maxPending() + " Exceeded");
            }
            home.outputBudget.enforce();
        }
    }

    private void endTurn() {
        flushDue = false;
        flush();
        if (waiting.isEmpty()) {
            waiting.startSmallAgain();
        }
    }

    void flush() {
        home.mailbox.handOff();
        count();
        while (batchBytes == 0 && !waiting.isEmpty()) {
            writeBatch();
        }
        publishPressure();
        if (closing && batchBytes == 0) {
            channel.close();
        }
    }

    void count() {
        if (uncountedMessages > 0) {
            meter.sent(uncountedMessages, uncountedBytes);
            home.shard.lookout.sent(uncountedMessages);
            uncountedMessages = 0;
            uncountedBytes = 0;
        }
    }

    void reload(ClientOptions next) {
        options = next;
    }

    private void writeBatch() {
        ChannelFuture written;
        do {
            ByteBuf chunk = waiting.remove();
            batchBytes += chunk.readableBytes();
            batchCapacity += chunk.capacity();
            written = channel.write(chunk);
        } while (batchBytes < BATCH_BYTES && !waiting.isEmpty());
        channel.flush();
        if (written.isDone()) {
            settleBatch(written.isSuccess());
            return;
        }
        startWriteDeadline();
        home.outputBudget.stuck(this);
        written.addListener(done -> {
            settleBatch(done.isSuccess());
            flush();
        });
    }

    /** After a failed write the connection is read to its end, since the client may have published before it left. */
    private void settleBatch(boolean succeeded) {
        if (succeeded) {
            endBatch();
        } else {
            discard();
        }
    }

    private void endBatch() {
        charge(-batchCapacity);
        batchBytes = 0;
        batchCapacity = 0;
        writeDeadline.stop();
        home.outputBudget.progressed(this);
    }

    private void charge(long capacity) {
        heldCapacity += capacity;
        home.outputBudget.charge(capacity);
    }

    private void publishPressure() {
        long unsent = unsentBytes();
        long most = Math.min(options.maxPending(), home.outputBudget.limit());
        if (congested != (unsent > Math.min(CONGESTED_BYTES, most / 2))) {
            congested = !congested;
        }
        if (overwhelmed != (unsent > most - most / 4)) {
            overwhelmed = !overwhelmed;
        }
    }

    private void startWriteDeadline() {
        writeDeadline.restart(NANOSECONDS.convert(options.writeDeadline()));
    }

    private void missedDeadline() {
        String why = "WriteDeadline of " + GoDuration.format(NANOSECONDS.convert(options.writeDeadline()))
                + " exceeded with " + unsentBytes() + " bytes pending";
        if (options.writeTimeout() == ClientOptions.WriteTimeout.RETRY && !closing) {
            reportSlow(why);
            startWriteDeadline();
        } else {
            tooSlow(CloseReasons.WRITE_DEADLINE, why);
        }
    }

    private void tooSlow(String reason, String why) {
        if (!closing) {
            reportSlow(why);
        }
        discard();
        onTooSlow.accept(reason);
        channel.close();
    }

    private void reportSlow(String why) {
        meter.wasSlow();
        log.log(Level.INFO, "Slow Consumer Detected: " + why);
    }
}
