package io.millrace.account;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.config.Export;
import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.protocol.Message;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * The way back from a service to those who called it through one import, on one shard. A request's reply subject is
 * swapped for {@code _R_.<path>.<secret>}, which leads back until the last response or the export's threshold.
 */
final class ReturnPath implements Addressee {
    private static final byte[] REPLY = "_R_.".getBytes(US_ASCII);
    private static final byte[] ACK = "$JS.ACK.".getBytes(US_ASCII);
    private static final byte[] PULL = "$JS.API.CONSUMER.MSG.NEXT.".getBytes(US_ASCII);
    private static final byte[] FAST_BATCH = ".$FI".getBytes(US_ASCII);
    private static final int FAST_BATCH_TOKENS = 6;
    private static final int SECRET_LETTERS = 16;
    private static final int AWAITED_BYTES = 160;
    private static final int PULL_BYTES = 1024;
    private static final int SAMPLE_BYTES = 2048;

    /** A path may have this much whatever the others have, so that one greedy importer costs no other its responses. */
    private static final int OWN_BYTES = 256 << 10;

    /** A request that may yet be answered. */
    static final class Awaited {
        private final Long secret;
        private final byte[] reply;
        private final LatencyMeter.@Nullable Sample sample;
        private long dueNanos;
        private int bytes;
        private boolean isOfFastBatch;
        private @Nullable Runnable release;

        private Awaited(long secret, byte[] reply, LatencyMeter.@Nullable Sample sample) {
            this.secret = secret;
            this.reply = reply;
            this.sample = sample;
        }
    }

    private final Account responders;
    private final Account requesters;
    private final ServiceImport.Terms terms;
    private final Shard shard;
    private final ReplyRoom room;
    private final Router back;
    private final Timer expiry;
    private final byte[] prefix;
    private final byte[] pullPrefix;
    private final Passage passage = new Passage();
    private final ByteSink replyRoom = new ByteSink(0);

    /** The first is due first. */
    private final Map<Long, Awaited> awaited = new LinkedHashMap<>();

    private @Nullable LatencyMeter meter;
    private @Nullable Subscription inbox;

    /** For responses that ask for a reply themselves. */
    private @Nullable ReturnPath opposite;

    private long bytes;
    private boolean closed;

    ReturnPath(ServiceImport service, Shard shard, ReplyRoom room) {
        this(service.exporter, service.importer, service.terms, shard, room);
        Export.Latency latency = service.terms.latency();
        meter = latency == null ? null : new LatencyMeter(latency, service.exporter, service.place, shard);
    }

    private ReturnPath(Account responders, Account requesters, ServiceImport.Terms terms, Shard shard, ReplyRoom room) {
        this.responders = responders;
        this.requesters = requesters;
        this.terms = terms;
        this.shard = shard;
        this.room = room;
        this.back = requesters.newRouter(shard);
        this.expiry = shard.newTimer(this::expire);
        this.prefix = newPrefix(room);
        this.pullPrefix = newPrefix(room);
    }

    private static byte[] newPrefix(ReplyRoom room) {
        return new ByteSink(24)
                .put(REPLY)
                .put(Long.toUnsignedString(room.nextSecret(), Character.MAX_RADIX))
                .putByte('.')
                .toBytes();
    }

    static boolean isReply(Slice subject) {
        return subject.startsWith(REPLY);
    }

    /** Clients read a message's place in its stream from an ack subject, and acknowledge through an import of it. */
    static boolean needsMapping(Slice reply) {
        return !reply.isEmpty() && !isAck(reply);
    }

    static boolean isAck(Slice subject) {
        return subject.startsWith(ACK);
    }

    /** Null unless the request is one whose latency is measured. */
    LatencyMeter.@Nullable Sample sample(Message request, Supplier<ObjectNode> requestor) {
        return meter == null ? null : meter.sample(request.headers(), requestor);
    }

    /** Gives the request, which goes to {@code to}, a reply subject in the room that leads back to its present one. */
    Awaited await(Message request, Slice to, LatencyMeter.@Nullable Sample sample, ByteSink subjectRoom) {
        Awaited added = new Awaited(room.nextSecret(), request.reply().toBytes(), sample);
        boolean isPull = to.startsWith(PULL);
        putSecret(subjectRoom.clear().put(isPull ? pullPrefix : prefix), added.secret);
        added.isOfFastBatch = !isPull && putBatchState(added.reply, subjectRoom);
        subjectRoom.viewIn(request.reply());
        if (closed) {
            return added;
        } else if (isPull) {
            followRequester(added, request.reply());
        } else if (inbox == null) {
            inbox = responders.subscribe(Slice.of(prefix) + ">", this);
        }
        added.bytes = AWAITED_BYTES
                + added.reply.length
                + (isPull ? PULL_BYTES + added.reply.length : 0)
                + (sample == null ? 0 : SAMPLE_BYTES + request.headers().length());
        charge(added.bytes);
        while (room.isFull() && bytes > OWN_BYTES && !awaited.isEmpty()) {
            giveUp(oldest(), LatencyMeter.Outcome.TIMEOUT);
        }
        enqueue(added);
        return added;
    }

