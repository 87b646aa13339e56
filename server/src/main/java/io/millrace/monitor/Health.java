package io.millrace.monitor;

import static io.millrace.jetstream.model.Json.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.Clustering.Copy;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.ObjectStoreStatus;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.TierStatus;
import io.millrace.jetstream.stream.Stream;
import io.millrace.store.TierReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * The health probe. A plain one fails only for what a restart can cure. A stream that is offline, incomplete or without
 * a leader, a full disk or an ailing object store shows when details, or that stream, are asked for: restarting for those would take the
 * healthy streams away too. In a cluster, a plain one also needs a leader of the metadata.
 */
final class Health {
    private static final int BAD_REQUEST = 400;
    private static final int NOT_FOUND = 404;
    private static final int UNAVAILABLE = 503;
    /** Nothing cures a lost object, so it fails a probe only for long enough to be noticed. */
    private static final long LOST_OBJECT_SHOWN_NANOS = Duration.ofHours(1).toNanos();

    private final String account;
    private final String stream;
    private final String consumer;
    private final boolean details;
    private final boolean serverOnly;
    private final boolean enabledOnly;
    private final boolean metaOnly;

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
        serverOnly = query.flag("js-server-only");
        enabledOnly = query.flag("js-enabled") || query.flag("js-enabled-only");
        metaOnly = query.flag("js-meta-only");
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
        if (!serverOnly && server.enabledJetStream() == null) {
            ApiError error = ErrorCode.NOT_ENABLED.error();
            return found(ofJetStream(error.description() + " (" + error.errCode() + ")"));
        }
        if (serverOnly || enabledOnly) {
            return found();
        }
        Clustering cluster = jetStream.clustering();
        if (cluster == null) {
            return problemsOfStreams(jetStream);
        }
        return cluster.unreadiness()
                .thenCompose(reason -> reason.isPresent()
                        ? found(ofJetStream(reason.get()))
                        : metaOnly ? found() : problemsOfStreams(jetStream));
    }

    private CompletableFuture<List<Problem>> problemsOfStreams(JetStream jetStream) {
        if (!account.isEmpty() && !jetStream.serves(account)) {
            String error = "JetStream account " + quote(account) + " not found";
            return found(new Problem(NOT_FOUND, "ACCOUNT", account, "", "", error));
        }
        if (!stream.isEmpty()) {
            return jetStream
                    .copies(new StreamName(account, stream)::equals, running -> problemsOfRunning(jetStream, running))
                    .thenApply(this::problemsOfNamedStream);
        }
        return details
                ? jetStream
                        .copies(
                                name -> account.isEmpty()
                                        ? jetStream.serves(name.account())
                                        : name.account().equals(account),
                                Health::problemsOfTier)
                        .thenApply(all -> everyProblem(jetStream, all))
                : found();
    }

    private static List<Problem> everyProblem(JetStream jetStream, List<Copy<List<Problem>>> copies) {
        List<Problem> problems = new ArrayList<>();
        String refusal = jetStream.refusal();
        if (refusal != null) {
            problems.add(ofStore(refusal));
        }
        problems.addAll(problemsOfBucket(jetStream));
        for (Copy<List<Problem>> copy : copies) {
            if (copy.trouble() != null) {
                problems.add(ofStream(copy.account(), copy.name(), copy.trouble()));
            }
            problems.addAll(Objects.requireNonNullElse(copy.answer(), List.of()));
        }
        return problems;
    }

    private static List<Problem> problemsOfBucket(JetStream jetStream) {
        ObjectStoreStatus status = jetStream.objectStore();
        return status == null
                ? List.of()
                : status.troubles().stream()
                        .map(trouble -> ofJetStream("JetStream object store: " + trouble.describe()))
                        .toList();
    }

    private static List<Problem> problemsOfTier(Stream running) {
        TierStatus tier = TierReport.of(running.storage(), running.config());
        StreamName name = running.storage().streamName();
        return tier == null
                ? List.of()
                : tier.troubles().stream()
                        .filter(trouble -> trouble.age() < LOST_OBJECT_SHOWN_NANOS)
                        .map(trouble ->
                                "JetStream object store, for stream " + quote(name.name()) + ": " + trouble.describe())
                        .map(error -> new Problem(UNAVAILABLE, "STREAM", name.account(), name.name(), "", error))
                        .toList();
    }

    private List<Problem> problemsOfNamedStream(List<Copy<List<Problem>>> copies) {
        if (copies.isEmpty()) {
            String error = "JetStream stream " + quote(stream) + " not found on account " + quote(account);
            return List.of(new Problem(NOT_FOUND, "STREAM", account, stream, "", error));
        }
        Copy<List<Problem>> copy = copies.get(0);
        return copy.trouble() == null && copy.answer() != null
                ? copy.answer()
                : List.of(ofStream(account, stream, Objects.requireNonNullElse(copy.trouble(), "it is starting")));
    }

    private List<Problem> problemsOfRunning(JetStream jetStream, Stream running) {
        if (!consumer.isEmpty() && !running.consumers().names().contains(consumer)) {
            String error = "JetStream consumer " + quote(consumer) + " not found for stream " + quote(stream)
                    + " on account " + quote(account);
            return List.of(new Problem(NOT_FOUND, "CONSUMER", account, stream, consumer, error));
        }
        String refusal = running.storage().refusal();
        List<Problem> problems = new ArrayList<>();
        if (refusal != null) {
            problems.add(ofStream(account, stream, refusal));
        }
        if (TierReport.of(running.storage(), running.config()) != null) {
            problems.addAll(problemsOfBucket(jetStream));
            problems.addAll(problemsOfTier(running));
        }
        return problems;
    }

    private static Problem ofStore(String reason) {
        return ofJetStream("JetStream cannot store messages: " + reason);
    }

    private static Problem ofJetStream(String error) {
        return new Problem(UNAVAILABLE, "JETSTREAM", "", "", "", error);
    }

    private static Problem ofStream(String owner, String name, String reason) {
        String error = "JetStream stream " + quote(name) + " is unavailable: " + reason;
        return new Problem(UNAVAILABLE, "STREAM", owner, name, "", error);
    }

    private static CompletableFuture<List<Problem>> badRequest(String error) {
        return found(new Problem(BAD_REQUEST, "BAD_REQUEST", "", "", "", error));
    }

    private static CompletableFuture<List<Problem>> found(Problem... problems) {
        return completedFuture(List.of(problems));
    }
}
