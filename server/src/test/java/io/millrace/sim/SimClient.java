package io.millrace.sim;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.account.Account;
import io.millrace.account.Mailbox;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A client that sits on a shard as a connection would. Its messages arrive in the order of the calls. */
public final class SimClient {
    private static final JsonMapper JSON = JsonMapper.builder().build();
    private static final String HEADER_VERSION = "NATS/1.0";

    private final Account account;
    private final Shard shard;
    private final Mailbox mailbox;
    private final String inboxPrefix;
    private final Receiver connection = new Connection();
    private final Router router;
    private final Map<Subscription, Inbox> inboxes = new HashMap<>();
    private long requests;

    /** A message as a client sees it. */
    public record Received(String subject, String reply, String headers, String payload) {
        /** The code of a status message, or 0. */
        public int status() {
            int at = HEADER_VERSION.length() + 1;
            return headers.startsWith(HEADER_VERSION + " ") ? Integer.parseInt(headers, at, at + 3, 10) : 0;
        }

        /** The value of a header, or an empty string. */
        public String header(String name) {
            int at = headers.lastIndexOf("\r\n" + name + ": ");
            return at < 0 ? "" : headers.substring(at + name.length() + 4, headers.indexOf('\r', at + 1));
        }

        /** Of a delivery to a consumer. */
        public long streamSequence() {
            return ackField(4);
        }

        /** How many times it has been delivered, this time included. */
        public long deliveries() {
            return ackField(5);
        }

        /** How many messages the consumer has yet to deliver. */
        public long remaining() {
            return ackField(1);
        }

        private long ackField(int fromEnd) {
            String[] tokens = reply.split("\\.", -1);
            return Long.parseLong(tokens[tokens.length - fromEnd]);
        }

        public JsonNode json() {
            return JSON.readTree(payload);
        }
    }

    private record Inbox(
            List<Received> messages, Predicate<List<Received>> isComplete, CompletableFuture<List<Received>> done) {}

    SimClient(Account account, Shard shard, Mailbox mailbox, String inboxPrefix) {
        this.account = account;
        this.shard = shard;
        this.mailbox = mailbox;
        this.inboxPrefix = inboxPrefix;
        this.router = account.newClientRouter(connection, true);
    }

    /** A header block of names and values, or an empty string if there are none. */
    public static String headers(Map<String, String> fields) {
        StringBuilder block = new StringBuilder(HEADER_VERSION + "\r\n");
        fields.forEach((name, value) -> block.append(name + ": " + value + "\r\n"));
        return fields.isEmpty() ? "" : block + "\r\n";
    }

    public static String json(Object value) {
        return JSON.writeValueAsString(value);
    }

    /** Asks the JetStream API; the subject is what follows {@code $JS.API.}, and an empty map sends no body. */
    public CompletableFuture<JsonNode> api(String subject, Map<String, ?> body) {
        return request("$JS.API." + subject, "", body.isEmpty() ? "" : json(body))
                .thenApply(Received::json);
    }

    public CompletableFuture<Received> request(String subject, String headers, String payload) {
        return collect(subject, headers, payload, replies -> true).thenApply(replies -> replies.get(0));
    }

    /** Sends a request, and gathers replies until they are complete. If nobody listens, the one reply has status 503. */
    public CompletableFuture<List<Received>> collect(
            String subject, String headers, String payload, Predicate<List<Received>> isComplete) {
        return collect(subject, inboxPrefix + requests++, headers, payload, isComplete);
    }

    /** The same, for a request whose reply subject has a meaning. */
    public CompletableFuture<List<Received>> collect(
            String subject, String reply, String headers, String payload, Predicate<List<Received>> isComplete) {
        Inbox inbox = new Inbox(new ArrayList<>(), isComplete, new CompletableFuture<>());
        shard.execute(() -> {
            Subscription subscription = account.subscribe(reply, connection);
            inboxes.put(subscription, inbox);
            if (!send(subject, reply, headers, payload)) {
                inbox.messages.add(new Received(reply, "", HEADER_VERSION + " 503\r\n\r\n", ""));
                close(subscription);
            }
        });
        return inbox.done;
    }

    public void publish(String subject, String headers, String payload) {
        publish(subject, "", headers, payload);
    }

    public void publish(String subject, String reply, String headers, String payload) {
        shard.execute(() -> send(subject, reply, headers, payload));
    }

    /** The list grows as messages arrive. */
    public List<Received> subscribe(String filter) {
        Inbox inbox = new Inbox(new ArrayList<>(), messages -> false, new CompletableFuture<>());
        inboxes.put(account.subscribe(filter, connection), inbox);
        return inbox.messages;
    }

    private boolean send(String subject, String reply, String headers, String payload) {
        Message message = new Message();
        message.subject().wrap(Slice.of(subject));
        message.reply().wrap(Slice.of(reply));
        message.headers().wrap(Slice.of(headers));
        message.payload().wrap(Slice.of(payload.getBytes(UTF_8)));
        mailbox.drain();
        return router.publish(message);
    }

    private void close(Subscription subscription) {
        account.unsubscribe(subscription);
        Inbox inbox = inboxes.remove(subscription);
        inbox.done.complete(inbox.messages);
    }

    private final class Connection implements Receiver {
        @Override
        public Shard shard() {
            return shard;
        }

        @Override
        public void receive(Subscription subscription, Message message) {
            Inbox inbox = inboxes.get(subscription);
            inbox.messages.add(new Received(
                    message.subject().toString(),
                    message.reply().toString(),
                    message.headers().toString(),
                    message.payload().toString()));
            if (inbox.isComplete.test(inbox.messages)) {
                // A real client's answer takes a turn too, so the sender never sees it in the middle of a delivery.
                shard.atEndOfTurn(Shard.Phase.FLUSH, () -> {
                    if (inboxes.containsKey(subscription)) {
                        close(subscription);
                    }
                });
            }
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
}
