package io.millrace.account;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Headers;
import io.millrace.subject.ByteScan;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** The header that tells a service who is calling from another account. Services trust it, so only a server writes it. */
public final class RequestInfo {
    private static final byte[] NAME = "Nats-Request-Info".getBytes(US_ASCII);
    private static final int LOWER_CASE_BIT = 0x20;

    /** This server. The cluster is empty if it has no name. */
    record Place(String server, String cluster) {}

    private RequestInfo() {}

    /**
     * The headers without it, in any spelling that some client library would take for it. Allocates nothing, and returns
     * the same slice, if it is not there.
     */
    public static Slice removedFrom(Slice headers) {
        byte[] array = headers.array();
        int end = headers.end();
        ByteSink kept = null;
        int keptUpTo = headers.offset();
        for (int at = keptUpTo, next; at < end; at = next) {
            next = Math.min(end, ByteScan.indexOf(array, at, end, '\n') + 1);
            if (isNamed(array, at, next)) {
                kept = kept == null ? new ByteSink(headers.length()) : kept;
                // What a bare line feed led up to must still end as a line does.
                boolean afterBareFeed = at - keptUpTo >= 2 && array[at - 2] != '\r';
                kept.put(array, keptUpTo, at - keptUpTo - (afterBareFeed ? 1 : 0));
                if (afterBareFeed) {
                    kept.putByte('\r').putByte('\n');
                }
                keptUpTo = next;
            }
        }
        return kept == null
                ? headers
                : kept.put(array, keptUpTo, end - keptUpTo).viewIn(new Slice());
    }

    private static boolean isNamed(byte[] array, int from, int end) {
        int at = skipBlanks(array, from, end);
        if (end - at <= NAME.length) {
            return false;
        }
        for (byte letter : NAME) {
            if ((array[at++] | LOWER_CASE_BIT) != (letter | LOWER_CASE_BIT)) {
                return false;
            }
        }
        at = skipBlanks(array, at, end);
        return at < end && array[at] == ':';
    }

    private static int skipBlanks(byte[] array, int from, int end) {
        int at = from;
        while (at < end && array[at] >= 0 && array[at] <= ' ') {
            at++;
        }
        return at;
    }

    /** The header's whole line. */
    static byte[] line(ObjectNode description) {
        return Headers.add(new ByteSink(64), NAME, description.toString()).toBytes();
    }

    /** Without {@code inFull}, no more than the account and the round trip time. */
    static ObjectNode describe(String account, @Nullable Caller caller, boolean inFull, Place place) {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("acc", account);
        if (caller != null && caller.rttNanos() > 0) {
            json.put("rtt", caller.rttNanos());
        }
        if (inFull && caller != null) {
            ClientIdentity client = caller.identity();
            json.put("start", client.connectedAt().toString())
                    .put("host", client.host())
                    .put("id", client.id());
            putIfAny(json, "user", caller.user());
            putIfAny(json, "name", client.name());
            putIfAny(json, "lang", client.language());
            putIfAny(json, "ver", client.version());
            putIfAny(json.put("kind", "Client"), "client_type", caller.type());
        }
        if (inFull) {
            putIfAny(json, "server", place.server());
            putIfAny(json, "cluster", place.cluster());
        }
        return json;
    }

    private static void putIfAny(ObjectNode json, String name, String text) {
        if (!text.isEmpty()) {
            json.put(name, text);
        }
    }
}
