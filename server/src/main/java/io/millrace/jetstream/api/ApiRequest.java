package io.millrace.jetstream.api;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Mandate;
import io.millrace.protocol.Message;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** One call of the API. Its arguments are the tokens that the wildcards of its route stand for. */
public final class ApiRequest {
    private static final Pattern BLANK = Pattern.compile("\\s*(\\{\\s*})?\\s*");
    private static final byte[] REQUEST_INFO = Slice.of("Nats-Request-Info").toBytes();

    private final CompletableFuture<Void> answered = new CompletableFuture<>();
    private final Tenant tenant;
    private final Message message;
    private final String[] arguments;
    private final boolean strict;
    private final String origin;
    private Slice replyHeaders = new Slice();

    /** A {@code >} in the route makes one argument of all the tokens that it stands for. */
    ApiRequest(Tenant tenant, Route route, Message message, boolean strict, String origin) {
        String pattern = route.pattern();
        int fixedLength = route.fixedLength();
        int argumentCount = (pattern.length() - fixedLength + 1) / 2;
        int fixedPrefixLength = Dispatcher.PREFIX.length() + fixedLength;
        this.message = message.copy();
        this.arguments = argumentCount == 0
                ? new String[0]
                : message.subject().toString().substring(fixedPrefixLength).split("\\.", argumentCount);
        this.tenant = tenant;
        this.strict = strict;
        this.origin = origin;
    }

    /** The server that took it from the client. */
    String origin() {
        return origin;
    }

    public Message message() {
        return message;
    }

    Slice replyHeaders() {
        return replyHeaders;
    }

    /** Comes before the handler's result is complete, which is what hands it to the first shard. */
    void setReplyHeaders(Slice headers) {
        replyHeaders = headers;
    }

    public String stream() {
        return argument(0);
    }

    /** The account in which it was sent. Nothing in a request can name another. */
    public Tenant tenant() {
        return tenant;
    }

    Catalog catalog() {
        return tenant.catalog();
    }

    public StreamName streamName() {
        return new StreamName(tenant.name(), stream());
    }

    public String consumer() {
        return argument(1);
    }

    /** An empty string if the route has no such argument. */
    public String argument(int index) {
        return index < arguments.length ? arguments[index] : "";
    }

    public <T> T body(Class<T> type) {
        return Json.read(message.payload(), type, strict);
    }

    <T> T lenientBody(Class<T> type) {
        return Json.read(message.payload(), type, false);
    }

    /** The body of a request that makes no sense without one. */
    public <T> T requiredBody(Class<T> type) {
        if (isEmpty()) {
            throw ErrorCode.BAD_REQUEST.exception();
        }
        return body(type);
    }

    public StreamConfig configToRestore() {
        StreamConfig given = requiredBody(Requests.Restore.class).config();
        StreamConfig config = given.name().isEmpty() ? given.with(c -> c.name = stream()) : given;
        checkNameOf(config);
        return config;
    }

    public void checkNameOf(StreamConfig config) {
        ErrorCode.STREAM_MISMATCH.throwIf(!config.name().equals(stream()));
    }

    public void requireNoBody() {
        if (!isEmpty()) {
            throw ErrorCode.NOT_EMPTY_REQUEST.exception();
        }
    }

    private boolean isEmpty() {
        Slice body = message.payload();
        return body.isEmpty()
                || (body.length() < 64 && BLANK.matcher(body.toString()).matches());
    }

    /** Whether it came through an import, from another account. */
    boolean isImported() {
        return !message.headers().isEmpty() && Headers.find(message.headers(), REQUEST_INFO, new Slice());
    }

    /** See {@link #mayCall}. */
    public boolean mayListStreams() {
        return mayCall("STREAM.NAMES") || mayCall("STREAM.LIST");
    }

    /** Of the request's stream. See {@link #mayCall}. */
    public boolean mayListConsumers() {
        return mayCall("CONSUMER.NAMES." + stream()) || mayCall("CONSUMER.LIST." + stream());
    }

    /**
     * Whether the sender is known to be allowed that call, given as the subject after {@code $JS.API.}. Only the server
     * that the client is connected to knows: it is false after an import, a leaf connection, a route or forwarding.
     */
    public boolean mayCall(String call) {
        ClientIdentity sender = message.sender();
        if (sender == null || isImported()) {
            return false;
        }
        Mandate mandate = sender.mandate();
        if (mandate == null) {
            return true;
        }
        String plain = Dispatcher.PREFIX + call;
        String domain = tenant.hosts().get(0).domain();
        return !mandate.isSecondHand()
                && mandate.account().equals(tenant.name())
                && (mandate.mayPublishAll(plain)
                        || (!domain.isEmpty()
                                && !mandate.deniesAny(plain)
                                && mandate.mayPublishAll("$JS." + domain + ".API." + call)));
    }

    /** Who asked, for the log. */
    public String caller() {
        ClientIdentity client = message.sender();
        if (client == null) {
            return "the server";
        }
        String name = client.name().isEmpty() ? "" : " " + Json.quote(client.name());
        return "client " + client.id() + name + " at " + client.host() + ":" + client.port();
    }

    /** Completes when the reply is about to be sent. */
    CompletableFuture<Void> answered() {
        return answered;
    }
}
