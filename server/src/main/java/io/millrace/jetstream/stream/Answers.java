package io.millrace.jetstream.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.PubAck;

/** What a stream says to its publishers. Whatever speaks of stored messages waits until they are durable. */
final class Answers {
    private static final byte[] DUPLICATE = ",\"duplicate\": true".getBytes(UTF_8);

    private final Stream stream;
    private final Host host;
    private final byte[] ackPrefix;

    Answers(Stream stream) {
        this.stream = stream;
        this.host = stream.host;
        String domain = host.domain().isEmpty() ? "" : ",\"domain\":" + Json.quote(host.domain());
        this.ackPrefix = ("{\"stream\":" + Json.quote(stream.name()) + domain + ",\"seq\":").getBytes(UTF_8);
    }

    void stored(Slice reply, long sequence, boolean duplicate) {
        if (isWanted(reply)) {
            send(reply, beginAck(sequence, duplicate));
        }
    }

    /** The ack takes over the one member of the counter's stored body. */
    void counted(Slice reply, long sequence, Slice body) {
        send(reply, beginAck(sequence, false).putByte(',').put(body.array(), body.offset() + 1, body.length() - 2));
    }

    /** Says that a message of an atomic batch has arrived, which promises nothing. */
    void received(Slice reply) {
        if (isWanted(reply)) {
            host.send(reply, Host.NOTHING, Host.NOTHING);
        }
    }

    void batchEnded(Slice reply, long sequence, boolean duplicate, Slice id, long count) {
        ByteSink ack = beginAck(sequence, duplicate).put(",\"batch\":").put(Json.quote(id.toString()));
        send(reply, ack.put(",\"count\":").putDecimal(count));
    }

    void flow(Slice reply, long number, int messagesPerAck) {
        ByteSink ack = host.text.clear().put("{\"type\":\"ack\",\"seq\":").putDecimal(number);
        send(reply, ack.put(",\"msgs\":").putDecimal(messagesPerAck));
    }

    void gap(Slice reply, long expected, long number) {
        ByteSink gap = host.text.clear().put("{\"type\":\"gap\",\"last_seq\":").putDecimal(expected);
        send(reply, gap.put(",\"seq\":").putDecimal(number));
    }

    /** Refuses one message of a fast batch. */
    void failed(Slice reply, long number, ApiError error) {
        record FlowError(String type, long seq, ApiError error, String hint) {}
        sendError(reply, error, new FlowError("err", number, error, error.fix()));
    }

    void refuse(Slice reply, ApiError error) {
        sendError(reply, error, PubAck.refused(stream.name(), error));
    }

    private void sendError(Slice reply, ApiError error, Record body) {
        if (isWanted(reply)) {
            // When the disk is the trouble, waiting for it would leave the client with no answer at all.
            // A replica's other refusals still wait, since they may rest on a state that is out of date.
            boolean diskTrouble = (stream.storage().refusal() != null
                            && (!stream.storage().isReplicated() || error.is(ErrorCode.STREAM_STORE_FAILED)))
                    || error.is(ErrorCode.STREAM_OFFLINE_REASON)
                    || error.is(ErrorCode.STREAM_TOO_MANY_REQUESTS);
            stream.outbox.send(
                    diskTrouble ? 0 : stream.batchForMessages(), reply, Host.NOTHING, Slice.of(Json.write(body)));
        }
    }

    private ByteSink beginAck(long sequence, boolean duplicate) {
        ByteSink ack = host.text.clear().put(ackPrefix).putDecimal(sequence);
        return duplicate ? ack.put(DUPLICATE) : ack;
    }

    private void send(Slice reply, ByteSink unclosed) {
        if (isWanted(reply)) {
            Slice body = unclosed.putByte('}').viewIn(host.textView);
            stream.outbox.send(stream.batchForMessages(), reply, Host.NOTHING, body);
        }
    }

    private boolean isWanted(Slice reply) {
        return !reply.isEmpty() && !stream.config().noAck();
    }
}
