package io.millrace.jetstream.stream;

import io.millrace.jetstream.model.ErrorCode;
import io.millrace.protocol.Message;
import io.millrace.protocol.Trace;
import io.millrace.store.StreamLog;
import io.millrace.store.StreamStorage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Listens on a stream's subjects, and hands what is published to its {@link Ingest} or says why it cannot. */
final class Capture {
    /** A route cannot be made to wait as a client can, so a congested stream takes this much more and then refuses. */
    private static final long MOST_ROUTED_WHILE_CONGESTED = 64 << 20;

    private static final long BYTES_PER_ROUTED_MESSAGE = 128;

    private final Bus bus;
    private final StreamStorage storage;
    private final StreamLog log;
    private final Ingest ingest;
    private final String name;
    private final Map<String, Bus.Registration> captured = new HashMap<>(2);
    private long routedWhileCongested;

    Capture(Stream stream) {
        this.bus = stream.host.bus;
        this.storage = stream.storage();
        this.log = stream.machine.log;
        this.ingest = stream.ingest;
        this.name = stream.name();
    }

    void listenTo(List<String> subjects) {
        Set<String> wanted = Set.copyOf(subjects);
        captured.forEach((subject, listener) -> {
            if (!wanted.contains(subject)) {
                listener.cancel();
            }
        });
        captured.keySet().retainAll(wanted);
        subjects.forEach(subject -> captured.computeIfAbsent(
                subject,
                filter -> bus.listen(filter, null, (Bus.StreamListener) this::published, storage::isCongested)));
    }

    void withdraw() {
        captured.values().forEach(Bus.Registration::withdraw);
    }

    private void published(Message message) {
        if (!storage.isStopped()) {
            try {
                log.lane().betweenChanges();
                if (message.routesCrossed() > 0 && isOverrunBy(message)) {
                    ingest.answers.refuse(message.reply(), ErrorCode.STREAM_TOO_MANY_REQUESTS.error());
                } else {
                    ingest.receive(message);
                }
                return;
            } catch (RuntimeException e) {
                storage.fence(e);
            }
        }
        String failure = storage.failure();
        Trace trace = message.trace();
        if (trace != null) {
            trace.arrival().complete(Trace.Arrival.refused(name, failure != null ? failure : "stream is stopped"));
        }
        if (failure != null) {
            ingest.answers.refuse(message.reply(), ErrorCode.STREAM_OFFLINE_REASON.error(failure));
        }
    }

    private boolean isOverrunBy(Message routed) {
        long bytes = routed.size() + BYTES_PER_ROUTED_MESSAGE;
        routedWhileCongested = storage.isCongested() ? routedWhileCongested + bytes : 0;
        return routedWhileCongested > MOST_ROUTED_WHILE_CONGESTED && routed.trace() == null;
    }
}
