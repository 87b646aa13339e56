package io.millrace.jetstream.model;

import io.millrace.io.Slice;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The kinds of API reply. A reply is its {@code type} and then the members of each of its parts. */
public enum ResponseType {
    ACCOUNT_INFO,
    ACCOUNT_PURGE,
    STREAM_CREATE,
    STREAM_UPDATE,
    STREAM_DELETE,
    STREAM_INFO,
    STREAM_NAMES,
    STREAM_LIST,
    STREAM_PURGE,
    STREAM_MSG_GET,
    STREAM_MSG_DELETE,
    STREAM_SNAPSHOT,
    STREAM_RESTORE,
    STREAM_LEADER_STEPDOWN,
    STREAM_REMOVE_PEER,
    STREAM_EVACUATE_PEER,
    STREAM_CANCEL_MOVE,
    CONSUMER_CREATE,
    CONSUMER_DELETE,
    CONSUMER_INFO,
    CONSUMER_NAMES,
    CONSUMER_LIST,
    CONSUMER_PAUSE,
    CONSUMER_UNPIN,
    CONSUMER_RESET,
    CONSUMER_EXPLAIN,
    CONSUMER_LEADER_STEPDOWN,
    CONSUMER_REMOVE_PEER,
    CONSUMER_EVACUATE_PEER,
    META_LEADER_STEPDOWN,
    META_SERVER_REMOVE,
    META_SERVER_EVACUATE,
    META_RESCUE,
    /** For what the system account asks of streams, which it cannot have. */
    SYSTEM;

    @SuppressWarnings("ImmutableEnumChecker") // never rewrapped
    private final Slice type =
            Slice.of("{\"type\":\"io.nats.jetstream.api.v1." + name().toLowerCase(Locale.ROOT) + "_response\"}");

    private record Refusal(ApiError error, @OmitEmpty String hint) {}

    /** Each part is a record or a map: {@code STREAM_CREATE.render(info, Replies.DID_CREATE)}. */
    public byte[] render(Object... parts) {
        return Json.extend(type, parts);
    }

    public byte[] renderError(ApiError error) {
        return renderError(error, error.fix());
    }

    public byte[] renderError(ApiError error, String hint) {
        return render(new Refusal(error, hint), page(), emptyResult());
    }

    /** For a refusal that says more than the error, as that of a rescue does. */
    public byte[] renderError(ApiError error, Record result) {
        return render(new Refusal(error, error.fix()), page(), result);
    }

    private Object page() {
        return switch (this) {
            case STREAM_INFO, STREAM_NAMES, STREAM_LIST, CONSUMER_NAMES, CONSUMER_LIST -> Replies.Page.NONE;
            default -> Map.of();
        };
    }

    /** The members that a reply has even when the request failed. */
    private Object emptyResult() {
        return switch (this) {
            case STREAM_NAMES -> new Replies.StreamNames(null);
            case STREAM_LIST -> new Replies.StreamInfos(List.of());
            case CONSUMER_NAMES, CONSUMER_LIST -> new Replies.ConsumerNames(List.of());
            case STREAM_PURGE -> Map.of("purged", 0);
            case STREAM_RESTORE -> new Replies.Restore("");
            case CONSUMER_PAUSE -> new Replies.Paused(false, Timestamp.ZERO, 0);
            case CONSUMER_RESET -> new Replies.Reset(0);
            default -> Map.of();
        };
    }
}
