package io.millrace.cluster.route;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.account.Account;
import io.millrace.account.InterestFeed;
import io.millrace.account.Mailbox;
import io.millrace.account.RemoteServer;
import io.millrace.account.Subscription;
import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.net.EventLoopShard;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import io.millrace.protocol.Trace;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The sending half of a route: this server's interest and messages, written once a turn. Used on the wire's shard. */
final class RouteSender implements RemoteServer {
    private static final byte[] API_PREFIX = "$JS.API.".getBytes(US_ASCII);
    private static final int FLAGS_AT = Wire.HEADER_BYTES + 1;
    private static final int EARLY_FLUSH_BYTES = 128 << 10;
    private static final int LARGEST_KEPT_BYTES = 4 << 20;

    private final MeshContext context;
    private final EventLoopShard shard;
    private final Mailbox mailbox;
    private final Outflow outflow;
    private final Map<Account, Integer> accountNumbers = new HashMap<>();
    private final Set<Account> attached = ConcurrentHashMap.newKeySet();
    private final InterestFeed interest = new InterestFeed(this::interestChanged);
    private final Runnable flushSoon = this::flushSoon;
    private final Runnable endTurn = this::endTurn;
    private final Tally tally;
    private ByteSink out = new ByteSink(4096);
    private int frameStart;

    /** Of the message in the last frame, for as long as recipients can be added to it. */
    private long openStamp = NO_STAMP;

    private @Nullable ClientIdentity lastSender;
    private String lastLeafOrigin = "";
    private byte[] lastLeafOriginBytes = new byte[0];
    private Runnable endWatch = () -> {};
    private boolean flushDue;

    RouteSender(MeshContext context, Wire wire) {
        this.context = context;
        this.shard = wire.shard();
        this.mailbox = context.shards().mailboxes().of(shard);
        this.outflow = wire.outflow();

        this.tally = new Tally(context.stats().outMessages, context.stats().outBytes, shard);
    }

    void start() {
        endWatch = context.accounts().watch(account -> {
            if (attached.add(account)) {
                account.sharedInterest().attach(interest);
            }
        });
    }

    void stop() {
        endWatch.run();
        attached.forEach(account -> account.sharedInterest().detach(interest));
    }

    Tally tally() {
        return tally;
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
    public void forward(Subscription subscription, Slice to, Message message, long stamp) {
        if (stamp != openStamp || stamp == NO_STAMP) {
            writeMessage(subscription.account(), to, message);
            openStamp = stamp;
        }
        if (subscription.queue() == null) {
            addFlag(subscription.isStream() ? RouteFrames.FOR_STREAMS : RouteFrames.FOR_OTHERS);
        } else {
            out.putSized(subscription.queueBytes());
        }
        endFrame();
    }

    void send(Gossip gossip) {
        gossip.writeTo(beginFrame(RouteFrames.GOSSIP));
        endFrame();
    }

    /** A frame that is only its type. It follows every change of interest so far. */
    void signal(int type) {
        writeInterest();
        beginFrame(type);
        endFrame();
    }

    /** Writes all that any shard has handed over. */
    void flushAll() {
        mailbox.drain();
        writeInterest();
        flush();
    }

    @SuppressWarnings("ReferenceEquality") // A client keeps one identity object, and equals would cost far more.
    private void writeMessage(Account account, Slice to, Message message) {
        // The reply to this message may be for a subscription that was made just before it.
        writeInterest();
        int number = numberOf(account);
        beginFrame(RouteFrames.MESSAGE)
                .putByte(message.cameByRoute() ? RouteFrames.PASSED_ON : 0)
                .putVarint(number)
                .putSized(message.subject())
                .putSized(message.reply())
                // A trace ends at the route.
                .putSized(message.trace() == null ? message.headers() : Trace.disabledIn(message.headers()))
                .putSized(message.payload());
        if (to != message.subject()) {
            addFlag(RouteFrames.ADDRESSED);
            out.putSized(to);
        }
        ClientIdentity sender = message.sender();
        if (sender != null && to.startsWith(API_PREFIX)) {
            addFlag(sender == lastSender ? RouteFrames.SAME_SENDER : RouteFrames.NEW_SENDER);
            if (sender != lastSender) {
                sender.writeTo(out);
                lastSender = sender;
            }
        }
        String leafOrigin = message.leafOrigin();
        if (leafOrigin != null) {
            addFlag(RouteFrames.FROM_LEAF);
            out.putSized(encoded(leafOrigin));
        }
        tally.count(message);
    }

    private byte[] encoded(String leafOrigin) {
        if (!leafOrigin.equals(lastLeafOrigin)) {
            lastLeafOrigin = leafOrigin;
            lastLeafOriginBytes = leafOrigin.getBytes(UTF_8);
        }
        return lastLeafOriginBytes;
    }

    private void writeInterest() {
        if (interest.hasChanges()) {
            interest.take().forEach((changed, members) -> {
                int number = numberOf(changed.account());
                beginFrame(RouteFrames.INTEREST)
                        .putVarint(number)
                        .putSized(changed.filter())
                        .putSized(Objects.requireNonNullElse(changed.queue(), ""))
                        .putByte(changed.stream() ? 1 : 0)
                        .putVarint(members);
                if (changed.leafOrigin() != null) {
                    out.putSized(changed.leafOrigin());
                }
                endFrame();
            });
        }
    }

    private int numberOf(Account account) {
        Integer number = accountNumbers.get(account);
        if (number != null) {
            return number;
        }
        beginFrame(RouteFrames.ACCOUNT).putSized(account.name());
        endFrame();
        accountNumbers.put(account, accountNumbers.size());
        return accountNumbers.size() - 1;
    }

    private ByteSink beginFrame(int type) {
        if (out.size() >= EARLY_FLUSH_BYTES) {
            flush();
        }
        flushSoon();
        openStamp = NO_STAMP;
        frameStart = out.size();
        return out.putInt(0).putByte(type);
    }

    private void addFlag(int flag) {
        out.array()[frameStart + FLAGS_AT] |= (byte) flag;
    }

    private void endFrame() {
        Wire.putHeader(out.array(), frameStart, out.size() - frameStart - Wire.HEADER_BYTES);
    }

    /** Called from any thread. */
    private void interestChanged() {
        if (shard.eventLoop().inEventLoop()) {
            flushSoon();
        } else {
            shard.execute(flushSoon);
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
        out = out.array().length > LARGEST_KEPT_BYTES ? new ByteSink(EARLY_FLUSH_BYTES) : out.clear();
        tally.publish();
        outflow.flush();
    }
}
