package io.millrace.net;

import static io.millrace.net.ClientLog.quote;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.account.RequestInfo;
import io.millrace.account.Subscription;
import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Mandate;
import io.millrace.protocol.Message;
import io.millrace.protocol.ServerEncoder;
import io.millrace.protocol.Trace;
import io.millrace.subject.Subjects;
import org.jspecify.annotations.Nullable;

/** Takes what a client publishes through tracing, mappings and permissions to its account's router. */
final class ClientPublisher {
    private static final byte[] NATS_SUBJECT = "Nats-Subject".getBytes(US_ASCII);
    private static final int NO_RESPONDERS = 503;

    private final ClientSession session;
    private final ListenerContext listener;
    private final Shard shard;
    private final Outbound outbound;
    private final Slice headerValue = new Slice();
    private final ByteSink mappedRoom = new ByteSink(0);

    ClientPublisher(ClientSession session, ListenerContext listener, ClientConnection connection) {
        this.session = session;
        this.listener = listener;
        shard = connection.shard();
        outbound = connection.outbound();
    }

    void publish(Message message) {
        if (session.options().pedantic() && !Subjects.isValidLiteral(message.subject())) {
            outbound.writeLine(ServerEncoder.error("Invalid Publish Subject"));
        }
        message.sender(session.identity());
        Trace trace = null;
        if (!message.headers().isEmpty()) {
            trace = Trace.askedBy(message.headers(), headerValue);
            if (trace != null && !mayPublish(trace.destination())) {
                session.forbid("Publish to " + quote(trace.destination()));
                return;
            }
            trace = trace != null ? trace : Tracer.sampled(session.account(), message.headers());
            if (session.account().exportsServices()) {
                message.headers().wrap(RequestInfo.removedFrom(message.headers()));
            }
        }
        Slice unmapped = trace == null ? message.subject() : message.subject().copy();
        // As with nats-server, it is the mapped subject that must be permitted.
        boolean isKept = session.account().map(message.subject(), mappedRoom, shard);
        boolean isRestricted = session.identity().mandate() != null;
        if (!mayPublish(message.subject())) {
            forbidPublish(unmapped, message, trace, "Publish to " + quote(message.subject()));
        } else if (ReservedSubjects.forbidsReply(message.reply())
                || (isRestricted
                        && Proxying.forbidsReply(
                                message, session.clearance(), session.rules(), session.router(), session))) {
            forbidPublish(unmapped, message, trace, "Publish with Reply of " + quote(message.reply()));
        } else if (isRestricted && Proxying.forbidsScheduleTarget(message, session.clearance(), headerValue)) {
            forbidPublish(unmapped, message, trace, "Publish to " + quote(headerValue));
        } else {
            session.acknowledge();
            boolean taken = isKept
                    && (trace == null
                            ? session.router().publish(message)
                            : listener.tracer()
                                    .publish(session.account(), unmapped, message, trace, session.router(), shard));
            if (!taken && session.options().noResponders() && !message.reply().isEmpty()) {
                answerNoResponders(message);
            }
        }
    }

    private boolean mayPublish(Slice subject) {
        Mandate mandate = session.identity().mandate();
        return !ReservedSubjects.forbidsSubject(subject)
                && (mandate == null
                        ? session.clearance().mayPublish(subject)
                        : Proxying.mayPublish(
                                subject,
                                session.clearance(),
                                mandate,
                                listener.info().domain()));
    }

    /** The status goes only to the requester itself, and does not count towards an UNSUB limit. */
    private void answerNoResponders(Message request) {
        Subscription inbox = session.router().findSubscription(request.reply(), session);
        if (inbox != null) {
            ByteSink block = Headers.begin(new ByteSink(64), NO_RESPONDERS, "");
            Headers.end(Headers.add(block, NATS_SUBJECT, request.subject()));
            Message status = new Message();
            status.subject().wrap(request.reply());
            block.viewIn(status.headers());
            session.receive(inbox, status);
        }
    }

    private void forbidPublish(Slice unmapped, Message message, @Nullable Trace trace, String what) {
        session.forbid(what);
        if (trace != null) {
            listener.tracer()
                    .refused(session.account(), unmapped, message, trace, shard, ClientSession.FORBIDDEN + what);
        }
    }
}
