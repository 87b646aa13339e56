package io.millrace.account;

import io.millrace.config.Export;
import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Takes one router's messages through its account's service imports, at once and on the sender's shard. Each import
 * leads to a router of the exporting account, which has crossings of its own if that account imports the service too.
 */
final class Crossings {
    /** Imports from JWTs may form any graph, and one message must not cost more than this many steps through it. */
    private static final int MOST_FURTHER_STEPS = 64;

    /** An idle sender must not keep hold of the buffer of a large message. */
    private static final int LARGEST_KEPT_BYTES = 64 << 10;

    private final Router router;
    private final Shard shard;
    private final @Nullable Receiver client;

    /** The step that led to this account; null in the sender's own. */
    private final @Nullable Crossing via;

    private final Map<Subscription, Crossing> byEntrance = new HashMap<>();
    private @Nullable Crossing last;

    Crossings(Router router, Shard shard, @Nullable Receiver client) {
        this(router, shard, client, null);
    }

    private Crossings(Router router, Shard shard, @Nullable Receiver client, @Nullable Crossing via) {
        this.router = router;
        this.shard = shard;
        this.client = client;
        this.via = via;
    }

    /** Returns whether anyone in the other account took it. */
    boolean send(Subscription entrance, Slice to, Message message) {
        Crossing crossing = crossingAt(entrance);
        Slice address = crossing == null ? null : crossing.prepare(to, message);
        if (crossing == null || address == null) {
            return false;
        }
        boolean taken = crossing.onward.deliver(address, crossing.request);
        crossing.sent(taken);
        // A push consumer that is told of nobody waits for a subscription in its own account, which would never come.
        return taken || to != message.subject();
    }

    Router.Hop sendTraced(Subscription entrance, Message message, boolean streamsOnly) {
        ServiceImport service = (ServiceImport) entrance.receiver();
        String from = message.subject().toString();
        Crossing crossing = crossingAt(entrance);
        Slice address = crossing == null ? null : crossing.prepare(message.subject(), message);
        if (crossing == null || address == null) {
            return new Router.Hop(Export.Kind.SERVICE, service.exporter.name(), from, from, null, false);
        }
        List<Router.Reached> beyond = null;
        boolean taken;
        if (service.terms.allowsTrace()) {
            crossing.request.trace(message.trace());
            beyond = crossing.onward.publishTraced(crossing.request, streamsOnly);
            crossing.request.trace(null);
            taken = beyond.stream()
                    .anyMatch(each -> each.hop() == null || each.hop().taken());
        } else {
            taken = streamsOnly || crossing.onward.publish(crossing.request);
        }
        crossing.sent(taken);
        return new Router.Hop(Export.Kind.SERVICE, service.exporter.name(), from, address.toString(), beyond, taken);
    }

    /** Null if the message may not go that way. */
    private @Nullable Crossing crossingAt(Subscription entrance) {
        if (via != null && (via.hasPassed(entrance) || ++via.first.furtherSteps > MOST_FURTHER_STEPS)) {
            return null;
        }
        Crossing crossing = last != null && last.entrance == entrance ? last : byEntrance.get(entrance);
        if (crossing == null) {
            byEntrance.keySet().removeIf(earlier -> !earlier.isActive());
            crossing = new Crossing(entrance);
            byEntrance.put(entrance, crossing);
        }
        last = crossing;
        crossing.furtherSteps = 0;
        return crossing;
    }

    /** One import, as this sender uses it. */
    private final class Crossing {
        final Subscription entrance;
        final ServiceImport service;
        final @Nullable Crossing previous = via;
        final Crossing first = via == null ? this : via.first;
        final Router onward;
        Message request = new Message();
        int furtherSteps;

        private Passage passage = new Passage();
        private final ByteSink mappedRoom = new ByteSink(0);
        private final ByteSink replyRoom = new ByteSink(0);
        private @Nullable ReturnPath path;
        private ReturnPath.@Nullable Awaited awaited;
        private @Nullable ClientIdentity described;
        private byte @Nullable [] infoLine;

        Crossing(Subscription entrance) {
            this.entrance = entrance;
            this.service = (ServiceImport) entrance.receiver();
            this.onward = service.exporter.continuing(router, new Crossings(router, shard, client, this));
        }

        boolean hasPassed(Subscription other) {
            return entrance == other || (previous != null && previous.hasPassed(other));
        }

        /** Fills {@link #request}, and returns where it goes: null if nowhere. */
        @Nullable
        Slice prepare(Slice to, Message message) {
            request = passage.load(message);
            Slice address = passage.address(service.toExporter, to, message);
            boolean isDelivery = to != message.subject();
            // No export has admitted the subject that a delivery shows, so a service or a stream must not go by it.
            if (isDelivery && (service.terms.namesCaller() || !onward.awaitsDeliveries(address))) {
                address = request.subject().wrap(address);
                isDelivery = false;
            }
            if (ReturnPath.isReply(to)
                    || ReturnPath.isReply(address)
                    || (!isDelivery && !service.exporter.map(address, mappedRoom, shard))) {
                return null;
            }
            request.sender(first.service.sharesCaller ? message.sender() : null);
            if (!message.headers().isEmpty()) {
                passage.screenHeaders(false);
            }
            passage.addHeader(infoLine(message.sender()));
            // An ack subject has no account in it, and may be that of one of the exporter's consumers as well.
            boolean needsWayBack = isDelivery
                    ? ReturnPath.needsMapping(message.reply()) || onward.reachesConsumer(message.reply(), null)
                    : !message.reply().isEmpty();
            awaited = null;
            if (needsWayBack || service.terms.latency() != null) {
                path = path != null ? path : service.pathOn(shard);
                if (path == null) {
                    return null;
                }
                LatencyMeter.Sample sample = path.sample(message, this::requestor);
                if (needsWayBack) {
                    awaited = path.await(request, address, sample, replyRoom);
                } else if (sample != null) {
                    sample.failed(LatencyMeter.Outcome.NO_REPLY_SUBJECT);
                }
            }
            return address;
        }

        void sent(boolean taken) {
            if (!taken && awaited != null) {
                Objects.requireNonNull(path).giveUp(awaited, LatencyMeter.Outcome.NO_RESPONDERS);
            }
            awaited = null;
            if (request.size() > LARGEST_KEPT_BYTES) {
                passage = new Passage();
                request = new Message();
            }
        }

        @SuppressWarnings("ReferenceEquality") // A client keeps one identity object, and equals would cost far more.
        private byte[] infoLine(@Nullable ClientIdentity sender) {
            if (infoLine == null || (client != null && sender != described)) {
                infoLine = RequestInfo.line(requestor());
                described = sender;
            }
            return infoLine;
        }

        private ObjectNode requestor() {
            ServiceImport own = first.service;
            ObjectNode json = RequestInfo.describe(
                    own.importer.name(), client == null ? null : client.caller(), own.sharesCaller, service.place);
            return previous == null ? json : json.put("svc", service.importer.name());
        }
    }
}
