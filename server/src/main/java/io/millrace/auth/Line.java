package io.millrace.auth;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.protocol.Message;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The server's own messages in one account. It does not hear itself. Any thread may call; callbacks are on a shard. */
public final class Line implements Receiver {
    /** Where the replies go. */
    static final String INBOXES = "$SYS._INBOX.";

    public static final byte[] NOTHING = new byte[0];

    private record Waiter(Predicate<byte[]> isLast, CompletableFuture<Optional<byte[]>> result, Timer timeout) {}

    private final Account account;
    private final Shard shard;
    private final Router router;
    private final String inbox;
    private final Map<String, Consumer<Message>> listeners = new ConcurrentHashMap<>();
    private final Map<String, Waiter> waiting = new HashMap<>();

    public Line(Account account, Host host) {
        this.account = account;
        this.shard = host.shard();
        this.router = account.newClientRouter(this, false);
        this.inbox = INBOXES + host.id() + ".";
        listen(inbox + "*", null, this::answered);
    }

    /** The listener must copy what it keeps. */
    public void listen(String filter, @Nullable String queue, Consumer<Message> listener) {
        listeners.put(filter, listener);
        account.subscribe(filter, queue, this);
    }

    /** Does nothing without a subject, as for a request that wants no reply. */
    public void send(String subject, byte[] payload) {
        if (!subject.isEmpty()) {
            shard.execute(() -> publish(subject, "", NOTHING, payload));
        }
    }

    /** Shows each reply to {@code isLast}, and gives the one that it takes; none if the time is up or nobody listens. */
    public CompletableFuture<Optional<byte[]>> request(
            String subject, byte[] headers, byte[] payload, Duration patience, Predicate<byte[]> isLast) {
        CompletableFuture<Optional<byte[]>> result = new CompletableFuture<>();
        shard.execute(() -> {
            String reply = inbox + UUID.randomUUID();
            Timer timeout = shard.newTimer(() -> finish(reply, Optional.empty()));
            waiting.put(reply, new Waiter(isLast, result, timeout));
            timeout.restart(patience.toNanos());
            if (!publish(subject, reply, headers, payload)) {
                finish(reply, Optional.empty());
            }
        });
        return result;
    }

    private boolean publish(String subject, String reply, byte[] headers, byte[] payload) {
        Message message = new Message();
        message.subject().wrap(Slice.of(subject));
        message.reply().wrap(Slice.of(reply));
        message.headers().wrap(Slice.of(headers));
        message.payload().wrap(Slice.of(payload));
        return router.publish(message);
    }

    private void answered(Message message) {
        String reply = message.subject().toString();
        Waiter waiter = waiting.get(reply);
        byte[] payload = message.payload().toBytes();
        if (waiter != null && waiter.isLast.test(payload)) {
            finish(reply, Optional.of(payload));
        }
    }

    private void finish(String reply, Optional<byte[]> payload) {
        Waiter waiter = waiting.remove(reply);
        if (waiter != null) {
            waiter.timeout.stop();
            waiter.result.complete(payload);
        }
    }

    @Override
    public Shard shard() {
        return shard;
    }

    @Override
    public void receive(Subscription subscription, Message message) {
        Consumer<Message> listener = listeners.get(subscription.filter().toString());
        if (listener != null) {
            listener.accept(message);
        }
    }

    @Override
    public boolean isCongested() {
        return false;
    }
}
