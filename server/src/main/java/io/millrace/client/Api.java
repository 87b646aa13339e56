package io.millrace.client;

import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.StreamInfo;
import io.nats.client.Connection;
import io.nats.client.Message;
import io.nats.client.api.ServerInfo;
import io.nats.client.impl.Headers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The JetStream API of one server. Every failure is a {@link ClientException} that names the server. */
public final class Api implements AutoCloseable {
    public static final String PREFIX = "$JS.API.";

    private static final Duration PATIENCE = Duration.ofSeconds(15);
    private static final long GLANCE_MILLIS = 50;
    private static final int LISTING_ATTEMPTS = 10;

    private final String role;
    private final Connection connection;
    private final Supplier<String> lastTrouble;
    private final String prefix;
    private final @Nullable String mark;

    Api(String role, Connection connection, Supplier<String> lastTrouble) {
        this(role, connection, lastTrouble, PREFIX, null);
    }

    private Api(
            String role, Connection connection, Supplier<String> lastTrouble, String prefix, @Nullable String mark) {
        this.prefix = prefix;
        this.mark = mark;
        this.role = role;
        this.connection = connection;
        this.lastTrouble = lastTrouble;
    }

    /** The same connection, for the API of that JetStream domain. */
    public Api inDomain(String domain) {
        return new Api(role, connection, lastTrouble, "$JS." + domain + ".API.", mark);
    }

    /** The same connection, with that header on whatever is asked. */
    public Api marking(String header) {
        return new Api(role, connection, lastTrouble, prefix, header);
    }

    private record Outcome(@Nullable ApiError error, String hint) {}

    private record Names(long total, List<String> streams, List<String> consumers) {}

    /** No more of it than is needed, since older servers report figures that have wrapped around. */
    public record Account(String domain, Level api) {}

    public record Level(int level) {}

    /** A request that is under way. */
    public final class Call {
        private final String subject;
        private final CompletableFuture<Message> reply;

        private Call(String subject, CompletableFuture<Message> reply) {
            this.subject = subject;
            this.reply = reply;
        }

        public void await() {
            byte[] unused = body();
        }

        public <T> T read(Class<T> type) {
            return parse(body(), type);
        }

        /** Null if the answer is that error. */
        public <T> @Nullable T readUnless(ErrorCode absent, Class<T> type) {
            try {
                return read(type);
            } catch (ClientException e) {
                if (e.is(absent)) {
                    return null;
                }
                throw e;
            }
        }

        /** The reply as it came, unless it is an error. */
        public byte[] body() {
            byte[] body;
            try {
                body = awaitReply().getData();
            } catch (ExecutionException | CancellationException e) {
                throw unanswered(subject);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new ClientException("interrupted");
            }
            Outcome outcome = parse(body, Outcome.class);
            ApiError error = outcome.error();
            if (error != null) {
                String reason = "%s (%d)%s"
                        .formatted(
                                error.description(),
                                error.errCode(),
                                outcome.hint().isEmpty() ? "" : "; hint: " + outcome.hint());
                throw new ClientException(role + " refused " + subject + ": " + reason, error, reason);
            }
            return body;
        }

        /** A request that permissions forbid gets no reply, only an error that names it. Nor does one that is made as the connection breaks. */
        private Message awaitReply() throws ExecutionException, InterruptedException {
            for (long waited = 0; waited < PATIENCE.toMillis(); waited += GLANCE_MILLIS) {
                try {
                    return reply.get(GLANCE_MILLIS, TimeUnit.MILLISECONDS);
                } catch (TimeoutException e) {
                    if (connection.getStatus() != Connection.Status.CONNECTED
                            || lastTrouble.get().contains('"' + subject + '"')) {
                        break;
                    }
                }
            }
            throw unanswered(subject);
        }

        private <T> T parse(byte[] body, Class<T> type) {
            try {
                return Json.read(body, type, false);
            } catch (ApiException e) {
                throw new ClientException(
                        "%s's answer to %s is unreadable: %s".formatted(role, subject, e.getMessage()));
            }
        }
    }

    public ServerInfo server() {
        return connection.getServerInfo();
    }

    /** The operation is what follows {@code $JS.API.}. */
    public Call ask(String operation) {
        return send(prefix + operation, ownMark(), new byte[0]);
    }

    public Call ask(String operation, Object body) {
        return send(prefix + operation, ownMark(), Json.write(body));
    }

    /** With a header block that is sent byte for byte. */
    public Call publish(String subject, byte[] headers, byte[] payload) {
        return send(subject, new RawHeaders(headers), payload);
    }

    public Call send(String subject, @Nullable Headers headers, byte[] body) {
        try {
            return new Call(subject, connection.requestWithTimeout(subject, headers, body, PATIENCE));
        } catch (IllegalStateException closed) {
            throw unanswered(subject);
        } catch (IllegalArgumentException unsendable) {
            throw new ClientException("cannot send " + subject + " to " + role + ": " + unsendable.getMessage());
        }
    }

    private @Nullable Headers ownMark() {
        return mark == null ? null : new Headers().put(mark, "1");
    }

    private ClientException unanswered(String subject) {
        String trouble = lastTrouble.get();
        return new ClientException(role + " did not answer " + subject + (trouble.isEmpty() ? "" : ": " + trouble));
    }

    public Account account() {
        return ask("INFO").read(Account.class);
    }

    public @Nullable StreamInfo findStream(String name) {
        return ask("STREAM.INFO." + name).readUnless(ErrorCode.STREAM_NOT_FOUND, StreamInfo.class);
    }

    public StreamInfo stream(String name) {
        return ask("STREAM.INFO." + name).read(StreamInfo.class);
    }

    /** Of streams or of consumers. A list that changes between its pages could leave one out, so it is read again. */
    public List<String> names(String operation) {
        for (int attempt = 0; attempt < LISTING_ATTEMPTS; attempt++) {
            List<String> names = new ArrayList<>();
            Names page = ask(operation, Map.of("offset", 0)).read(Names.class);
            long total = page.total;
            while (page.total == total
                    && (names.addAll(page.streams) || names.addAll(page.consumers))
                    && names.size() < total) {
                page = ask(operation, Map.of("offset", names.size())).read(Names.class);
            }
            if (page.total == total && names.size() >= total) {
                return names;
            }
        }
        throw new ClientException(role + "'s answer to " + prefix + operation + " keeps changing");
    }

    public static void sleep(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ClientException("interrupted");
        }
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
