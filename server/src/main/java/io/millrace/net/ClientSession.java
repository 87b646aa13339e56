package io.millrace.net;

import static io.millrace.net.ClientLog.quote;

import io.millrace.account.Account;
import io.millrace.account.Backpressure;
import io.millrace.account.Caller;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.auth.Applicant;
import io.millrace.auth.Clearance;
import io.millrace.auth.Grant;
import io.millrace.auth.Refusal;
import io.millrace.auth.Rulebook;
import io.millrace.auth.UserMandate;
import io.millrace.config.AccountOptions;
import io.millrace.config.AccountOptions.Limits;
import io.millrace.config.Permissions;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.ClientOperations;
import io.millrace.protocol.ClientParser;
import io.millrace.protocol.ConnectOptions;
import io.millrace.protocol.Login;
import io.millrace.protocol.Message;
import io.millrace.protocol.ServerEncoder;
import io.millrace.protocol.Violation;
import io.millrace.subject.Subjects;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** What a client's operations mean, and how messages reach it. The socket's life is {@link ClientConnection}'s. */
final class ClientSession implements ClientOperations, Receiver, Admission.Holder {
    static final String FORBIDDEN = "Permissions Violation for ";

    private static final Permissions.Rules NONE = new Permissions.Rules(List.of(), List.of());
    private static final Rulebook NOTHING_ALLOWED = Rulebook.of(new Permissions(NONE, NONE, null));

    private final ClientConnection connection;
    private final ListenerContext listener;
    private final Shard shard;
    private final Outbound outbound;
    private final KeepAlive keepAlive;
    private final ClientLog log;
    private final ClientMeter meter;
    private final ClientParser parser;
    private final ClientSubscriptions subscriptions;
    private final Admission admission;
    private final AccountLimits limits;
    private final ClientPublisher publisher;

    /** Other shards read it for a trace. */
    private volatile ClientIdentity identity;

    private ConnectOptions options = ConnectOptions.DEFAULTS;
    private String claimedUser = "";
    private Account account;
    private Router router;
    private Rulebook rules = NOTHING_ALLOWED;
    private Clearance clearance;
    private boolean connected;
    private boolean headers;
    private boolean takesInfo;
    private boolean isSuspended;
    private boolean ended;
    private long uncountedMessages;
    private long uncountedBytes;

    ClientSession(ClientConnection connection, ListenerContext listener, ClientIdentity identity) {
        this.connection = connection;
        this.listener = listener;
        this.identity = identity;
        shard = connection.shard();
        outbound = connection.outbound();
        keepAlive = connection.keepAlive();
        log = connection.log();
        meter = connection.meter();
        subscriptions = new ClientSubscriptions(listener.stats(), listener.subscriptionRoom());
        parser = new ClientParser(
                this, listener.options().maxControlLine(), listener.options().maxPayload());
        account = listener.accounts().global();
        router = account.newClientRouter(this, options.echo());
        clearance = new Clearance(rules, shard);
        admission = new Admission(listener.gate(), shard, this);
        publisher = new ClientPublisher(this, listener, connection);
        limits = new AccountLimits(
                listener.accounts(),
                identity.id(),
                () -> shard.execute(() -> violation(Violation.TOO_MANY_ACCOUNT_CONNECTIONS)));
    }

    /** The connection has been greeted, and counts against the server's limit. */
    void begin() {
        admission.begin(applicant(Login.NONE));
    }

    void reload() {
        parser.limit(listener.options().maxControlLine(), maxPayload());
    }

    private int maxPayload() {
        return limits.payloadBytes(listener.options().maxPayload());
    }

    void review() {
        admission.review();
    }

    private Applicant applicant(Login login) {
        return connection.applicant(identity, login, admission.nonce());
    }

    void greet() {
        writeInfo(listener.options().maxPayload(), admission.nonce(), null, false);
    }

    private void writeInfo(int maxPayload, String nonce, @Nullable Account shown, boolean lameDuck) {
        outbound.writeLine(listener.info()
                .render(listener.door(), identity, connection.localPort(), maxPayload, nonce, shown, lameDuck));
    }

    /** Acts on one read from the socket, and returns whether it completed any operation. */
    boolean read(byte[] array, int length) {
        router.backpressure().beginRound();
        boolean progressed = parser.feed(array, 0, length);
        count();
        return progressed;
    }

    private void count() {
        if (uncountedMessages > 0) {
            keepAlive.sawActivity();
            meter.received(uncountedMessages, uncountedBytes);
            uncountedMessages = 0;
            uncountedBytes = 0;
        }
    }

    /** Null until it is admitted. */
    @Nullable
    Grant grant() {
        return admission.grant();
    }

    ClientReport report(int mostSubscriptions, ClientReport.@Nullable End end) {
        count();
        outbound.count();
        Grant grant = admission.grant();
        return new ClientReport(
                identity,
                grant,
                grant == null ? claimedUser : grant.user(),
                connection.transport(),
                meter.lastActivity(),
                meter.rttNanos(),
                outbound.unsentBytes(),
                meter.traffic(),
                meter.stalls(),
                subscriptions.size(),
                subscriptions.report(mostSubscriptions),
                end);
    }

