package io.millrace.cluster.leaf;

import io.millrace.account.Account;
import io.millrace.config.Credentials;
import io.millrace.config.LeafOptions;
import io.millrace.config.Permissions;
import io.millrace.config.TlsOptions;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.Json;
import io.millrace.jwt.Creds;
import io.millrace.net.ServerInfo;
import io.millrace.protocol.Violation;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The end of a leaf connection that dialled: hears the greeting, logs in, and joins. On its shard. */
final class Dialled implements LeafWire.Side {
    /** The other end may have to ask a resolver or a callout service. */
    private static final Duration ADMISSION_TIMEOUT = Duration.ofSeconds(10);

    private final LeafContext context;
    private final Dialler dialler;
    private final LeafOptions.Remote remote;
    private final Dialler.Attempt attempt;
    private final LeafOptions.Url url;
    private final LeafWire wire;
    private final Timer deadline;
    private @Nullable Info greeting;
    private boolean isSecured;

    Dialled(LeafContext context, Dialler dialler, Dialler.Attempt attempt, LeafWire wire) {
        this.context = context;
        this.dialler = dialler;
        this.remote = dialler.remote;
        this.attempt = attempt;
        this.url = attempt.target().url();
        this.wire = wire;
        this.deadline = wire.shard().newTimer(() -> wire.close("it does not answer as a leafnode port does"));
    }

    void begin() {
        TlsOptions tls = remote.tls();
        boolean securesFirst = url.webSocket() ? wantsTls() : tls != null && tls.handshakeFirst();
        deadline.restart(remote.firstInfoTimeout()
                .plus(securesFirst ? ADMISSION_TIMEOUT : Duration.ZERO)
                .toNanos());
        if (url.webSocket()) {
            WebSocketDial.addTo(
                    wire.channel().pipeline(),
                    url,
                    securesFirst,
                    context.options().client());
        }
        wire.open(this);
        if (securesFirst) {
            secure(() -> {});
        }
    }

    private boolean wantsTls() {
        return url.secure() || remote.tls() != null;
    }

    private void secure(Runnable then) {
        isSecured = true;
        wire.secure(
                attempt.tls()
                        .get()
                        .clientHandler(
                                wire.channel().alloc(),
                                attempt.target().certificateName(),
                                url.address().port()),
                then);
    }

    @Override
    public void heard(String verb, Slice rest) {
        if (verb.equals("PING")) {
            wire.writeLine("PONG");
            return;
        } else if (!verb.equals("INFO")) {
            wire.violation(Violation.UNKNOWN_OPERATION);
            return;
        }
        Info info = wire.readJson(rest, Info.class);
        if (info == null) {
            return;
        } else if (greeting == null) {
            greeted(info);
        } else if (!wire.isJoined() && info.connectInfo()) {
            join(greeting, info);
        }
        // Not from the greeting, which anyone on the way could have written.
        if (wire.isJoined() && !info.leafnodeUrls().isEmpty()) {
            dialler.discover(attempt.target(), info.leafnodeUrls());
        }
    }

    private void greeted(Info info) {
        greeting = info;
        deadline.restart(ADMISSION_TIMEOUT.toNanos());
        if (!info.infoOnConnect()) {
            wire.close("attempted to connect to wrong port");
        } else if (info.nonce().matches("(?s)\\s*(\\{|eyJ).*")) {
            wire.close("its nonce is a claim in disguise, and is not signed");
        } else if (!isSecured && !url.webSocket() && (info.tlsRequired() || wantsTls())) {
            secure(() -> logIn(info));
        } else {
            logIn(info);
        }
    }

    private void logIn(Info info) {
        ServerInfo server = context.server();
        Credentials user = url.address().credentials();
        Creds creds = attempt.creds();
        String cluster = context.cluster().get();
        wire.writeJson(
                "CONNECT",
                new Connect(
                        ServerInfo.COMPATIBLE_VERSION,
                        user == null ? "" : user.user(),
                        user == null ? "" : user.password(),
                        user == null || !user.password().isEmpty() ? "" : user.user(),
                        creds == null || !creds.jwt().isEmpty()
                                ? ""
                                : creds.signer().publicKey(),
                        creds == null ? "" : creds.jwt(),
                        creds == null ? "" : creds.signer().sign(info.nonce()),
                        server.id(),
                        server.name(),
                        cluster.isEmpty() ? Objects.toString(context.options().serverName(), "") : cluster,
                        Objects.toString(server.domain(), ""),
                        remote.isHub(),
                        !context.options().client().noHeaderSupport(),
                        server.jetStream(),
                        remote.requestsIsolation(),
                        remote.denyImports(),
                        remote.account(),
                        Info.PROTOCOL,
                        ""));
    }

    private void join(Info first, Info admitting) {
        Account account = context.accounts().find(remote.account());
        if (account == null) {
            wire.close("the local account " + Json.quote(remote.account()) + " is not known");
            return;
        }
        Peer peer = new Peer(
                first.serverName(),
                first.cluster(),
                admitting.remoteAccount(),
                admitting.domain(),
                !remote.isHub(),
                first.headers());
        Permissions own = new Permissions(
                Border.denying(Permissions.Rules.ALL, remote.denyImports()),
                Border.denying(Info.Rules.read(admitting.exports()), remote.denyExports()),
                null);
        Permissions.Rules wanted = Border.denying(Info.Rules.read(admitting.imports()), remote.denyImports());
        Border border = new Border(wanted, own, account, context, wire.shard());
        LeafLink link = new LeafLink(
                context,
                wire,
                peer,
                account,
                border,
                remote.isolate() || context.leaf().isolate());
        deadline.stop();
        dialler.joined();
        wire.join(link, Objects.requireNonNull(context.links().join(link, Long.MAX_VALUE)));
    }

    @Override
    public void review() {
        if (wire.isJoined() && context.accounts().find(remote.account()) == null) {
            wire.close("Missing Account");
        }
    }

    @Override
    public void closed(String reason) {
        deadline.stop();
        dialler.ended(attempt.target(), reason, wire.isJoined());
    }
}
