package io.millrace.cluster.leaf;

import io.millrace.auth.Applicant;
import io.millrace.auth.Grant;
import io.millrace.auth.Refusal;
import io.millrace.config.AccountOptions;
import io.millrace.config.ConnectionType;
import io.millrace.config.Permissions;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.net.Admission;
import io.millrace.net.ServerInfo;
import io.millrace.net.Tls;
import io.millrace.net.TlsSession;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Login;
import io.millrace.protocol.Violation;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.NetUtil;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** The end of a leaf connection that was dialled by the other: greets it, admits it, and reviews it. On its shard. */
final class Accepted implements LeafWire.Side, Admission.Holder {
    private static final int LONGEST_NAME = 1024;

    private final LeafContext context;
    private final LeafListener listener;
    private final LeafWire wire;
    private final ConnectionType type;
    private final Admission admission;
    private final Timer fallback;
    private @Nullable Connect connect;
    private @Nullable Grant grant;

    private boolean isSuspended;

    Accepted(LeafContext context, LeafListener listener, LeafWire wire, ConnectionType type) {
        this.context = context;
        this.listener = listener;
        this.wire = wire;
        this.type = type;
        this.admission = new Admission(listener.gate(), wire.shard(), this);
        this.fallback = wire.shard().newTimer(this::greetInPlainText);
    }

    void begin() {
        Tls tls = tls();
        if (tls == null) {
            greet();
            await();
        } else if (!tls.options().handshakeFirst()) {
            greet();
            secure(this::await);
        } else if (tls.options().fallbackDelay().isZero()) {
            secureFirst();
        } else {
            fallback.restart(tls.options().fallbackDelay().toNanos());
            wire.channel().pipeline().addFirst(new FirstBytes());
        }
    }

    /** A WebSocket listener has its own. */
    private @Nullable Tls tls() {
        return type == ConnectionType.LEAFNODE ? listener.tls() : null;
    }

