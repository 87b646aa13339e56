package io.millrace.cluster;

import io.millrace.auth.UserMandate;
import io.millrace.cluster.peer.Operation;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.jetstream.api.Dispatcher;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.Json;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Mandate;
import io.millrace.protocol.Message;

/** A client's API request on its way to the server that can answer it. */
record Forwarded(long stream, String pattern, Message message) {
    static final Operation.Codec<Forwarded> CODEC = new Operation.Codec<>(Forwarded::write, Forwarded::read);

    static final Operation.Codec<Dispatcher.Answer> ANSWER_CODEC =
            new Operation.Codec<>(Forwarded::writeAnswer, Forwarded::readAnswer);

    /** An earlier release stops reading before the error, and never writes it. */
    private static Slice writeAnswer(Dispatcher.Answer answer) {
        ByteSink out = new ByteSink(answer.body().length() + 64)
                .putSized(answer.headers())
                .putSized(answer.body())
                .putByte(answer.isError() ? 1 : 0)
                .putSized(answer.server());
        ApiError error = answer.withClue();
        return (error == null ? out : out.putSized(Json.write(error.relayed()))).viewIn(new Slice());
    }

    private static Dispatcher.Answer readAnswer(Slice bytes) {
        ByteSource in = new ByteSource(bytes);
        return new Dispatcher.Answer(
                in.getSized(new Slice()),
                in.getSized(new Slice()),
                in.getByte() != 0,
                in.getSizedText(),
                in.hasMore()
                        ? Json.read(in.getSized(new Slice()), ApiError.Relayed.class, false)
                                .error()
                        : null);
    }

    private Slice write() {
        ByteSink out = new ByteSink(message.size() + 256).putLong(stream).putSized(pattern);
        out.putSized(message.subject()).putSized(message.headers()).putSized(message.payload());
        if (message.sender() != null) {
            message.sender().writeTo(out);
            Mandate mandate = message.sender().mandate();
            // Only the server that loads an archive sees its consumers, and only a leader what it may explain.
            // Other requests have been checked by now.
            if (mandate != null && (pattern.startsWith("STREAM.RESTORE.") || pattern.startsWith("MILLRACE.EXPLAIN."))) {
                mandate.writeTo(out);
            }
        }
        return out.viewIn(new Slice());
    }

    private static Forwarded read(Slice bytes) {
        ByteSource in = new ByteSource(bytes);
        Forwarded request = new Forwarded(in.getLong(), in.getSizedText(), new Message());
        in.getSized(request.message.subject());
        in.getSized(request.message.headers());
        in.getSized(request.message.payload());
        ClientIdentity sender = in.hasMore() ? ClientIdentity.read(in) : null;
        request.message.sender(sender != null && in.hasMore() ? sender.with(UserMandate.read(in)) : sender);
        return request;
    }
}
