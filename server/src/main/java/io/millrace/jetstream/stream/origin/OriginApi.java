package io.millrace.jetstream.stream.origin;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.AckPolicy;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.DeliverPolicy;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.jetstream.model.TransformConfig;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The calls of the public consumer API with which a stream reads one origin, be that Millrace or nats-server. */
public final class OriginApi {
    public static final long HEARTBEAT_NANOS = Duration.ofSeconds(1).toNanos();

    private static final byte[] REQUIRED_LEVEL =
            Slice.of("Nats-Required-Api-Level").toBytes();
    /** The first that knows sourcing consumers. */
    private static final int LEVEL = 4;

    private static final long INACTIVE_NANOS = Duration.ofSeconds(10).toNanos();

    private final StreamSource source;
    private final Reader reader;
    private final String consumerName;

    /** The stream that reads. Its domain may be empty. */
    public record Reader(String stream, String account, String domain, boolean mirrors) {}

    /** What matters of the reply to a {@link #subscribe} request. */
    public record Reply(
            @Nullable ApiError error,
            String name,
            ConsumerConfig config,
            ConsumerInfo.@Nullable Position delivered,
            long numPending) {
        public Reply {
            config = Objects.requireNonNullElse(config, ConsumerConfig.EMPTY);
        }
    }

    private record Create(String streamName, ConsumerConfig config) {}

    public OriginApi(StreamSource source, Reader reader) {
        this.source = source;
        this.reader = reader;
        this.consumerName = source.consumer() != null ? source.consumer().name() : ownConsumerName();
    }

    /** The same at every start, so that a durable consumer is found again. */
    private String ownConsumerName() {
        String owner = ShortHash.of((reader.stream + " " + reader.account + " " + reader.domain).strip());
        if (reader.mirrors) {
            return "JS_MIRROR_" + owner;
        }
        String key = SourceHeader.keyOf(source);
        return "JS_SRC_" + ShortHash.of(key.equals(source.name() + " > >") ? owner : owner + key);
    }

    /** An origin that makes the consumer ephemeral adds to this name. */
    public String consumerName() {
        return consumerName;
    }

    public String deliverSubject(String unique) {
        if (source.consumer() != null) {
            return source.consumer().deliverSubject();
        }
        StreamSource.External external = source.external();
        String prefix = external == null || external.deliver().isEmpty() ? "$JS" : external.deliver();
        return prefix + (reader.mirrors ? ".M." : ".S.") + unique;
    }

    /** A request that has a consumer count its deliveries from 1, and leave out nothing after that sequence. */
    public Message subscribe(String deliverSubject, long afterSequence, String identity) {
        Message request = new Message();
        ByteSink headers = Headers.add(Headers.begin(new ByteSink(96)), REQUIRED_LEVEL, LEVEL);
        request.headers().wrap(StreamIdentity.endWith(headers, identity));
        if (source.consumer() != null) {
            request.subject().wrap(subject("RESET", "." + consumerName));
            return request;
        }
        ConsumerConfig config = config(deliverSubject, afterSequence);
        // With the filter in the subject, the origin's permissions can limit what is read.
        String filter = config.filterSubject();
        request.subject().wrap(subject("CREATE", filter.isEmpty() ? "" : "." + consumerName + "." + filter));
        request.payload().wrap(Slice.of(Json.write(new Create(source.name(), config))));
        return request;
    }

    public Slice deleteSubject(String consumer) {
        return subject("DELETE", "." + consumer);
    }

    private Slice subject(String operation, String rest) {
        StreamSource.External external = source.external();
        String api = external == null || external.api().isEmpty() ? "$JS.API" : external.api();
        return Slice.of(api + ".CONSUMER." + operation + "." + source.name() + rest);
    }

    private ConsumerConfig config(String deliverSubject, long afterSequence) {
        List<String> filters =
                source.identity().selection().stream().map(TransformConfig::src).toList();
        return ConsumerConfig.EMPTY.with(c -> {
            c.name = consumerName;
            c.deliverSubject = deliverSubject;
            c.ackPolicy = AckPolicy.NONE;
            c.maxDeliver = 1;
            c.flowControl = c.direct = c.sourcing = true;
            c.idleHeartbeat = HEARTBEAT_NANOS;
            c.inactiveThreshold = INACTIVE_NANOS;
            c.metadata = metadata();
            if (!filters.contains(">")) {
                c.filterSubject = filters.size() == 1 ? filters.get(0) : "";
                c.filterSubjects = filters.size() == 1 ? List.of() : filters;
            }
            c.optStartSeq = afterSequence > 0 ? afterSequence + 1 : source.optStartSeq();
            c.optStartTime = c.optStartSeq > 0 ? null : source.optStartTime();
            c.deliverPolicy = c.optStartSeq > 0
                    ? DeliverPolicy.BY_START_SEQUENCE
                    : c.optStartTime != null ? DeliverPolicy.BY_START_TIME : DeliverPolicy.ALL;
        });
    }

    private Map<String, String> metadata() {
        String prefix = reader.mirrors ? "_nats.mirror." : "_nats.src.";
        Map<String, String> metadata = new HashMap<>(Map.of(prefix + "stream", reader.stream));
        metadata.put(prefix + "acc", reader.account);
        if (!reader.domain.isEmpty()) {
            metadata.put(prefix + "domain", reader.domain);
        }
        return metadata;
    }
}
