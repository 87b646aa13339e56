package io.millrace.account;

import io.millrace.config.Export;
import io.millrace.io.Nuid;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import io.millrace.protocol.TracingHeaders;
import io.millrace.subject.Subjects;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Times a share of the requests to a service, and publishes the results in its account (ADR-3). Used on one shard. */
final class LatencyMeter {
    enum Outcome {
        ANSWERED(200, ""),
        NO_REPLY_SUBJECT(400, "Bad Request"),
        NO_RESPONDERS(503, "Service Unavailable"),
        TIMEOUT(504, "Service Timeout");

        private final int status;
        private final String description;

        Outcome(int status, String description) {
            this.status = status;
            this.description = description;
        }
    }

    private final int samplingPercent;
    private final Slice subject;
    private final Account account;
    private final RequestInfo.Place place;
    private final Shard shard;
    private final Router router;

    /** A result may itself be a request to a measured service, and so on in a circle. */
    private boolean isPublishing;

    LatencyMeter(Export.Latency latency, Account account, RequestInfo.Place place, Shard shard) {
        this.samplingPercent = latency.samplingPercent();
        this.subject = Slice.of(latency.subject());
        this.account = account;
        this.place = place;
        this.shard = shard;
        this.router = account.newRouter(shard);
    }

    /** Null unless a request with those headers is to be measured. */
    @Nullable
    Sample sample(Slice headers, Supplier<ObjectNode> requestor) {
        if (samplingPercent != Export.Latency.BY_HEADERS) {
            return ThreadLocalRandom.current().nextInt(100) < samplingPercent
                    ? new Sample(requestor.get(), Map.of())
                    : null;
        }
        Map<String, List<String>> tracing = TracingHeaders.ifSampled(headers);
        return tracing.isEmpty() ? null : new Sample(requestor.get(), tracing);
    }

    /** One request. Only its first outcome is published. */
    final class Sample {
        private final ObjectNode requestor;
        private final Map<String, List<String>> headers;
        private final long startEpochNanos = shard.clock().epochNanos();
        private final long startNanos = shard.clock().monotonicNanos();
        private boolean isDone;

        private Sample(ObjectNode requestor, Map<String, List<String>> headers) {
            this.requestor = requestor;
            this.headers = headers;
        }

        void failed(Outcome outcome) {
            publish(result(outcome).put("service", 0).put("system", 0).put("total", 0));
        }

        /** The responder is known only if it is a client of this server. */
        void answered(@Nullable ClientIdentity responder) {
            long elapsed = shard.clock().monotonicNanos() - startNanos;
            Caller caller = responder == null ? null : new Caller(responder, "", 0, "");
            ObjectNode result = result(Outcome.ANSWERED);
            result.set("responder", RequestInfo.describe(account.name(), caller, caller != null, place));
            long rtt = requestor.path("rtt").asLong(0);
            publish(result.put("service", elapsed).put("system", 0).put("total", elapsed + rtt));
        }

        private ObjectNode result(Outcome outcome) {
            ObjectNode json = JsonNodeFactory.instance
                    .objectNode()
                    .put("type", "io.nats.server.metric.v1.service_latency")
                    .put("id", Nuid.next(ThreadLocalRandom.current()))
                    .put(
                            "timestamp",
                            Instant.EPOCH.plusNanos(shard.clock().epochNanos()).toString())
                    .put("status", outcome.status);
            if (!outcome.description.isEmpty()) {
                json.put("description", outcome.description);
            }
            json.set("requestor", requestor);
            headers.forEach((name, values) ->
                    values.forEach(json.withObjectProperty("header").putArray(name)::add));
            return json.put("start", Instant.EPOCH.plusNanos(startEpochNanos).toString());
        }

        private void publish(ObjectNode result) {
            // Nobody can be made to wait for a result, so it is dropped where it would pile up.
            if (isDone || isPublishing || !Subjects.isValidLiteral(subject) || router.isCongested(subject)) {
                return;
            }
            Message message = new Message();
            message.subject().wrap(subject);
            message.payload().wrap(Slice.of(result.toString()));
            isDone = true;
            isPublishing = true;
            try {
                router.publish(message);
            } finally {
                isPublishing = false;
            }
        }
    }
}
