package io.millrace.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.config.Export;
import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.HeaderCursor;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import io.millrace.protocol.Trace;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** The account of one traced message's way through the server, as ADR-41 lays it out. */
final class TraceReport {
    private static final byte[] ACCEPT_ENCODING = "Accept-Encoding".getBytes(US_ASCII);
    private static final byte[] CONTENT_ENCODING = "Content-Encoding".getBytes(US_ASCII);
    private static final int CLIENT_KIND = 0;

    private final ObjectNode root = JsonNodeFactory.instance.objectNode();
    private final ObjectNode server = root.putObject("server");
    private final ArrayNode events;
    private final String accepted;

    TraceReport(Message message) {
        ObjectNode request = root.putObject("request");
        ObjectNode fields = request.putObject("header");
        for (HeaderCursor field = new HeaderCursor().open(message.headers()); field.next(); ) {
            if (!field.value().isEmpty()) {
                fields.withArrayProperty(field.name().toString())
                        .add(field.value().toString());
            }
        }
        request.put("msgsize", message.size());
        events = root.putArray("events");
        Slice value = new Slice();
        accepted = Headers.find(message.headers(), ACCEPT_ENCODING, value) ? value.toString() : "";
    }

    void ingress(Instant time, ClientIdentity client, String account, Slice subject, @Nullable String error) {
        ObjectNode event = clientEvent("in", time, client).put("acc", account).put("subj", subject.toString());
        putIfAny(event, "error", error);
    }

    void mapped(Instant time, Slice to) {
        event("sm", time).put("to", to.toString());
    }

    void hop(Instant time, Router.Hop hop) {
        if (hop.kind() == Export.Kind.SERVICE) {
            event("si", time).put("acc", hop.account()).put("from", hop.from()).put("to", hop.to());
        } else {
            event("se", time).put("acc", hop.account()).put("to", hop.to());
        }
    }

    /** The account is null if it is the sender's. */
    void egress(
            Instant time,
            ClientIdentity client,
            @Nullable String account,
            Subscription subscription,
            @Nullable String error) {
        ObjectNode event =
                clientEvent("eg", time, client).put("sub", subscription.filter().toString());
        putIfAny(event, "acc", account);
        putIfAny(event, "queue", subscription.queue());
        putIfAny(event, "error", error);
    }

    void stream(Instant time, Trace.Arrival arrival) {
        ObjectNode event = event("js", time).put("stream", arrival.stream());
        putIfAny(event, "subject", arrival.subject());
        if (arrival.noInterest()) {
            event.put("nointerest", true);
        }
        putIfAny(event, "error", arrival.error());
    }

    Message finish(Instant time, ServerInfo info, String host, long number, Slice destination) {
        server.put("name", info.name()).put("host", host).put("id", info.id());
        putIfAny(server, "domain", info.domain());
        server.put("ver", ServerInfo.COMPATIBLE_VERSION).put("jetstream", info.jetStream());
        server.put("flags", info.jetStream() ? 1 : 0).put("seq", number).put("time", time.toString());
        Message report = new Message();
        report.subject().wrap(destination);
        Slice json = Slice.of(root.toString());
        boolean gzip = accepted.contains("gzip");
        report.payload().wrap(gzip ? gzipped(json) : json);
        if (!accepted.isEmpty()) {
            ByteSink block = Headers.add(Headers.begin(new ByteSink(64)), CONTENT_ENCODING, gzip ? "gzip" : "identity");
            Headers.end(block).viewIn(report.headers());
        }
        return report;
    }

    private static Slice gzipped(Slice plain) {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(plain.array(), plain.offset(), plain.length());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Slice.of(packed.toByteArray());
    }

    private ObjectNode clientEvent(String type, Instant time, ClientIdentity client) {
        ObjectNode event = event(type, time).put("kind", CLIENT_KIND).put("cid", client.id());
        putIfAny(event, "name", client.name());
        return event;
    }

    private ObjectNode event(String type, Instant time) {
        return events.addObject().put("type", type).put("ts", time.toString());
    }

    private static void putIfAny(ObjectNode object, String name, @Nullable String text) {
        if (text != null && !text.isEmpty()) {
            object.put(name, text);
        }
    }
}