    Backpressure backpressure() {
        return router.backpressure();
    }

    int heldInputBytes() {
        return parser.heldBytes();
    }

    void sendInfo() {
        if (takesInfo && !ended) {
            writeInfo(maxPayload(), "", null, connection.isLameDuck());
        }
    }

    void end() {
        ended = true;
        parser.stop();
        admission.end();
        limits.leave();
        subscriptions.removeAll();
    }

    @Override
    public void connect(Slice json) {
        ConnectOptions asked = options.updatedBy(listener.json(), json).orElse(null);
        if (asked == null) {
            violation(Violation.MALFORMED_ARGUMENTS);
            return;
        }
        if (log.isTracing()) {
            log.trace(ClientLog.IN, "CONNECT " + asked);
        }
        if (asked.picksAccount()) {
            violation(Violation.NOT_AUTHORIZED);
            return;
        }
        identity = new ClientIdentity(
                identity.id(),
                identity.host(),
                identity.port(),
                identity.connectedAt(),
                asked.name(),
                asked.language(),
                asked.version(),
                identity.mandate());
        claimedUser = asked.login().user();
        meter.answered();
        meter.sawActivity();
        // A second CONNECT drops the subscriptions, as with nats-server, and the right to answer what they brought.
        if (connected) {
            subscriptions.removeAll();
            clearance = new Clearance(rules, shard);
        }
        if (!admission.apply(applicant(asked.login()), () -> adopt(asked))) {
            isSuspended = true;
            parser.suspend();
            connection.suspend();
        }
    }

    @Override
    public void granted(Grant grant) {
        if (grant.account() != account) {
            subscriptions.removeAll();
            clearance = new Clearance(rules, shard);
            account = grant.account();
            log.joined(account == listener.accounts().system());
            router = account.newClientRouter(this, options.echo());
        }
        meter.join(account);
        parser.admit();
        identity = identity.with(UserMandate.of(grant));
        if (!grant.rules().equals(rules)) {
            rules = grant.rules();
            Clearance earlier = clearance;
            clearance = new Clearance(rules, shard);
            clearance.takeOver(earlier);
            subscriptions.all().forEach(this::recheck);
        }
        int payloadBefore = maxPayload();
        limits.follow(grant);
        reload();
        if (limits.subscriptions() >= 0 && subscriptions.size() > limits.subscriptions()) {
            violation(Violation.TOO_MANY_SUBSCRIPTIONS);
        } else if (maxPayload() != payloadBefore) {
            sendInfo();
        }
    }

    /** Closes the connection if its account has too many. */
    private boolean findsSeat() {
        boolean found = limits.sitDown();
        if (!found) {
            violation(Violation.TOO_MANY_ACCOUNT_CONNECTIONS);
        }
        return found;
    }

    private void recheck(Subscription subscription) {
        if (rules.maySubscribe(subscription.filter(), subscription.queue())) {
            subscription.setScreened(rules.needsScreening(subscription.filter(), subscription.queue()));
        } else {
            subscription.endAfter(0);
            forbid("Subscription to " + quote(subscription.filter()) + " (sid " + quote(Slice.of(subscription.sid()))
                    + ")");
        }
    }

    @Override
    public void refused(Refusal refusal) {
        log.log(Level.ERROR, "authentication error: " + refusal.getMessage());
        Violation told = refusal.told();
        if (told != null) {
            outbound.writeLine(ServerEncoder.error(told.text()));
        }
        connection.close(CloseReasons.of(told != null ? told : Violation.NOT_AUTHORIZED));
    }

    @Override
    public void internalError(Throwable cause) {
        log.internalError(cause);
    }

    @Override
    public void publish(Message message) {
        if (!connected && !findsSeat()) {
            return;
        }
        uncountedMessages++;
        uncountedBytes += message.size();
        if (log.isTracing()) {
            log.traceMessage(
                    ClientLog.IN,
                    "PUB " + message.subject(),
                    message,
                    !message.headers().isEmpty());
        }
        publisher.publish(message);
    }

    ConnectOptions options() {
        return options;
    }

    Account account() {
        return account;
    }

    Router router() {
        return router;
    }

    Rulebook rules() {
        return rules;
    }

    Clearance clearance() {
        return clearance;
    }

