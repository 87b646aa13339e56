package io.millrace.cluster;

import io.millrace.auth.Rulebook;
import io.millrace.auth.UserMandate;
import io.millrace.cluster.meta.Assignment;
import io.millrace.config.Permissions;
import io.millrace.io.Futures;
import io.millrace.io.Timer;
import io.millrace.jetstream.api.ApiRequest;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Explanation;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Mandate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Asks the leader of a stream to explain a consumer, and says why there is none if need be. On the first shard. */
final class ExplainCall {
    /** Enough for most elections, and less than the two seconds for which many clients wait. */
    private static final long PATIENCE_NANOS = Duration.ofMillis(1500).toNanos();

    private final Wiring wiring;
    private final ApiRequest request;

    ExplainCall(Wiring wiring, ApiRequest request) {
        this.wiring = wiring;
        this.request = request;
    }

    /** Given the route that leads to the stream's leader. */
    CompletableFuture<List<Object>> explain(Route led) {
        request.requireNoBody();
        distrustUnknownSender();
        Assignment stream = assignment();
        if (stream != null && leaderOf(stream) == null && !wiring.reassigner().hasMajorityOnline(stream)) {
            return CompletableFuture.completedFuture(noLeader());
        }
        CompletableFuture<List<Object>> answer = new CompletableFuture<>();
        Timer patience = wiring.shard().newTimer(() -> answer.complete(noLeader()));
        if (stream == null || !stream.isOnlyOn(wiring.self())) {
            patience.restart(PATIENCE_NANOS);
        }
        var unused = led.handler()
                .handle(request)
                .whenCompleteAsync(
                        (parts, failure) -> {
                            patience.stop();
                            if (failure != null && isForWantOfLeader(failure)) {
                                answer.complete(noLeader());
                            } else {
                                Futures.settle(answer, parts, failure);
                            }
                        },
                        wiring.shard());
        return answer;
    }

    /** A route carries no permissions, and the leader takes a sender that comes without any for an unrestricted one. */
    private void distrustUnknownSender() {
        ClientIdentity sender = request.message().sender();
        Mandate mandate = sender == null ? null : sender.mandate();
        if (sender != null && mandate != null && mandate.account().isEmpty()) {
            Permissions.Rules none = new Permissions.Rules(null, List.of(">"));
            Rulebook rules = Rulebook.of(new Permissions(none, none, null));
            request.message()
                    .sender(sender.with(new UserMandate(request.tenant().name(), rules)));
        }
    }

    private static boolean isForWantOfLeader(Throwable failure) {
        return StreamCalls.isRefusal(failure, ErrorCode.CLUSTER_NOT_AVAIL)
                || StreamCalls.isRefusal(failure, ErrorCode.STREAM_OFFLINE);
    }

    private @Nullable Assignment assignment() {
        return wiring.meta().directory().find(request.streamName());
    }

    private @Nullable String leaderOf(Assignment stream) {
        String leader = wiring.leaders().of(stream.id());
        return leader != null && wiring.meta().roster().isOnline(leader) ? leader : null;
    }

    private List<Object> noLeader() {
        return List.of(new Explanation(Explanation.Cause.NO_LEADER, detail(assignment())));
    }

    private String detail(@Nullable Assignment stream) {
        if (stream == null) {
            return "This server does not know the stream, and the cluster's metadata has no leader to ask; bring a majority of the servers back.";
        }
        List<String> servers = stream.settledServers();
        String missing = String.join(
                ", ",
                servers.stream()
                        .filter(server -> !wiring.meta().roster().isOnline(server))
                        .toList());
        if (!wiring.reassigner().hasMajorityOnline(stream)) {
            return servers.size() == 1
                    ? "The stream's only server, %s, is down or out of reach; bring it back.".formatted(missing)
                    : "The stream needs %d of its %d servers to have a leader, and this one cannot reach %s; start them, or mend the network."
                            .formatted(servers.size() / 2 + 1, servers.size(), missing);
        }
        String leader = leaderOf(stream);
        return leader == null
                ? "None of the stream's servers (%s) leads it yet; ask again in a few seconds, and if it lasts, read their logs."
                        .formatted(String.join(", ", servers))
                : "Server %s led the stream but does not answer for it; ask again in a few seconds, and if it lasts, check that server's load, network and release."
                        .formatted(leader);
    }
}
