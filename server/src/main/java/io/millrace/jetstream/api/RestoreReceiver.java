package io.millrace.jetstream.api;

import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.backup.ArchiveReader;
import io.millrace.jetstream.backup.Remainder;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.stream.Bus;
import io.millrace.jetstream.stream.Host;
import io.millrace.protocol.Message;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * Takes the chunks of one restore on the first shard, and has a thread of its own decode and load them. A chunk is
 * acknowledged when that thread gets to it. As with nats-server, only the empty last chunk is told of a failure.
 */
final class RestoreReceiver {
    private static final long PATIENCE_NANOS = Duration.ofSeconds(5).toNanos();
    /** For a client that does not wait for its acks: beyond the first it is paused, and beyond the second refused. */
    private static final long CONGESTED_BYTES = 4 << 20;

    private static final long OVERRUN_BYTES = 32 << 20;
    private static final int CHUNK_OVERHEAD_BYTES = 256;
    private static final Slice NOTHING = new Slice();

    private final Host host;
    private final StreamLoad load;
    private final List<Errands> errands;
    private final Path spoolFolder;
    private final long spoolLimit;
    private final BlockingQueue<Chunk> chunks = new LinkedBlockingQueue<>();
    private final Thread thread = new Thread(this::restore, "millrace-restore");
    private final Timer deadline;
    private final CompletableFuture<Outcome> done = new CompletableFuture<>();
    private volatile long queuedBytes;
    private long receivedBytes;
    private boolean ended;
    private Slice lastReply = NOTHING;

    /** Exactly one of the info and the error is there. */
    record Outcome(@Nullable StreamInfo info, @Nullable ApiError error, long bytes) {}

    /** Without data it is the last, and the trouble says why, unless the client meant it to be. */
    private record Chunk(Slice data, Slice reply, @Nullable String trouble) {}

    RestoreReceiver(Host host, StreamLoad load, List<Errands> errands, Path spoolFolder, long spoolLimit) {
        this.host = host;
        this.load = load;
        this.errands = errands;
        this.spoolFolder = spoolFolder;
        this.spoolLimit = spoolLimit;
        this.deadline = host.shard().newTimer(() -> end(NOTHING, "no chunk came for 5 seconds"));
    }

    /** Completes, on the shard, when the stream is either served or gone. */
    CompletableFuture<Outcome> start(Bus bus, String subject) {
        Bus.Registration listener = bus.listen(subject, null, this::receive, () -> queuedBytes > CONGESTED_BYTES);
        deadline.restart(PATIENCE_NANOS);
        thread.setDaemon(true);
        thread.start();
        return done.whenComplete((outcome, never) -> listener.cancel());
    }

    /** For a shutdown. */
    void abandon() {
        ended = true;
        deadline.stop();
        thread.interrupt();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // only this shard writes it
    private void receive(Message message) {
        if (ended) {
            return;
        }
        if (message.payload().isEmpty()) {
            end(message.reply().copy(), null);
        } else if (message.reply().isEmpty() || queuedBytes > OVERRUN_BYTES) {
            end(message.reply().copy(), "each chunk must be a request, and wait for its reply");
        } else {
            deadline.stop();
            receivedBytes += message.payload().length();
            queuedBytes += message.payload().length() + CHUNK_OVERHEAD_BYTES;
            chunks.add(new Chunk(message.payload().copy(), message.reply().copy(), null));
        }
    }

    private void end(Slice reply, @Nullable String trouble) {
        ended = true;
        lastReply = reply;
        deadline.stop();
        chunks.add(new Chunk(NOTHING, NOTHING, trouble));
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void acknowledge(Chunk chunk) {
        queuedBytes -= chunk.data.length() + CHUNK_OVERHEAD_BYTES;
        host.send(chunk.reply, NOTHING, NOTHING);
        if (queuedBytes == 0 && !ended) {
            deadline.restart(PATIENCE_NANOS);
        }
    }

    private void conclude(@Nullable StreamInfo info, @Nullable ApiError error) {
        if (!lastReply.isEmpty()) {
            byte[] reply = error != null
                    ? ResponseType.STREAM_CREATE.renderError(error)
                    : ResponseType.STREAM_CREATE.render(Objects.requireNonNull(info));
            host.send(lastReply, NOTHING, Slice.of(reply));
        }
        done.complete(new Outcome(info, error, receivedBytes));
    }

    /** The work of the thread. */
    private void restore() {
        Incoming incoming = new Incoming();
        try (load) {
            Remainder rest = ArchiveReader.read(incoming, spoolFolder, spoolLimit, load);
            load.checkConsumers(rest, errands);
            load.complete(rest);
            String trouble = incoming.skipToEnd();
            if (trouble != null) {
                throw new IOException(trouble);
            }
            StreamInfo info = load.finish(null, true);
            host.shard().execute(() -> conclude(info, null));
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            String trouble = incoming.skipToEnd();
            ApiError error = e instanceof ApiException refusal
                            && refusal.error().is(ErrorCode.STREAM_RESTORE)
                    ? refusal.error()
                    : ErrorCode.STREAM_RESTORE.error(
                            trouble != null ? trouble : Objects.requireNonNullElse(e.getMessage(), e.toString()));
            if (!Thread.currentThread().isInterrupted()) {
                host.shard().execute(() -> conclude(null, error));
            }
        }
    }

    /** The chunks as the thread reads them. */
    private final class Incoming extends InputStream {
        private InputStream current = InputStream.nullInputStream();
        private @Nullable Chunk last;

        @Override
        public int read() throws IOException {
            return current.available() > 0 || next() ? current.read() : -1;
        }

        @Override
        public int read(byte[] into, int at, int length) throws IOException {
            // At its end, a chunk would answer even a read of no bytes with -1.
            if (length == 0) {
                return 0;
            }
            return current.available() > 0 || next() ? current.read(into, at, length) : -1;
        }

        /** Returns why the transfer broke off, if it did. */
        @Nullable
        String skipToEnd() {
            while (last == null) {
                next();
            }
            return last.trouble;
        }

        private boolean next() {
            if (last != null) {
                return false;
            }
            Chunk chunk = take();
            if (chunk.data.isEmpty()) {
                last = chunk;
                return false;
            }
            current = new ByteArrayInputStream(chunk.data.array());
            host.shard().execute(() -> acknowledge(chunk));
            return true;
        }

        private Chunk take() {
            try {
                return chunks.take();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return new Chunk(NOTHING, NOTHING, "the server is stopping");
            }
        }
    }
}
