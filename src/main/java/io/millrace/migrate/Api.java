package io.millrace.migrate;

import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Migration;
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

/** The JetStream API of one server. Every failure is a {@link MigrationException} that names the server. */
final class Api implements AutoCloseable {
    static final String PREFIX = "$JS.API.";

    private static final Duration PATIENCE = Duration.ofSeconds(15);
    private static final long GLANCE_MILLIS = 50;
    private static final int LISTING_ATTEMPTS = 10;

    private final String role;
    private final Connection connection;
    private final Supplier<String> lastTrouble;

    Api(String role, Connection connection, Supplier<String> lastTrouble) {
        this.role = role;
        this.connection = connection;
        this.lastTrouble = lastTrouble;
    }

    private record Outcome(@Nullable ApiError error) {}

    private record Names(long total, List<String> streams, List<String> consumers) {}

    /** No more of it than is needed, since older servers report figures that have wrapped around. */
    record Account(String domain, Level api) {}

    record Level(int level) {}

    /** A request that is under way. */
    final class Call {
        private final String subject;
        private final CompletableFuture<Message> reply;

        private Call(String subject, CompletableFuture<Message> reply) {
            this.subject = subject;
            this.reply = reply;
        }

        void await() {
            byte[] unused = body();
        }

        <T> T read(Class<T> type) {
            return parse(body(), type);
        }

        /** Null if the answer is that error. */
        <T> @Nullable T readUnless(ErrorCode absent, Class<T> type) {
            try {
                return read(type);
            } catch (MigrationException e) {
                if (e.is(absent)) {
                    return null;
                }
                throw e;
            }
        }

        private byte[] body() {
            byte[] body;
            try {
                body = awaitReply().getData();
            } catch (ExecutionException | CancellationException e) {
                throw unanswered(subject);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new MigrationException("interrupted");
            }
            ApiError error = parse(body, Outcome.class).error();
            if (error != null) {
                throw new MigrationException(
                        "%s refused %s: %s (%d)".formatted(role, subject, error.description(), error.errCode()), error);
            }
            return body;
        }

        /** A request that permissions forbid gets no reply, only an error that names it. */
        private Message awaitReply() throws ExecutionException, InterruptedException {
            for (long waited = 0; waited < PATIENCE.toMillis(); waited += GLANCE_MILLIS) {
                try {
                    return reply.get(GLANCE_MILLIS, TimeUnit.MILLISECONDS);
                } catch (TimeoutException e) {
                    if (lastTrouble.get().contains('"' + subject + '"')) {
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
                throw new MigrationException(
                        "%s's answer to %s is unreadable: %s".formatted(role, subject, e.getMessage()));
            }
        }
    }

    ServerInfo server() {
        return connection.getServerInfo();
    }

    /** The operation is what follows {@code $JS.API.}. */
    Call ask(String operation) {
        return send(PREFIX + operation, ownMark(), new byte[0]);
    }

    Call ask(String operation, Object body) {
        return send(PREFIX + operation, ownMark(), Json.write(body));
    }

    Call send(String subject, @Nullable Headers headers, byte[] body) {
        try {
            return new Call(subject, connection.requestWithTimeout(subject, headers, body, PATIENCE));
        } catch (IllegalStateException closed) {
            throw unanswered(subject);
        } catch (IllegalArgumentException tooLarge) {
            throw new MigrationException("cannot send " + subject + " to " + role + ": " + tooLarge.getMessage());
        }
    }

    private static Headers ownMark() {
        return new Headers().put(Migration.HEADER, "1");
    }

    private MigrationException unanswered(String subject) {
        String trouble = lastTrouble.get();
        return new MigrationException(role + " did not answer " + subject + (trouble.isEmpty() ? "" : ": " + trouble));
    }

    Account account() {
        return ask("INFO").read(Account.class);
    }

    @Nullable
    StreamInfo findStream(String name) {
        return ask("STREAM.INFO." + name).readUnless(ErrorCode.STREAM_NOT_FOUND, StreamInfo.class);
    }

    StreamInfo stream(String name) {
        return ask("STREAM.INFO." + name).read(StreamInfo.class);
    }

    /** Of streams or of consumers. A list that changes between its pages could leave one out, so it is read again. */
    List<String> names(String operation) {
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
        throw new MigrationException(role + "'s answer to " + PREFIX + operation + " keeps changing");
    }

    static void sleep(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new MigrationException("interrupted");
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