    /** A consumer asks whether a pull's requester is still there, and keeping up, before it spends messages on it. */
    private void followRequester(Awaited pull, Slice mappedReply) {
        Slice reply = Slice.of(pull.reply);
        Receiver requester = back.anyReceiver(reply);
        if (requester == null) {
            return;
        }
        Subscription own = responders.subscribe(mappedReply.toString(), new PullInbox(requester));
        Runnable check = () -> {
            if (!back.hasInterest(reply)) {
                forget(pull);
            }
        };
        Account.Watch watch = requesters.watchInterest(reply.toString(), () -> shard.execute(check));
        pull.release = () -> {
            watch.cancel();
            responders.unsubscribe(own);
        };
    }

    void giveUp(Awaited request, LatencyMeter.Outcome outcome) {
        if (forget(request) && request.sample != null) {
            request.sample.failed(outcome);
        }
    }

    void close() {
        if (!closed) {
            closed = true;
            expiry.stop();
            List.copyOf(awaited.values()).forEach(this::forget);
            if (inbox != null) {
                responders.unsubscribe(inbox);
            }
            if (opposite != null) {
                opposite.close();
            }
        }
    }

    @Override
    public Shard shard() {
        return shard;
    }

    @Override
    public void receiveAt(Slice to, Message message) {
        respond(to, message);
    }

    @Override
    public boolean isCongested() {
        return false;
    }

    private void respond(Slice to, Message message) {
        Awaited request = find(to);
        if (request == null) {
            return;
        }
        // A consumer's message may be empty, but it has an ack subject.
        boolean isEndMark = message.size() == 0 && message.reply().isEmpty();
        if (!(terms.manyResponses() || request.isOfFastBatch) || isEndMark) {
            forget(request);
        } else {
            awaited.remove(request.secret);
            enqueue(request);
        }
        Message response = passage.load(message);
        Slice address = passage.address(request.reply, to, message);
        if (!message.headers().isEmpty()) {
            passage.screenHeaders(false);
        }
        if (needsMapping(message.reply())) {
            opposite().await(response, address, null, replyRoom);
        }
        if (!back.deliver(address, response)) {
            forget(request);
        }
        if (request.sample != null) {
            request.sample.answered(message.sender());
        }
    }

    private ReturnPath opposite() {
        if (opposite == null) {
            ServiceImport.Terms once = new ServiceImport.Terms(false, terms.thresholdNanos(), null, false, false);
            opposite = new ReturnPath(requesters, responders, once, shard, room);
            opposite.opposite = this;
        }
        return opposite;
    }

    private void enqueue(Awaited request) {
        request.dueNanos = shard.clock().monotonicNanos() + terms.thresholdNanos();
        awaited.put(request.secret, request);
        if (!expiry.isRunning()) {
            expiry.restart(terms.thresholdNanos());
        }
    }

    private boolean forget(Awaited request) {
        if (!awaited.remove(request.secret, request)) {
            return false;
        }
        charge(-request.bytes);
        if (request.release != null) {
            request.release.run();
        }
        return true;
    }

    private void expire() {
        long now = shard.clock().monotonicNanos();
        while (!awaited.isEmpty() && oldest().dueNanos - now <= 0) {
            giveUp(oldest(), LatencyMeter.Outcome.TIMEOUT);
        }
        if (!awaited.isEmpty()) {
            expiry.restart(oldest().dueNanos - now);
        }
    }

    private Awaited oldest() {
        return awaited.values().iterator().next();
    }

    private void charge(long change) {
        bytes += change;
        room.charge(change);
    }

    /** A fast batch tells its stream where it stands in the last tokens of the reply subject, which therefore stay. */
    private static boolean putBatchState(byte[] reply, ByteSink out) {
        int markAt = reply.length - FAST_BATCH.length;
        if (markAt < 0 || !Arrays.equals(reply, markAt, reply.length, FAST_BATCH, 0, FAST_BATCH.length)) {
            return false;
        }
        for (int at = markAt, tokens = 0; at > 0; at--) {
            if (reply[at] == '.' && ++tokens == FAST_BATCH_TOKENS) {
                out.put(reply, at, reply.length - at);
                return true;
            }
        }
        return false;
    }

    /** A letter from a to p for each four bits. */
    private static void putSecret(ByteSink out, long secret) {
        for (int shift = Long.SIZE - 4; shift >= 0; shift -= 4) {
            out.putByte('a' + (int) ((secret >>> shift) & 0xf));
        }
    }

    private @Nullable Awaited find(Slice subject) {
        int start = subject.startsWith(prefix) ? prefix.length : pullPrefix.length;
        int end = start + SECRET_LETTERS;
        if (end > subject.length() || (end < subject.length() && subject.at(end) != '.')) {
            return null;
        }
        long secret = 0;
        int seen = 0;
        for (int at = start; at < end; at++) {
            int bits = subject.at(at) - 'a';
            seen |= bits;
            secret = (secret << 4) | bits;
        }
        return (seen & ~0xf) == 0 ? awaited.get(secret) : null;
    }

    /** Stands for the requester of one pull. */
    private final class PullInbox implements Addressee {
        private final Receiver requester;

        PullInbox(Receiver requester) {
            this.requester = requester;
        }

        @Override
        public Shard shard() {
            return shard;
        }

        @Override
        public void receiveAt(Slice to, Message message) {
            respond(to, message);
        }

        @Override
        public boolean isCongested() {
            return requester.isCongested();
        }

        @Override
        public boolean isOverwhelmed() {
            return false;
        }
    }
}
