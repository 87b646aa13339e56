package io.millrace.jetstream.model;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.util.List;

/**
 * An event that JetStream announces. Making one is cheap; {@link #render} it only if someone listens on its subject.
 *
 * @param body a record with the members that are particular to the event
 */
public record Advisory(String subject, String type, Record body) {
    public static final String API_SUBJECT = "$JS.EVENT.ADVISORY.API";

    /** The JSON. An empty domain is left out. */
    public byte[] render(String id, long epochNanos, String domain) {
        return Json.writeMerged(new Envelope(type, id, Timestamp.of(epochNanos)), body, new Domain(domain));
    }

    public static Advisory apiAudit(String server, ClientInfo client, String subject, String request, String response) {
        record Body(
                String server,
                ClientInfo client,
                String subject,
                @OmitEmpty String request,
                String response) {}
        return advisory("API", "api_audit", new Body(server, client, subject, request, response));
    }

    public static Advisory outOfStorage(String server, String serverId, String stream) {
        record Body(
                String server, String serverId, @OmitEmpty String stream, String cluster) {}
        return advisory("SERVER.OUT_OF_STORAGE", "server_out_of_space", new Body(server, serverId, stream, ""));
    }

    public static Advisory streamCreated(String stream) {
        return streamAction("CREATED", stream, "create");
    }

    public static Advisory streamUpdated(String stream) {
        return streamAction("UPDATED", stream, "modify");
    }

    public static Advisory streamDeleted(String stream) {
        return streamAction("DELETED", stream, "delete");
    }

    private static Advisory streamAction(String event, String stream, String action) {
        record Body(String stream, String action) {}
        return ofStream(event, stream, "stream_action", new Body(stream, action));
    }

    public static Advisory snapshotCreated(String stream, StreamState state, ClientInfo client) {
        record Body(String stream, StreamState state, ClientInfo client) {}
        return ofStream("SNAPSHOT_CREATE", stream, "snapshot_create", new Body(stream, state, client));
    }

    public static Advisory snapshotCompleted(String stream, Timestamp start, Timestamp end, ClientInfo client) {
        record Body(String stream, Timestamp start, Timestamp end, ClientInfo client) {}
        return ofStream("SNAPSHOT_COMPLETE", stream, "snapshot_complete", new Body(stream, start, end, client));
    }

    public static Advisory restoreCreated(String stream, ClientInfo client) {
        record Body(String stream, ClientInfo client) {}
        return ofStream("RESTORE_CREATE", stream, "restore_create", new Body(stream, client));
    }

    public static Advisory restoreCompleted(
            String stream, Timestamp start, Timestamp end, long bytes, ClientInfo client) {
        record Body(String stream, Timestamp start, Timestamp end, long bytes, ClientInfo client) {}
        return ofStream("RESTORE_COMPLETE", stream, "restore_complete", new Body(stream, start, end, bytes, client));
    }

    /** The reason is {@code timeout}, {@code large}, {@code incomplete} or {@code unsupported}. */
    public static Advisory batchAbandoned(String stream, String batch, String reason) {
        record Body(String stream, String batch, String reason) {}
        return ofStream("BATCH_ABANDONED", stream, "stream_batch_abandoned", new Body(stream, batch, reason));
    }

    public static Advisory consumerCreated(String stream, String consumer) {
        return consumerAction("CREATED", stream, consumer, "create");
    }

    public static Advisory consumerDeleted(String stream, String consumer) {
        return consumerAction("DELETED", stream, consumer, "delete");
    }

    private static Advisory consumerAction(String event, String stream, String consumer, String action) {
        record Body(String stream, String consumer, String action) {}
        return ofConsumer(event, stream, consumer, "consumer_action", new Body(stream, consumer, action));
    }

    public static Advisory consumerPause(String stream, String consumer, boolean paused, Timestamp until) {
        record Body(String stream, String consumer, boolean paused, Timestamp pauseUntil) {}
        return ofConsumer("PAUSE", stream, consumer, "consumer_pause", new Body(stream, consumer, paused, until));
    }

    public static Advisory maxDeliveries(String stream, String consumer, long streamSeq, long deliveries) {
        record Body(String stream, String consumer, long streamSeq, long deliveries) {}
        return ofConsumer(
                "MAX_DELIVERIES", stream, consumer, "max_deliver", new Body(stream, consumer, streamSeq, deliveries));
    }

    public static Advisory naked(String stream, String consumer, long consumerSeq, long streamSeq, long deliveries) {
        return ofConsumer(
                "MSG_NAKED",
                stream,
                consumer,
                "nak",
                new Refusal(stream, consumer, consumerSeq, streamSeq, deliveries, ""));
    }

