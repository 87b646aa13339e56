package io.millrace.monitor;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Subscription;
import io.millrace.auth.Grant;
import io.millrace.config.AccessOptions;
import io.millrace.config.Permissions;
import io.millrace.io.Futures;
import io.millrace.io.Nuid;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.api.Examination;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.Json;
import io.millrace.protocol.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Collects every server's {@link Checkup} for a client. Only the client's own server knows its permissions, so that one
 * decides what it may learn, and asks the others in the system account, which needs no leader. Used once.
 */
final class Checkups implements Receiver {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final String SKIP_FOLDER = "skip_folder";

    private final Account system;
    private final Shard shard;
    private final Timer deadline;
    private final int asked;
    private final List<byte[]> answers = new ArrayList<>();
    private final CompletableFuture<List<byte[]>> result = new CompletableFuture<>();

    /** {@code operator} is the asking server's opinion, which each server narrows by its own config. */
    private record Question(String acc, boolean operator, boolean skipFolder) {}

    private record Answer(@Nullable Checkup data) {}

    private Checkups(MonitoredServer server, Shard shard) {
        this.system = server.accounts().system();
        this.shard = shard;
        this.deadline = shard.newTimer(() -> result.complete(List.copyOf(answers)));
        this.asked = 1 + (server.mesh() == null ? 0 : server.mesh().routeCount());
    }

    /** A checkup names streams and consumers, so it takes the right to list them. */
    static List<String> rightsNeededIn(Account account, MonitoredServer server) {
        return account.equals(server.accounts().system())
                ? List.of("$SYS.REQ.SERVER.PING.JSZ")
                : List.of("$JS.API.STREAM.LIST", "$JS.API.CONSUMER.LIST.*");
    }

    static CompletableFuture<Checkup.Round> round(Grant grant, Query query, MonitoredServer server, Shard shard) {
        Account asker = grant.account();
        boolean isUnrestricted = grant.rules().permissions().equals(Permissions.ALL);
        boolean isSystem = asker.equals(server.accounts().system());
        Question question = new Question(
                isSystem ? "" : asker.name(),
                isSystem || (isUnrestricted && hasOneUser(server)),
                query.flag(SKIP_FOLDER));
        Checkups round = new Checkups(server, shard);
        byte[] body = Json.write(question);
        return Futures.begin(shard, () -> round.ask(body))
                .thenApplyAsync(
                        answers -> {
                            List<Checkup> checkups = answers.stream()
                                    .map(answer -> Json.read(answer, Answer.class, false).data)
                                    .filter(Objects::nonNull)
                                    .sorted(Comparator.comparing(Checkup::server))
                                    .toList();
                            return new Checkup.Round(
                                    question.acc,
                                    question.operator,
                                    checkups,
                                    Math.max(0, round.asked - checkups.size()));
                        },
                        server.worker());
    }

    /** This server's answer to a question in the system account. */
    static CompletableFuture<Checkup> here(MonitoredServer server, Query query) {
        JetStream jetStream = server.enabledJetStream();
        String account = query.text("acc");
        boolean isOperator = account.isEmpty() || (query.flag("operator") && hasOneUser(server));
        return jetStream == null
                ? completedFuture(Checkup.withoutJetStream(server.info().name()))
                : jetStream.examine(
                        new Examination.Scope(account, isOperator, query.flag(SKIP_FOLDER)),
                        server.worker().sideBySide());
    }

    /** Where all clients are the same user, nobody else could be the operator. */
    private static boolean hasOneUser(MonitoredServer server) {
        AccessOptions access = server.options().access();
        return !access.usesJwts()
                && access.accounts().size() <= 2
                && access.users().size() <= 1
                && access.users().stream().noneMatch(user -> user.account().equals(access.systemAccount()));
    }

    private CompletableFuture<List<byte[]>> ask(byte[] question) {
        String inbox = "$SYS._INBOX_." + Nuid.next(ThreadLocalRandom.current());
        Subscription subscription = system.subscribe(inbox, this);
        Message request = new Message();
        request.subject().wrap(Slice.of(SystemService.CHECKUP_HERE));
        request.reply().wrap(Slice.of(inbox));
        request.payload().wrap(Slice.of(question));
        deadline.restart(PATIENCE.toNanos());
        system.newRouter(shard).publish(request);
        return result.whenComplete((all, failure) -> {
            deadline.stop();
            system.unsubscribe(subscription);
        });
    }

    @Override
    public void receive(Subscription subscription, Message answer) {
        answers.add(answer.payload().toBytes());
        if (answers.size() == asked) {
            result.complete(List.copyOf(answers));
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
