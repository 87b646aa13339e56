package io.millrace.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Subscription;
import io.millrace.io.Futures;
import io.millrace.io.Nuid;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.Json;
import io.millrace.protocol.Message;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

/** Asks every server how many of its clients' subscriptions match a subject, and adds the answers up. Used once. */
final class SubscriberCount implements Receiver {
    private static final Duration PATIENCE = Duration.ofMillis(500);

    private final Account system;
    private final Shard shard;
    private final Timer deadline;
    private final CompletableFuture<Long> result = new CompletableFuture<>();
    private int awaited;
    private long sum;

    record Question(String acc, String subject, String queue) {}

    private SubscriberCount(MonitoredServer server, Shard shard) {
        this.system = server.accounts().system();
        this.shard = shard;
        this.deadline = shard.newTimer(() -> result.complete(sum));
        this.awaited = 1 + (server.mesh() == null ? 0 : server.mesh().routeCount());
    }

    /** The text is a subject of the system account, and perhaps a queue group after a space. */
    static CompletableFuture<Long> of(String text, MonitoredServer server, Shard shard) {
        String[] words = text.strip().split(" ", 2);
        String queue = words.length < 2 ? "" : Base64.getEncoder().encodeToString(words[1].getBytes(UTF_8));
        byte[] question = Json.write(new Question(server.accounts().system().name(), words[0], queue));
        SubscriberCount count = new SubscriberCount(server, shard);
        return Futures.begin(shard, () -> count.ask(question));
    }

    private CompletableFuture<Long> ask(byte[] question) {
        String inbox = "$SYS._INBOX_." + Nuid.next(ThreadLocalRandom.current());
        Subscription answers = system.subscribe(inbox, this);
        Message request = new Message();
        request.subject().wrap(Slice.of(SystemService.COUNT_HERE));
        request.reply().wrap(Slice.of(inbox));
        request.payload().wrap(Slice.of(question));
        deadline.restart(PATIENCE.toNanos());
        system.newRouter(shard).publish(request);
        return result.whenComplete((total, failure) -> {
            deadline.stop();
            system.unsubscribe(answers);
        });
    }

    @Override
    public void receive(Subscription subscription, Message answer) {
        String text = answer.payload().toString();
        // Anything else is an error.
        if (text.matches("\\d{1,12}")) {
            sum += Long.parseLong(text);
        }
        if (--awaited == 0) {
            result.complete(sum);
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
}