    public static Advisory terminated(
            String stream, String consumer, long consumerSeq, long streamSeq, long deliveries, String reason) {
        return ofConsumer(
                "MSG_TERMINATED",
                stream,
                consumer,
                "terminated",
                new Refusal(stream, consumer, consumerSeq, streamSeq, deliveries, reason));
    }

    public static Advisory pinned(String account, String stream, String consumer, String group, String pinnedId) {
        record Body(String account, String stream, String consumer, String group, String pinnedId) {}
        return ofConsumer(
                "PINNED",
                stream,
                consumer,
                "consumer_group_pinned",
                new Body(account, stream, consumer, group, pinnedId));
    }

    /** The reason is {@code admin} or {@code timeout}. */
    public static Advisory unpinned(String account, String stream, String consumer, String group, String reason) {
        record Body(String account, String stream, String consumer, String group, String reason) {}
        return ofConsumer(
                "UNPINNED",
                stream,
                consumer,
                "consumer_group_unpinned",
                new Body(account, stream, consumer, group, reason));
    }

    /**
     * This and the three events that follow go to the stream's account, where {@code account} is empty, and to the
     * system account, where it is named. Their replicas are all the members, the leader included.
     */
    public static Advisory streamLeaderElected(String account, String stream, String leader, List<PeerInfo> replicas) {
        return ofStream(
                "LEADER_ELECTED", stream, "stream_leader_elected", new Group(account, stream, "", leader, replicas));
    }

    public static Advisory streamQuorumLost(String account, String stream, List<PeerInfo> replicas) {
        return ofStream("QUORUM_LOST", stream, "stream_quorum_lost", new Group(account, stream, "", "", replicas));
    }

    public static Advisory consumerLeaderElected(
            String account, String stream, String consumer, String leader, List<PeerInfo> replicas) {
        Group body = new Group(account, stream, consumer, leader, replicas);
        return ofConsumer("LEADER_ELECTED", stream, consumer, "consumer_leader_elected", body);
    }

    public static Advisory consumerQuorumLost(String account, String stream, String consumer, List<PeerInfo> replicas) {
        Group body = new Group(account, stream, consumer, "", replicas);
        return ofConsumer("QUORUM_LOST", stream, consumer, "consumer_quorum_lost", body);
    }

    /** For the system account. It is given the name of the metadata's leader, and shows the id. */
    public static Advisory domainLeaderElected(String leader, List<PeerInfo> replicas, String cluster) {
        record Body(String leader, List<PeerInfo> replicas, String cluster) {}
        return advisory(
                "DOMAIN.LEADER_ELECTED", "domain_leader_elected", new Body(PeerInfo.idOf(leader), replicas, cluster));
    }

    /** For the system account. */
    public static Advisory serverRemoved(String server, String serverId, String cluster) {
        record Body(String server, String serverId, String cluster) {}
        return advisory("SERVER.REMOVED", "server_removed", new Body(server, serverId, cluster));
    }

    /** For the system account. */
    public static Advisory metaRescue(Replies.Rescue rescue, String cluster) {
        record Body(@JsonUnwrapped Replies.Rescue rescue, String cluster) {}
        return advisory("SERVER.META_RESCUE", "meta_rescue", new Body(rescue, cluster));
    }

    /** A sampled acknowledgement, which came {@code ackTime} after its delivery. */
    public static Advisory ackMetric(
            String stream, String consumer, long consumerSeq, long streamSeq, long ackTime, long deliveries) {
        record Body(String stream, String consumer, long consumerSeq, long streamSeq, long ackTime, long deliveries) {}
        return new Advisory(
                "$JS.EVENT.METRIC.CONSUMER.ACK." + stream + "." + consumer,
                "io.nats.jetstream.metric.v1.consumer_ack",
                new Body(stream, consumer, consumerSeq, streamSeq, ackTime, deliveries));
    }

    private static Advisory ofStream(String event, String stream, String type, Record body) {
        return advisory("STREAM." + event + "." + stream, type, body);
    }

    private static Advisory ofConsumer(String event, String stream, String consumer, String type, Record body) {
        return advisory("CONSUMER." + event + "." + stream + "." + consumer, type, body);
    }

    private static Advisory advisory(String event, String type, Record body) {
        return new Advisory("$JS.EVENT.ADVISORY." + event, "io.nats.jetstream.advisory.v1." + type, body);
    }

    record Envelope(String type, String id, Timestamp timestamp) {}

    record Domain(@OmitEmpty String domain) {}

    record Group(
            @OmitEmpty String account,
            String stream,
            @OmitEmpty String consumer,
            @OmitEmpty String leader,
            List<PeerInfo> replicas) {}

    record Refusal(
            String stream,
            String consumer,
            long consumerSeq,
            long streamSeq,
            long deliveries,
            @OmitEmpty String reason) {}
}
