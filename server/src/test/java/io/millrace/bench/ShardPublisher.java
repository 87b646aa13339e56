package io.millrace.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.protocol.Message;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/**
 * Publishes to a stream from where a connection would, with a window of batches in flight, and allocates nothing per
 * message. One other thread calls it; all that is not final belongs to the shard.
 */
public final class ShardPublisher implements Receiver {
    public static final int BATCH = 256;

    private static final int SUBJECTS = 10_000;
    private static final int PATIENCE_SECONDS = 30;
    private static final byte[] SUBJECT_START = "orders.customer".getBytes(US_ASCII);
    private static final byte[] REPLY_START = "_INBOX.Qk3vT9xWm2LpZr7aYc1HdE.".getBytes(US_ASCII);
    private static final byte[] ID_START = "NATS/1.0\r\nNats-Msg-Id: order-".getBytes(US_ASCII);
    private static final byte[] ID_END = "\r\n\r\n".getBytes(US_ASCII);

    private final Account account;
    private final Shard shard;
    private final Router router;
    private final boolean messageIds;
    private final int window;
    private final Semaphore room;
    private final Timer retry;
    private final Runnable takeBatch = this::takeBatch;
    private final CompletableFuture<String> created = new CompletableFuture<>();
    private final CompletableFuture<String> badAck = new CompletableFuture<>();
    private final SplittableRandom random = new SplittableRandom(1);
    private final Message message = new Message();
    private final ByteSink subject = new ByteSink(64);
    private final ByteSink reply = new ByteSink(64);
    private final ByteSink headers = new ByteSink(64);
    private final ByteSink ackEnd = new ByteSink(64);
    private int batchesDue;
    private long sent;
    private long acknowledged;

    public ShardPublisher(Account account, Shard shard, int payloadBytes, boolean messageIds) {
        this.account = account;
        this.shard = shard;
        this.router = account.newClientRouter(this, true);
        this.messageIds = messageIds;
        this.window = payloadBytes > 1024 ? 2 : 16;
        this.room = new Semaphore(window);
        this.retry = shard.newTimer(this::sendDueBatches);
        byte[] payload = new byte[payloadBytes];
        random.nextBytes(payload);
        message.payload().wrap(Slice.of(payload));
    }

    /** A limit of -1 is none. */
    public void createStream(int messagesPerSubject) {
        Message request = new Message();
        request.subject().wrap(Slice.of("$JS.API.STREAM.CREATE.ORDERS"));
        request.reply().wrap(Slice.of(new String(REPLY_START, US_ASCII) + "create"));
        request.payload()
                .wrap(Slice.of("{\"name\":\"ORDERS\",\"subjects\":[\"orders.*\"],\"max_msgs_per_subject\":"
                        + messagesPerSubject + "}"));
        shard.execute(() -> {
            account.subscribe(new String(REPLY_START, US_ASCII) + "*", this);
            router.publish(request);
        });
        String answer = created.orTimeout(PATIENCE_SECONDS, SECONDS).join();
        if (answer.contains("\"error\"")) {
            throw new IllegalStateException(answer);
        }
    }

    /** Waits for room in the window, not for this batch's acks. */
    public void publishBatch() throws InterruptedException {
        awaitRoom(1);
        shard.execute(takeBatch);
    }

    public void awaitAcks() throws InterruptedException {
        awaitRoom(window);
        room.release(window);
    }

    private void awaitRoom(int batches) throws InterruptedException {
        if (!room.tryAcquire(batches, PATIENCE_SECONDS, SECONDS) || badAck.isDone()) {
            throw new IllegalStateException(badAck.getNow("acks are missing"));
        }
    }

    private void takeBatch() {
        batchesDue++;
        sendDueBatches();
    }

    private void sendDueBatches() {
        for (; batchesDue > 0 && !router.backpressure().mustWait(); batchesDue--) {
            router.backpressure().beginRound();
            for (int i = 0; i < BATCH; i++) {
                send(sent++);
            }
        }
        if (batchesDue > 0) {
            retry.restart(MILLISECONDS.toNanos(1));
        }
    }

    private void send(long number) {
        subject.clear().put(SUBJECT_START).putDecimal(random.nextInt(SUBJECTS)).viewIn(message.subject());
        reply.clear().put(REPLY_START).putDecimal(number).viewIn(message.reply());
        if (messageIds) {
            headers.clear().put(ID_START).putDecimal(number).put(ID_END).viewIn(message.headers());
        }
        router.publish(message);
    }

    @Override
    public void receive(Subscription subscription, Message answer) {
        Slice text = answer.payload();
        if (!created.isDone()) {
            created.complete(text.toString());
        } else if (++acknowledged % BATCH == 0) {
            // The sequence of a batch's last message shows that all before it were stored.
            ackEnd.clear().putByte(':').putDecimal(acknowledged).putByte('}');
            int from = Math.max(text.offset(), text.end() - ackEnd.size());
            if (!Arrays.equals(text.array(), from, text.end(), ackEnd.array(), 0, ackEnd.size())) {
                badAck.complete("message " + acknowledged + " was answered with " + text);
            }
            room.release();
        }
    }

    @Override
    public Shard shard() {
        return shard;
    }

    @Override
    public boolean isCongested() {
        return false;
    }

    @Override
    public boolean isClient() {
        return true;
    }
}
