package io.millrace.jetstream.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.config.AccountOptions.Tier;
import io.millrace.jetstream.model.AccountRules;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.GoneStreams;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.NearNames;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.Timestamp;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the hint of a refused call: what is known of the case, as far as the caller may be told, and otherwise the
 * fix from the table. On the first shard.
 */
record Hints(Whereabouts whereabouts, Function<StreamName, @Nullable StreamConfig> configs) {
    private static final String NEW_STORE = "The server's store was new at this start, so it has no stream from before."
            + " If you expected some, the operator should compare store_dir, which the start-up log gives, with that of"
            + " the last run, and check that its volume is mounted. Otherwise create the stream.";

    /** Completes on the first shard. */
    CompletableFuture<String> of(ApiError error, ResponseType type, ApiRequest request) {
        if (request.isImported()) {
            return completedFuture(error.fix());
        }
        // The system account's calls name an account first, and must not be taken for calls about its own streams.
        if (error.is(ErrorCode.STREAM_NOT_FOUND) && request.tenant().isEnabled()) {
            return whereabouts.deletionOf(request.streamName()).thenApply(gone -> ofMissing(error, request, gone));
        }
        ApiError.Clue clue = error.clue();
        if (clue != null && (!clue.namesConsumer() || request.mayListConsumers())) {
            return completedFuture(clue.hint());
        }
        if (error.is(ErrorCode.MAXIMUM_CONSUMERS_LIMIT) && type == ResponseType.CONSUMER_CREATE) {
            return completedFuture(consumerLimitOf(request) + error.fix());
        }
        boolean hasConfig = type == ResponseType.STREAM_CREATE || type == ResponseType.STREAM_UPDATE;
        return completedFuture(hasConfig ? ofConfig(error, request) : error.fix());
    }

    private String ofMissing(ApiError error, ApiRequest request, GoneStreams.@Nullable Gone gone) {
        if (gone != null) {
            return "The stream was deleted at " + Timestamp.of(gone.atNanos())
                    + ", with its messages and consumers. Create it again, or restore it from a backup."
                    + " The server's log says which client asked.";
        }
        String meant = request.mayListStreams() ? whereabouts.nearest(request.streamName()) : null;
        if (meant != null) {
            return NearNames.suggestion("stream", request.stream(), meant);
        }
        return whereabouts.beganEmpty() ? NEW_STORE : error.fix();
    }

    /** Each of these errors comes only after the body has been read as a config. */
    private String ofConfig(ApiError error, ApiRequest request) {
        if (error.is(ErrorCode.STREAM_SUBJECT_OVERLAP) && request.mayListStreams()) {
            return overlapOf(wanted(request), request.tenant().name()) + error.fix();
        }
        if (error.is(ErrorCode.STREAM_INVALID_CONFIG) && error.description().contains("update can not")) {
            StreamConfig current = configs.apply(request.streamName());
            return (current != null && current.sealed() ? ErrorCode.STREAM_SEALED.error() : error).fix();
        }
        boolean isOfBytes =
                error.is(ErrorCode.STORAGE_RESOURCES_EXCEEDED) || error.is(ErrorCode.MEMORY_RESOURCES_EXCEEDED);
        boolean isOfAccount = isOfBytes
                || error.is(ErrorCode.MAXIMUM_STREAMS_LIMIT)
                || error.is(ErrorCode.STREAM_MAX_STREAM_BYTES_EXCEEDED);
        return isOfAccount && request.mayCall("INFO")
                ? limitOf(error, wanted(request), request.tenant().budget().limits()) + error.fix()
                : error.fix();
    }

    private String consumerLimitOf(ApiRequest request) {
        StreamConfig stream = configs.apply(request.streamName());
        if (stream == null || !request.mayCall("INFO") || !request.mayCall("STREAM.INFO." + request.stream())) {
            return "";
        }
        Tier tier = AccountRules.tierFor(request.tenant().budget().limits(), stream.numReplicas());
        long ofAccount = tier == null ? 0 : tier.consumers();
        if (stream.maxConsumers() > 0 && (ofAccount <= 0 || stream.maxConsumers() <= ofAccount)) {
            return "The stream's max_consumers is " + stream.maxConsumers() + ". ";
        }
        return ofAccount > 0 ? "The account's max_consumers is " + ofAccount + ". " : "";
    }

    private static StreamConfig wanted(ApiRequest request) {
        return request.lenientBody(Requests.StreamCreate.class).config();
    }

    private String overlapOf(StreamConfig config, String account) {
        for (String subject : config.subjects().isEmpty() ? List.of(config.name()) : config.subjects()) {
            for (String other : whereabouts.capturing(account, subject)) {
                if (!other.equals(config.name())) {
                    return "The subject " + Json.quote(subject) + " overlaps with those of the stream "
                            + Json.quote(other) + ". ";
                }
            }
        }
        return "";
    }

    private static String limitOf(ApiError error, StreamConfig config, JetStreamLimits limits) {
        Tier tier = AccountRules.tierFor(limits, config.numReplicas());
        if (tier == null) {
            return "";
        }
        boolean inFiles = config.storage() == StorageType.FILE;
        if (error.is(ErrorCode.MAXIMUM_STREAMS_LIMIT)) {
            return "The account's max_streams is " + tier.streams() + ". ";
        }
        if (error.is(ErrorCode.STREAM_MAX_STREAM_BYTES_EXCEEDED)) {
            return "The account allows one such stream "
                    + (inFiles ? tier.fileBytesPerStream() : tier.memoryBytesPerStream()) + " bytes. ";
        }
        long most = AccountRules.mostBytes(tier, config.storage());
        return most < 0
                ? "The limit that was reached is the server's, not the account's. "
                : "The account's " + (inFiles ? "max_file" : "max_mem") + " is " + most + " bytes. ";
    }
}
