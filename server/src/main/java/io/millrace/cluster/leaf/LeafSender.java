package io.millrace.cluster.leaf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.account.Mailbox;
import io.millrace.account.RemoteServer;
import io.millrace.account.Subscription;
import io.millrace.cluster.route.Outflow;
import io.millrace.cluster.route.Tally;
import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.net.EventLoopShard;
import io.millrace.protocol.Message;
import io.millrace.protocol.Trace;
import org.jspecify.annotations.Nullable;

/** The sending half of a leaf connection: interest and messages, written once a turn. Used on the wire's shard. */
final class LeafSender implements RemoteServer {
    private static final int LMSG = Bytes.getInt("LMSG".getBytes(US_ASCII), 0);
    private static final int HMSG = Bytes.getInt("HMSG".getBytes(US_ASCII), 0);
    private static final int CRLF = '\r' | '\n' << 8;

    /** The verb, the separators, two sizes and the endings. */
    private static final int MOST_OVERHEAD = 48;

    private static final int EARLY_FLUSH_BYTES = 128 << 10;
    private static final int LARGEST_KEPT_BYTES = 1 << 20;

    final Tally tally;
    final LeafFeed feed;

    private final EventLoopShard shard;
    private final Mailbox mailbox;
    private final Outflow outflow;
    private final Border border;
    private final boolean takesHeaders;
    private final Runnable flushSoon = this::flushSoon;
    private final Runnable endTurn = this::endTurn;

    /** The groups of the last frame, each with a space after it. */
    private final ByteSink queues = new ByteSink(0);

    private ByteSink out = new ByteSink(0);
    private int frameStart;

    /** Of the message in the last frame, for as long as groups can be added to it. */
    private long openStamp = NO_STAMP;

    private boolean flushDue;

    LeafSender(
            LeafContext context,
            LeafWire wire,
            Peer peer,
            Border border,
            boolean isolated,
            @Nullable String clusterGroup) {
        this.shard = wire.shard();
        this.mailbox = context.shards().mailboxes().of(shard);
        this.outflow = wire.outflow();
        this.border = border;
        this.takesHeaders = peer.takesHeaders();
        this.tally = new Tally(context.stats().outMessages, context.stats().outBytes, shard);
        this.feed = new LeafFeed(
                peer.origin(wire), peer.isHub(), isolated, border, clusterGroup, () -> shard.execute(flushSoon));
    }

    @Override
    public Shard shard() {
        return shard;
    }

    @Override
    public boolean isCongested() {
        return outflow.isCongested();
    }

    @Override
    public boolean isOverwhelmed() {
        return outflow.isWorthWaitingFor();
    }

    @Override
    public boolean admits(Subscription subscription, Slice to, Message message) {
        return border.letsOut(to, subscription.queue());
    }

    /** The peer gives every copy to its plain subscribers, so one copy must name all the groups. */
    @Override
    public void forward(Subscription subscription, Slice to, Message message, long stamp) {
        if (stamp != openStamp || stamp == NO_STAMP) {
            if (out.size() >= EARLY_FLUSH_BYTES) {
                flush();
            }
            // The reply to this message may be for a subscription that was made just before it.
            writeInterest();
            flushSoon();
            border.asked(message.reply());
            tally.count(message);
            queues.clear();
            frameStart = out.size();
            openStamp = stamp;
        } else if (subscription.queue() == null) {
            return;
        }
        if (subscription.queue() != null) {
            queues.put(subscription.queueBytes()).putByte(' ');
        }
        out.resize(frameStart);
        writeMessage(to, message);
    }

    /** Writes all that any shard has handed over. */
    void flushAll() {
        mailbox.drain();
        writeInterest();
        flush();
    }

    private void writeMessage(Slice to, Message message) {
        Slice reply = message.reply();
        Slice payload = message.payload();
        // A trace ends here.
        Slice headers = message.trace() == null ? message.headers() : Trace.disabledIn(message.headers());
        int headerSize = takesHeaders ? headers.length() : 0;
        int size = headerSize + payload.length();
        byte[] array = out.reserve(
                to.length() + reply.length() + message.subject().length() + queues.size() + size + MOST_OVERHEAD);
        int at = out.size();
        Bytes.putInt(array, at, headerSize > 0 ? HMSG : LMSG);
        array[at + Integer.BYTES] = ' ';
        at = put(to, array, at + Integer.BYTES + 1);
        array[at++] = ' ';
        if (!queues.isEmpty()) {
            array[at++] = (byte) (reply.isEmpty() ? '|' : '+');
            array[at++] = ' ';
        }
        if (!reply.isEmpty()) {
            at = put(reply, array, at);
            if (to != message.subject() && Deliveries.isAck(reply)) {
                array[at++] = '@';
                at = put(message.subject(), array, at);
            }
            array[at++] = ' ';
        }
        if (!queues.isEmpty()) {
            System.arraycopy(queues.array(), 0, array, at, queues.size());
            at += queues.size();
        }
        if (headerSize > 0) {
            at = Bytes.putDecimal(array, at, headerSize);
            array[at++] = ' ';
        }
        at = Bytes.putDecimal(array, at, size);
        Bytes.putShort(array, at, CRLF);
        at = put(payload, array, headerSize > 0 ? put(headers, array, at + 2) : at + 2);
        Bytes.putShort(array, at, CRLF);
        out.resize(at + 2);
    }

    private static int put(Slice bytes, byte[] array, int at) {
        if (!bytes.isEmpty()) {
            System.arraycopy(bytes.array(), bytes.offset(), array, at, bytes.length());
        }
        return at + bytes.length();
    }

    private void writeInterest() {
        if (feed.hasChanges()) {
            feed.take().forEach((key, members) -> {
                out.put(members > 0 ? "LS+ " : "LS- ").put(key.filterKey().getBytes(ISO_8859_1));
                if (key.queue() != null) {
                    out.putByte(' ').put(key.queue());
                    if (members > 0) {
                        out.putByte(' ').putDecimal(Math.min(members, Integer.MAX_VALUE));
                    }
                }
                out.put("\r\n");
            });
        }
    }

    private void flushSoon() {
        if (!flushDue) {
            flushDue = true;
            shard.atEndOfTurn(Shard.Phase.FLUSH, endTurn);
        }
    }

    private void endTurn() {
        writeInterest();
        flushDue = false;
        flush();
    }

    private void flush() {
        mailbox.handOff();
        openStamp = NO_STAMP;
        outflow.append(out.array(), 0, out.size());
        out = out.array().length > LARGEST_KEPT_BYTES ? new ByteSink(0) : out.clear();
        tally.publish();
        outflow.flush();
    }
}
