package io.millrace.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.client.Api;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.DiscardPolicy;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Migration;
import io.millrace.jetstream.model.Migration.Step;
import io.millrace.jetstream.model.RetentionPolicy;
import io.millrace.jetstream.model.SourceInfo;
import io.millrace.jetstream.model.StoredMessage;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.jetstream.model.Timestamp;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The stream on Millrace. Until its promotion, its metadata is the only record that the migration keeps. */
final class Copy {
    private static final int RANGES_PER_TRIM = 1000;

    private final Servers servers;
    private final Api api;
    private final String name;
    private final int replicas;

    /** With 0 replicas, the stream keeps the origin's number. */
    Copy(Servers servers, String name, int replicas) {
        this.servers = servers;
        this.api = servers.target();
        this.name = name;
        this.replicas = replicas;
    }

    @Nullable
    StreamInfo find() {
        return api.findStream(name);
    }

    StreamInfo info() {
        return api.stream(name);
    }

    /** A mirror's consumer would take jobs from a work queue, and change what an interest stream keeps. */
    boolean isFedByMirror(StreamConfig origin) {
        return servers.canMirror() && origin.retention() == RetentionPolicy.LIMITS;
    }

    static boolean isSwitching(StreamInfo copy) {
        return copy.config().metadata().containsKey(Migration.SWITCHING_KEY);
    }

    static boolean isOf(StreamInfo origin, StreamInfo copy) {
        return identity(origin.created()).equals(copy.config().metadata().get(Migration.CREATED_KEY));
    }

    private static String identity(Timestamp created) {
        return Long.toString(created.epochNanos());
    }

    /** The origin's config from before it was parked. */
    static ObjectNode savedConfig(StreamInfo copy) {
        String json = Objects.requireNonNull(copy.config().metadata().get(Migration.CONFIG_KEY));
        return Json.read(json.getBytes(UTF_8), ObjectNode.class, false);
    }

    /** Creates the copy, or brings it up to date with the origin's config. It is refused once the copy is promoted. */
    void stage(ObjectNode originConfig, Timestamp created, boolean switching) {
        StreamInfo existing = find();
        StreamConfig eventual = eventual(originConfig, existing);
        StreamConfig staged = eventual.with(Copy::keepEverything).with(c -> {
            StreamSource.External external = new StreamSource.External(servers.originApi(), "");
            c.mirror = new StreamSource(name, 0, null, "", List.of(), external, null);
            c.metadata = new HashMap<>();
            c.metadata.put(Migration.FED_KEY, isFedByMirror(eventual) ? Migration.BY_MIRROR : Migration.BY_COMMAND);
            c.metadata.put(Migration.SUBJECTS_KEY, String.join(" ", eventual.subjects()));
            c.metadata.put(Migration.CONFIG_KEY, new String(Json.write(originConfig), UTF_8));
            c.metadata.put(Migration.CREATED_KEY, identity(created));
            if (servers.linked()) {
                c.metadata.put(Migration.RELAY_KEY, "true");
            }
            if (switching) {
                c.metadata.put(Migration.SWITCHING_KEY, "true");
            }
        });
        api.ask((existing == null ? "STREAM.CREATE." : "STREAM.UPDATE.") + name, staged)
                .await();
    }

    /**
     * A limit, applied to a copy that still holds what the origin has deleted, would remove a message that the origin
     * keeps. So nothing leaves the copy but by a trim, and it does nothing that the origin has done already.
     */
    private static void keepEverything(StreamConfig.Draft c) {
        c.retention = RetentionPolicy.LIMITS;
        c.discard = DiscardPolicy.OLD;
        c.maxMsgs = c.maxBytes = c.maxMsgsPerSubject = c.maxMsgSize = -1;
        c.maxAge = c.subjectDeleteMarkerTtl = c.firstSeq = 0;
        c.discardNewPerSubject = c.allowRollupHdrs = c.allowMsgTtl = c.allowMsgSchedules = false;
        c.allowMsgCounter = c.allowAtomic = c.allowBatched = c.allowDirect = c.mirrorDirect = false;
        c.sealed = c.denyDelete = c.denyPurge = c.noAck = false;
        c.subjects = List.of();
        c.sources = List.of();
        c.subjectTransform = null;
        c.republish = null;
    }

    /** A placement names the origin's servers. A number of replicas that was chosen at the start stays. */
    private StreamConfig eventual(ObjectNode originConfig, @Nullable StreamInfo existing) {
        return Json.read(Json.write(originConfig), StreamConfig.class, false).with(c -> {
            c.placement = null;
            c.numReplicas = replicas > 0
                    ? replicas
                    : existing != null ? existing.config().numReplicas() : c.numReplicas;
        });
    }

    Api.Call store(long previous, StoredMessage message) {
        byte[] headers = Objects.requireNonNullElse(message.hdrs(), new byte[0]);
        byte[] payload = Objects.requireNonNullElse(message.data(), new byte[0]);
        byte[] body = Arrays.copyOf(headers, headers.length + payload.length);
        System.arraycopy(payload, 0, body, headers.length, payload.length);
        String subject = Base64.getUrlEncoder().encodeToString(message.subject().getBytes(UTF_8));
        String arguments = previous + "." + message.seq() + "." + message.time().epochNanos() + "." + headers.length;
        return api.send(subjectOf(Step.STORE) + "." + arguments + "." + subject, null, body);
    }

    void trim(long lastSequence, List<Migration.Range> gone) {
        for (int from = 0; from == 0 || from < gone.size(); from += RANGES_PER_TRIM) {
            List<Migration.Range> part = gone.subList(from, Math.min(gone.size(), from + RANGES_PER_TRIM));
            step(Step.TRIM, new Migration.Trim(lastSequence, part)).await();
        }
    }

    /** The copy must have every message that the origin had stored when it gave that info. */
    void advanceSources(StreamInfo origin) {
        for (StreamSource source : origin.config().sources()) {
            origin.sources().stream()
                    .filter(read -> describes(read, source))
                    .mapToLong(SourceInfo::seq)
                    .min()
                    .ifPresent(seq -> step(Step.ADVANCE_SOURCE, new Migration.SourcePosition(source, seq))
                            .await());
        }
    }

    private static boolean describes(SourceInfo read, StreamSource source) {
        return new StreamSource(
                        read.name(),
                        0,
                        null,
                        read.filterSubject(),
                        read.subjectTransforms(),
                        read.external(),
                        source.consumer())
                .identity()
                .equals(source.identity());
    }

    void adopt(List<ConsumerInfo> consumers) {
        api.send(subjectOf(Step.FORGET_CONSUMERS), null, new byte[0]).await();
        consumers.stream().map(each -> step(Step.ADOPT_CONSUMER, each)).toList().forEach(Api.Call::await);
    }

    void promote(ObjectNode originConfig, StreamInfo staged) {
        api.ask("STREAM.UPDATE." + name, eventual(originConfig, staged)).await();
    }

    void delete() {
        api.ask("STREAM.DELETE." + name).await();
    }

    private Api.Call step(Step step, Object body) {
        return api.send(subjectOf(step), null, Json.write(body));
    }

    private String subjectOf(Step step) {
        return Migration.PREFIX + name + "." + step;
    }
}