    /** Takes what comes before the greeting for the start of a TLS handshake. */
    private final class FirstBytes extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext handlers, Object read) {
            fallback.stop();
            handlers.pipeline().remove(this);
            secureFirst();
            handlers.pipeline().fireChannelRead(read);
        }
    }

    private void greetInPlainText() {
        wire.channel().pipeline().remove(FirstBytes.class);
        greet();
        secure(this::await);
    }

    private void secureFirst() {
        secure(() -> {
            greet();
            await();
        });
    }

    private void secure(Runnable then) {
        wire.secure(Objects.requireNonNull(tls()).serverHandler(wire.channel().alloc()), then);
    }

    private void greet() {
        sendInfo(admission.nonce(), null);
    }

    private void await() {
        admission.begin(applicant(Login.NONE, ""));
    }

    private Applicant applicant(Login login, String name) {
        ClientIdentity identity = new ClientIdentity(
                wire.id(),
                NetUtil.toAddressString(wire.remote().getAddress()),
                wire.remote().getPort(),
                Instant.ofEpochSecond(0, wire.shard().now()),
                name,
                "",
                "");
        TlsSession tls = wire.tls();
        return new Applicant(identity, type, login, admission.nonce(), tls == null ? List.of() : tls.certificates());
    }

    @Override
    public void heard(String verb, Slice rest) {
        if (verb.equals("INFO")) {
            return;
        } else if (!verb.equals("CONNECT") || connect != null) {
            wire.violation(Violation.NOT_AUTHORIZED);
            return;
        }
        Connect asked = wire.readJson(rest, Connect.class);
        if (asked == null) {
            return;
        } else if (!asked.lang().isEmpty()) {
            wire.fail("attempted to connect to leaf node port");
            return;
        }
        connect = asked;
        if (!admission.apply(applicant(asked.login(), asked.name()), () -> join(asked))) {
            isSuspended = true;
            wire.suspend();
        }
    }

    private void join(Connect asked) {
        Grant granted = Objects.requireNonNull(grant);
        String name = asked.name();
        Peer peer = new Peer(
                name.isEmpty() ? "lid:" + wire.id() : name,
                asked.cluster(),
                asked.remoteAccount(),
                asked.domain(),
                asked.isHub(),
                asked.headers());
        String objection = objection(asked, peer);
        if (objection != null) {
            wire.fail(objection);
            return;
        }
        Permissions own = granted.rules().permissions();
        Permissions.Rules out = Border.denying(own.subscribe(), Info.Rules.valid(asked.denyPub()));
        Border border = new Border(
                expected(own),
                new Permissions(own.publish(), out, own.responses()),
                granted.account(),
                context,
                wire.shard());
        LeafLink link = new LeafLink(
                context,
                wire,
                peer,
                granted.account(),
                border,
                asked.isolate() || context.leaf().isolate());
        link.holdTo(LeafUser.of(granted, wire, peer.name(), context.server().domain()));
        InterestLedger ledger =
                context.links().join(link, orUnlimited(limits(granted).leafNodes()));
        if (ledger == null) {
            wire.fail("maximum account active connections exceeded");
            return;
        }
        listener.settled(this);
        sendInfo("", granted);
        wire.join(link, ledger);
        applyLimits(granted);
        if (isSuspended) {
            wire.resume();
        }
    }

    /** What the peer may be sending. Answers to requests can have any subject. */
    private static Permissions.Rules expected(Permissions own) {
        return own.responses() == null ? own.publish() : Permissions.Rules.ALL;
    }

    private @Nullable String objection(Connect asked, Peer peer) {
        List<Integer> least = listener.options().minVersion();
        if (peer.cluster().contains(" ")) {
            return "cluster name cannot contain spaces";
        } else if (peer.name().length()
                        + peer.cluster().length()
                        + peer.account().length()
                > LONGEST_NAME) {
            return "remote leafnode has too long a name";
        } else if (!peer.cluster().isEmpty()
                && peer.cluster().equals(context.cluster().get())) {
            return Dialler.SAME_CLUSTER;
        } else if (!least.isEmpty() && isOlder(asked.version(), least)) {
            return "connection rejected since minimum version required is \"" + least.get(0) + "." + least.get(1) + "."
                    + least.get(2) + "\"";
        }
        return null;
    }

    private static boolean isOlder(String version, List<Integer> least) {
        Matcher parts =
                Pattern.compile("v?(\\d{1,6})\\.(\\d{1,6})\\.(\\d{1,6})").matcher(version);
        if (!parts.lookingAt()) {
            return true;
        }
        for (int at = 0; at < least.size(); at++) {
            int order = Integer.compare(Integer.parseInt(parts.group(at + 1)), least.get(at));
            if (order != 0) {
                return order < 0;
            }
        }
        return false;
    }

    private void sendInfo(String nonce, @Nullable Grant admitted) {
        ServerInfo server = context.server();
        Tls tls = tls();
        Permissions own = admitted == null ? Permissions.ALL : admitted.rules().permissions();

        wire.writeJson(
                "INFO",
                new Info(
                        server.id(),
                        server.name(),
                        ServerInfo.COMPATIBLE_VERSION,
                        Info.PROTOCOL,
                        listener.options().host(),
                        listener.address().getPort(),
                        !context.options().client().noHeaderSupport(),
                        true,
                        tls != null,
                        tls != null && tls.options().verify(),
                        context.options().client().maxPayload(),
                        server.jetStream(),
                        wire.id(),
                        nonce,
                        context.cluster().get(),
                        Objects.toString(server.domain(), ""),
                        admitted != null,
                        admitted == null ? "" : admitted.account().name(),
                        server.apiLevel(),
                        Info.Rules.of(own.subscribe()),
                        Info.Rules.of(expected(own)),
                        true,
                        listener.urls()));
    }

    @Override
    public void review() {
        admission.review();
    }

    @Override
    public void announce() {
        if (wire.isJoined()) {
            sendInfo("", null);
        }
    }

    @Override
    public void granted(Grant next) {
        Grant earlier = grant;
        grant = next;
        if (earlier != null
                && !earlier.rules().permissions().equals(next.rules().permissions())) {
            // The peer learns its permissions once, and has filed its interest by them.
            wire.close("Permissions Changed");
        } else {
            applyLimits(next);
        }
    }

    private void applyLimits(Grant granted) {
        AccountOptions.Limits limits = limits(granted);
        wire.limit(
                Math.min(
                        orUnlimited(limits.payloadBytes()),
                        orUnlimited(granted.terms().payloadBytes())),
                Math.min(
                        orUnlimited(limits.subscriptions()),
                        orUnlimited(granted.terms().subscriptions())));
    }

    private static AccountOptions.Limits limits(Grant granted) {
        AccountOptions options = granted.account().options();
        return options == null ? AccountOptions.Limits.NONE : options.limits();
    }

    private static long orUnlimited(long limit) {
        return limit < 0 ? Long.MAX_VALUE : limit;
    }

    @Override
    public void refused(Refusal refusal) {
        wire.log(Level.ERROR, "authentication error: " + refusal.getMessage());
        Violation told = refusal.told();
        if (told != null) {
            wire.writeLine("-ERR '" + told.text() + "'");
        }
        wire.close("Authentication Failure");
    }

    @Override
    public void internalError(Throwable cause) {
        LoggerFactory.getLogger(Accepted.class).error("Internal error", cause);
    }

    @Override
    public void closed(String reason) {
        fallback.stop();
        admission.end();
        listener.settled(this);
    }

    /** Called from any thread. */
    void evict() {
        wire.shard().execute(() -> wire.close("Too Many Handshakes"));
    }
}