    @Override
    public void subscribe(Slice filter, Slice queueName, Slice sid) {
        if (!connected && !findsSeat()) {
            return;
        }
        keepAlive.sawActivity();
        meter.sawActivity();
        String queue = queueName.isEmpty() ? null : queueName.toString();
        if (log.isTracing()) {
            log.trace(ClientLog.IN, "SUB " + filter + (queue == null ? "" : " " + queue) + " " + sid);
        }
        int ofServer = listener.options().maxSubscriptions();
        long mostSubscriptions =
                Limits.stricter(ofServer > 0 ? ofServer : AccountOptions.NO_LIMIT, limits.subscriptions());
        int mostTokens = listener.options().maxSubTokens();
        if (ReservedSubjects.SYSTEM_QUEUE.equals(queue)) {
            forbid("Subscription to " + quote(filter) + " using queue " + quote(queueName));
        } else if (mostTokens > 0 && Subjects.tokenCount(filter) > mostTokens) {
            forbid("Subscription to " + quote(filter) + ", too many tokens");
        } else if ((mostSubscriptions >= 0 && subscriptions.size() >= mostSubscriptions)
                || subscriptions.isOutOfRoom()) {
            refuse(Violation.TOO_MANY_SUBSCRIPTIONS.text());
        } else if (subscriptions.find(sid) != null) {
            acknowledge();
        } else if (!Subjects.isValidFilter(filter)) {
            outbound.writeLine(ServerEncoder.error("Invalid Subject"));
        } else if (!rules.maySubscribe(filter, queue)) {
            forbid("Subscription to " + quote(filter) + (queue == null ? "" : " using queue " + quote(queueName)));
        } else {
            subscriptions.add(account, filter, queue, sid, this).setScreened(rules.needsScreening(filter, queue));
            acknowledge();
        }
    }

    @Override
    public void unsubscribe(Slice sid, long afterMessages) {
        keepAlive.sawActivity();
        meter.sawActivity();
        if (log.isTracing()) {
            log.trace(ClientLog.IN, "UNSUB " + sid + (afterMessages > 0 ? " " + afterMessages : ""));
        }
        Subscription subscription = subscriptions.find(sid);
        if (subscription != null) {
            subscription.endAfter(afterMessages);
        }
        acknowledge();
    }

    @Override
    public void ping() {
        keepAlive.sawActivity();
        log.trace(ClientLog.IN, "PING");
        outbound.writeLine(ServerEncoder.PONG);
        // A client's handshake expects nothing before its first PONG.
        if (!takesInfo && options.protocol() >= 1) {
            takesInfo = true;
            writeInfo(maxPayload(), "", account, connection.isLameDuck());
        }
    }

    @Override
    public void pong() {
        log.trace(ClientLog.IN, "PONG");
        keepAlive.answered();
        meter.answered();
    }

    @Override
    public void error(Slice text) {
        log.log(Level.ERROR, "Client Error " + quote(text));
        connection.close("Parse Error");
    }

    @Override
    public void violation(Violation violation) {
        connection.fail(violation);
    }

    @Override
    public Shard shard() {
        return shard;
    }

    @Override
    public void receive(Subscription subscription, Message message) {
        boolean withHeaders = headers && !message.headers().isEmpty();
        if (log.isTracing()) {
            String opening = "MSG " + message.subject() + " " + Slice.of(subscription.sid());
            log.traceMessage(ClientLog.OUT, opening, message, withHeaders);
        }
        clearance.received(message.reply());
        outbound.writeMessage(message, subscription, withHeaders);
    }

    @Override
    public boolean admits(Subscription subscription, Slice to, Message message) {
        return clearance.mayReceive(to, subscription.queue())
                && (to == message.subject() || clearance.mayReceive(message.subject(), subscription.queue()));
    }

    @Override
    public boolean isCongested() {
        return outbound.isCongested();
    }

    @Override
    public boolean isOverwhelmed() {
        return outbound.isOverwhelmed();
    }

    @Override
    public boolean isClient() {
        return true;
    }

    @Override
    public ClientIdentity identity() {
        return identity;
    }

    @Override
    public Caller caller() {
        Grant grant = admission.grant();
        return new Caller(
                identity,
                grant == null ? "" : grant.user(),
                meter.rttNanos(),
                connection.transport().webSocket() ? "websocket" : "nats");
    }

    @Override
    public void limitReached(Subscription subscription) {
        subscriptions.forget(subscription);
    }

    /** It has been admitted. */
    private void adopt(ConnectOptions asked) {
        boolean agreedHeaders = asked.headers() && !listener.options().noHeaderSupport();
        if (asked.protocol() < 0 || asked.protocol() > 1) {
            violation(Violation.UNKNOWN_PROTOCOL_VERSION);
            return;
        } else if (asked.noResponders() && !agreedHeaders) {
            violation(Violation.NO_RESPONDERS_WITHOUT_HEADERS);
            return;
        } else if (ended || !findsSeat()) {
            return;
        }
        if (asked.echo() != options.echo()) {
            router = account.newClientRouter(this, asked.echo());
        }
        ClientWatcher watcher = listener.stats().watcher;
        if (watcher != null && !connected) {
            watcher.connected(shard, account, () -> report(0, null));
        }
        connected = true;
        options = asked;
        headers = agreedHeaders;
        parser.agreeHeaders(agreedHeaders);
        keepAlive.connected();
        acknowledge();
        if (isSuspended) {
            isSuspended = false;
            connection.resume(parser.resume());
        }
    }

    void acknowledge() {
        if (options.verbose()) {
            outbound.writeLine(ServerEncoder.OK);
        }
    }

    void forbid(String what) {
        refuse(FORBIDDEN + what);
    }

    private void refuse(String text) {
        log.log(Level.ERROR, text);
        outbound.writeLine(ServerEncoder.error(text));
    }
}
