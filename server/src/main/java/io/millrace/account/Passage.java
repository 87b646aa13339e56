package io.millrace.account;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import io.millrace.protocol.Trace;
import io.millrace.subject.Renaming;

/** A message on its way into another account, with room for the parts that change. It is reused, on one shard. */
final class Passage {
    private final Message message = new Message();
    private final Slice address = new Slice();
    private final Slice headerValue = new Slice();
    private final ByteSink subjectRoom = new ByteSink(0);
    private final ByteSink headerRoom = new ByteSink(0);

    /** Views the content of the source. Who sent it, and its trace, stay behind. */
    Message load(Message source) {
        message.subject().wrap(source.subject());
        message.reply().wrap(source.reply());
        message.headers().wrap(source.headers());
        message.payload().wrap(source.payload());
        return message;
    }

    /** The new name of where the source was sent. A consumer's delivery keeps the subject that it was stored under. */
    Slice address(Renaming renaming, Slice to, Message source) {
        return renaming.apply(to, subjectRoom, to == source.subject() ? message.subject() : address);
    }

    /** As {@link #address}, for a response. */
    Slice address(byte[] reply, Slice to, Message source) {
        return (to == source.subject() ? message.subject() : address).wrap(reply, 0, reply.length);
    }

    /** Takes out what the other account would believe came from the server. */
    void screenHeaders(boolean keepsTrace) {
        message.headers().wrap(RequestInfo.removedFrom(message.headers()));
        if (!keepsTrace && Trace.isNamedIn(message.headers(), headerValue)) {
            message.headers().wrap(Trace.disabledIn(message.headers()));
        }
    }

    /** Adds a whole line, with its line break, to the headers. */
    void addHeader(byte[] line) {
        headerRoom.clear();
        ByteSink block = message.headers().isEmpty()
                ? Headers.begin(headerRoom)
                : Headers.beginCopy(headerRoom, message.headers());
        Headers.end(block.put(line)).viewIn(message.headers());
    }
}
