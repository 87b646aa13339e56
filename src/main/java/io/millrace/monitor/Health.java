package io.millrace.monitor;

import static io.millrace.jetstream.model.Json.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.millrace.account.Account;
import io.millrace.io.Futures;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.api.StreamHandle;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.stream.Stream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The health probe. A plain one fails only for what a restart can cure. An offline stream or a full disk shows when
 * details, or that stream, are asked for: restarting for those would take the healthy streams away too.
 */
final class Health {
    private static final int BAD_REQUEST = 400;
    private static final int NOT_FOUND = 404;
    private static final int UNAVAILABLE = 503;

    private final String account;
    private final String stream;
    private final String consumer;
    private final boolean details;
    private final boolean serverOnly;

    record Verdict(
            String status,
            @OmitEmpty String error,
            @OmitEmpty List<Problem> errors) {}

    record Problem(
            @JsonIgnore int status,
            String type,
            @OmitEmpty String account,
            @OmitEmpty String stream,
            @OmitEmpty String consumer,
            String error) {}

    private Health(Query query) {
        account = query.text("account");
        stream = query.text("stream");
        consumer = query.text("consumer");
        details = query.flag("details");
        serverOnly = query.flag("js-enabled") || query.flag("js-enabled-only") || query.flag("js-server-only");
        query.flag("js-meta-only"); // checked, but it narrows the probe only in a cluster
    }

    static CompletableFuture<Report> report(MonitoredServer server, Query query) {
        Health probe = new Health(query);
        return probe.problemsOf(server).thenApply(probe::verdict);
    }

    private Report verdict(List<Problem> problems) {
        if (problems.isEmpty()) {
            return Report.ok(new Verdict("ok", "", List.of()));
        }
        Problem first = problems.get(0);
        return new Report(
                first.status,
                details
                        ? new Verdict("error", "", problems)
                        : new Verdict(first.status == BAD_REQUEST ? "error" : "unavailable", first.error, List.of()));
    }

    private CompletableFuture<List<Problem>> problemsOf(MonitoredServer server) {
        if (!stream.isEmpty() && account.isEmpty()) {
            return badRequest("\"account\" must not be empty when checking stream health");
        }
        if (!consumer.isEmpty() && stream.isEmpty()) {
            return badRequest("\"stream\" must not be empty when checking consumer health");
        }
        JetStream jetStream = server.jetStream();
        if (jetStream == null) {
            return found();
        }
        String fatal = jetStream.fatalTrouble();
        if (fatal != null) {
            return found(ofStore(fatal));
        }
        if (serverOnly) {
            return found();
        }
        Clustering cluster = jetStream.clustering();
        return cluster == null
                ? problemsOfStreams(jetStream)
                : cluster.unreadiness()
                        .thenCompose(reason -> reason.isPresent()
                                ? found(new Problem(UNAVAILABLE, "JETSTREAM", "", "", "", reason.get()))
                                : problemsOfStreams(jetStream));
    }

    private CompletableFuture<List<Problem>> problemsOfStreams(JetStream jetStream) {
        if (!account.isEmpty() && !account.equals(Account.GLOBAL)) {
            String error = "JetStream account " + quote(account) + " not found";
            return found(new Problem(NOT_FOUND, "ACCOUNT", account, "", "", error));
        }
        if (!stream.isEmpty()) {
            return jetStream.streams().thenCompose(this::problemsOfNamedStream);
        }
        return details ? jetStream.streams().thenApply(all -> everyProblem(jetStream, all)) : found();
    }

    private static List<Problem> everyProblem(JetStream jetStream, List<StreamHandle> streams) {
        List<Problem> problems = new ArrayList<>();
        String refusal = jetStream.refusal();
        if (refusal != null) {
            problems.add(ofStore(refusal));
        }
        for (StreamHandle handle : streams) {
            String failure = handle.failure();
            if (failure != null) {
                problems.add(ofStream(handle.name(), failure));
            }
        }
        return problems;
    }

    private CompletableFuture<List<Problem>> problemsOfNamedStream(List<StreamHandle> streams) {
        for (StreamHandle handle : streams) {
            if (handle.name().equals(stream)) {
                return handle.read(this::problemsOfRunning)
                        .exceptionally(offline -> List.of(ofStream(
                                stream, String.valueOf(Futures.causeOf(offline).getMessage()))));
            }
        }
        String error = "JetStream stream " + quote(stream) + " not found on account " + quote(account);
        return found(new Problem(NOT_FOUND, "STREAM", account, stream, "", error));
    }

    private List<Problem> problemsOfRunning(Stream running) {
        if (!consumer.isEmpty()
                && running.consumers().all().stream()
                        .noneMatch(each -> each.name().equals(consumer))) {
            String error = "JetStream consumer " + quote(consumer) + " not found for stream " + quote(stream)
                    + " on account " + quote(account);
            return List.of(new Problem(NOT_FOUND, "CONSUMER", account, stream, consumer, error));
        }
        String refusal = running.storage().refusal();
        return refusal == null ? List.of() : List.of(ofStream(stream, refusal));
    }

    private static Problem ofStore(String reason) {
        return new Problem(UNAVAILABLE, "JETSTREAM", "", "", "", "JetStream cannot store messages: " + reason);
    }

    private static Problem ofStream(String name, String reason) {
        String error = "JetStream stream " + quote(name) + " is unavailable: " + reason;
        return new Problem(UNAVAILABLE, "STREAM", Account.GLOBAL, name, "", error);
    }

    private static CompletableFuture<List<Problem>> badRequest(String error) {
        return found(new Problem(BAD_REQUEST, "BAD_REQUEST", "", "", "", error));
    }

    private static CompletableFuture<List<Problem>> found(Problem... problems) {
        return completedFuture(List.of(problems));
    }
}
