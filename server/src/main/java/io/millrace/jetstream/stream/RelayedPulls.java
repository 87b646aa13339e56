package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Requests;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import it.unimi.dsi.fastutil.objects.Object2ObjectLinkedOpenHashMap;
import java.util.regex.Pattern;

/** The clients whose pulls went to an origin. After the switch those get nothing more, and must be made again. */
final class RelayedPulls {
    private static final int MOST_CLIENTS = 16_384;

    /** Some clients number their pulls, on one subscription. Telling each pull would bring as many new ones. */
    private static final Pattern PULL_NUMBER = Pattern.compile("\\.[0-9]+$");

    /** The origin answers directly, so all that is known of what a client awaits is the most that it has asked for. */
    private record Puller(String inbox, long messages, long bytes) {}

    private final Object2ObjectLinkedOpenHashMap<String, Puller> pullers = new Object2ObjectLinkedOpenHashMap<>();

    void remember(Message pull) {
        if (pull.reply().isEmpty()) {
            return;
        }
        String inbox = pull.reply().toString();
        String client = PULL_NUMBER.matcher(inbox).replaceFirst("");
        Puller known = pullers.getOrDefault(client, new Puller(inbox, 1, 0));
        long messages = known.messages;
        long bytes = known.bytes;
        try {
            Requests.Pull request = Json.read(pull.payload(), Requests.Pull.class, false);
            messages = Math.max(messages, request.batch());
            bytes = Math.max(bytes, request.maxBytes());
        } catch (ApiException notAnObject) {
            // A client that sends a bare number keeps no count.
        }
        pullers.putAndMoveToLast(client, new Puller(inbox, messages, bytes));
        if (pullers.size() > MOST_CLIENTS) {
            pullers.removeFirst();
        }
    }

    /** Some clients pull again for the status, and others only for the counts. */
    void recall(Host host) {
        for (Puller puller : pullers.values()) {
            ByteSink status = Headers.begin(new ByteSink(128), 409, Destination.LEADERSHIP_CHANGE);
            Headers.add(status, HeaderNames.PENDING_MESSAGES, puller.messages);
            Headers.add(status, HeaderNames.PENDING_BYTES, puller.bytes);
            host.send(Slice.of(puller.inbox), Headers.end(status).viewIn(new Slice()), Host.NOTHING);
        }
    }
}
