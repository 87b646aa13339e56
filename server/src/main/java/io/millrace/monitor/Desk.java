package io.millrace.monitor;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Takes one account's monitoring requests, and has a few at a time answered off the shard. Each account has its own
 * queue, so that one that floods it keeps only itself waiting. Used on that shard.
 */
final class Desk implements Receiver {
    private static final int MOST_AT_ONCE = 4;
    private static final int MOST_WAITING_BYTES = 1 << 20;
    private static final int LARGEST_REQUEST_BYTES = 64 << 10;
    private static final int BYTES_PER_REQUEST = 512;

    private final Account account;
    private final Shard shard;
    private final Executor worker;
    private final CompletableFuture<MonitoredServer> server;
    private final Queue<Message> waiting = new ArrayDeque<>(0);
    private @Nullable Router router;
    private int waitingBytes;
    private int inProgress;

    /** Requests wait until the server is known. */
    Desk(Account account, Shard shard, Executor worker, CompletableFuture<MonitoredServer> server) {
        this.account = account;
        this.shard = shard;
        this.worker = worker;
        this.server = server;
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
    public void receive(Subscription subscription, Message request) {
        // Nor can a user then have a reply of the server's taken for a command that it may not send itself.
        if (request.reply().isEmpty()) {
            return;
        }
        if (request.size() > LARGEST_REQUEST_BYTES) {
            refuse(request, 413, "request too large");
        } else if (waitingBytes > MOST_WAITING_BYTES) {
            refuse(request, 429, "too many requests");
        } else {
            waiting.add(request.copy());
            waitingBytes += heapBytesOf(request);
            takeNext();
        }
    }

    private void takeNext() {
        if (inProgress == MOST_AT_ONCE || waiting.isEmpty()) {
            return;
        }
        Message request = waiting.remove();
        waitingBytes -= heapBytesOf(request);
        inProgress++;
        var unused = server.thenComposeAsync(known -> new Answers(known, shard).to(account, request), worker)
                .thenApplyAsync(answer -> answer.map(body -> Replies.to(request, body)), worker)
                .whenCompleteAsync(
                        (reply, failure) -> Shard.runGuarded(() -> {
                            inProgress--;
                            takeNext();
                            if (failure != null) {
                                throw new IllegalStateException("a monitoring reply could not be written", failure);
                            }
                            reply.ifPresent(this::send);
                        }),
                        shard);
    }

    private void refuse(Message request, int code, String description) {
        Message reply = new Message();
        reply.subject().wrap(request.reply());
        reply.payload().wrap(Slice.of("{\"error\":{\"code\":" + code + ",\"description\":\"" + description + "\"}}"));
        send(reply);
    }

    private void send(Message reply) {
        if (router == null) {
            router = account.newRouter(shard);
        }
        router.publish(reply);
    }

    private static int heapBytesOf(Message request) {
        return BYTES_PER_REQUEST + request.subject().length() + request.reply().length() + request.size();
    }
}
