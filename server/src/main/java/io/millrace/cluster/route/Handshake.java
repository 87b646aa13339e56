package io.millrace.cluster.route;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.config.Credentials;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Objects;
import java.util.concurrent.Future;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Decides, on the first shard, whether a new connection becomes a route or a link.
 *
 * <pre>
 * both ends       HELLO
 * dialling end    PROOF     a signature of the other's nonce, so that no password travels
 * listening end   WELCOME
 * the lower id    ACCEPT    or REFUSE, if the pair has such a connection: one judge, so that exactly one is kept
 * the other       ACCEPT
 * </pre>
 */
final class Handshake implements Wire.Owner {
    static final byte HELLO = 1;
    static final byte PROOF = 2;
    static final byte WELCOME = 3;
    static final byte ACCEPT = 4;

    /** With a reason, which is empty if nothing is wrong. */
    static final byte REFUSE = 5;

    private static final byte NOTHING = 0;
    private static final String SIGNATURE = "HmacSHA256";

    /** The dialling end's part. Called on the first shard. */
    interface Attempt {
        boolean forLink();

        boolean isSeed();

        /** The name or address that the certificate there must be for. */
        String certifiedHost();

        @Nullable
        Credentials credentials();

        /** The server there is this one, or has let this one in. */
        void reached(Hello server);

        /** Called once, when the connection is in use or closed. */
        void ended(boolean refused);
    }

    private final MeshContext context;
    private final Peers peers;
    private final Handshakes all;
    private final @Nullable Attempt attempt;
    private final InetSocketAddress remote;
    private final Wire wire;
    private final String nonce;
    private @Nullable Future<?> timeout;
    private @Nullable Hello hello;
    private byte expected = HELLO;
    private boolean refused;
    private boolean ended;

    /** It may be made on any thread. Without an attempt, this is the listening end. */
    Handshake(SocketChannel channel, MeshContext context, Peers peers, Handshakes all, @Nullable Attempt attempt) {
        this.context = context;
        this.peers = peers;
        this.all = all;
        this.attempt = attempt;
        this.remote = channel.remoteAddress();
        this.nonce = all.newNonce();
        this.wire = new Wire(channel, context, this);
    }

    Wire wire() {
        return wire;
    }

    InetSocketAddress remote() {
        return remote;
    }

    Hello hello() {
        return Objects.requireNonNull(hello);
    }

    boolean dialled() {
        return attempt != null;
    }

    boolean dialledSeed() {
        return attempt != null && attempt.isSeed();
    }

    boolean isForLink() {
        return attempt != null ? attempt.forLink() : hello().forLink();
    }

    void begin() {
        timeout = context.after(all.timeout(), () -> abandon("Authentication Timeout"));
        wire.sendPreamble();
        wire.sendHandshakeFrame(
                peers.hello(attempt != null && attempt.forLink(), nonce).writeTo(frame(HELLO)));
    }

    void abandon(String reason) {
        expected = NOTHING;
        wire.close(reason);
    }

    @Override
    public void handshakeFrame(byte[] frame) {
        if (expected == NOTHING) {
            return;
        }
        ByteSource in = new ByteSource(frame, 1, frame.length - 1);
        try {
            if (frame[0] == REFUSE) {
                refusedBecause(in.getSizedText());
            } else if (frame[0] != expected) {
                refuse("the handshake is out of order");
            } else {
                switch (frame[0]) {
                    case HELLO -> greeted(Hello.read(in));
                    case PROOF -> checkProof(in.getSizedBytes());
                    case WELCOME -> welcomed();
                    default -> accepted();
                }
            }
        } catch (Hello.Incompatible e) {
            refuse(String.valueOf(e.getMessage()));
        } catch (IndexOutOfBoundsException | ArithmeticException e) {
            refuse("the handshake is malformed");
        }
    }

    @Override
    public void notAPeer(String what) {
        complain("Refused a route with", what);
    }

    @Override
    public void closed(String reason) {
        expected = NOTHING;
        peers.closed(this, reason);
        end();
    }

    private void greeted(Hello theirs) {
        hello = theirs;
        if (theirs.id().equals(context.server().id())) {
            // The dialling end closes, once it too has seen that it called itself.
            expected = NOTHING;
            if (attempt != null) {
                attempt.reached(theirs);
                abandon("Duplicate Route");
            }
        } else if (attempt == null) {
            expected = PROOF;
        } else if (isUnobjectionable()) {
            wire.sendHandshakeFrame(frame(PROOF).putSized(sign(attempt.credentials(), theirs.nonce())));
            expected = WELCOME;
        }
    }

    private void checkProof(byte[] proof) {
        Credentials required = context.options().credentials();
        if (required != null && !MessageDigest.isEqual(sign(required, nonce), proof)) {
            refuse("Authorization Violation");
        } else if (isUnobjectionable()) {
            wire.sendHandshakeFrame(frame(WELCOME));
            welcomed();
        }
    }

    private void welcomed() {
        if (attempt != null) {
            attempt.reached(hello());
        }
        expected = ACCEPT;
        if (isJudge()) {
            accept();
        }
    }

    private void accepted() {
        if (isJudge() || accept()) {
            expected = NOTHING;
            wire.open(isForLink() ? context.linkLimits() : context.routeLimits());
            end();
        }
    }

    private boolean accept() {
        if (!isUnobjectionable()) {
            return false;
        } else if (!peers.admit(this, isJudge())) {
            refuse("");
            return false;
        }
        wire.sendHandshakeFrame(frame(ACCEPT));
        return true;
    }

    private boolean isJudge() {
        return context.server().id().compareTo(hello().id()) < 0;
    }

    private boolean isUnobjectionable() {
        String objection = peers.objectionTo(hello(), isForLink());
        if (objection != null) {
            refuse(objection);
        }
        return objection == null;
    }

    private void refuse(String reason) {
        complain("Refused a route with", reason);
        wire.sendHandshakeFrame(frame(REFUSE).putSized(reason));
        abandon("Refused");
    }

    private void refusedBecause(String reason) {
        complain("A route was refused by", reason);
        abandon("Refused");
    }

    private void complain(String what, String reason) {
        if (!reason.isEmpty()) {
            refused = true;
            String who = attempt != null
                    ? NetUtil.toSocketAddressString(remote)
                    : NetUtil.toAddressString(remote.getAddress());
            all.complain(what + " " + who + ": " + reason);
        }
    }

    private void end() {
        if (!ended) {
            ended = true;
            if (timeout != null) {
                timeout.cancel(false);
            }
            all.ended(this);
            if (attempt != null) {
                attempt.ended(refused);
            }
        }
    }

    private static ByteSink frame(byte type) {
        return new ByteSink(256).putByte(type);
    }

    private static byte[] sign(@Nullable Credentials credentials, String nonce) {
        if (credentials == null) {
            return new byte[0];
        }
        byte[] key = new ByteSink(64)
                .putSized(credentials.user())
                .putSized(credentials.password())
                .toBytes();
        try {
            Mac mac = Mac.getInstance(SIGNATURE);
            mac.init(new SecretKeySpec(key, SIGNATURE));
            return mac.doFinal(nonce.getBytes(UTF_8));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every Java platform has " + SIGNATURE, e);
        }
    }
}
