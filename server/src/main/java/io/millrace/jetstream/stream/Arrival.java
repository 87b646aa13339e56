package io.millrace.jetstream.stream;

import static io.millrace.jetstream.model.ErrorCode.BAD_REQUEST;
import static io.millrace.jetstream.model.ErrorCode.STREAM_GENERAL;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Migration;
import io.millrace.jetstream.stream.origin.SourcePositions;
import io.millrace.protocol.Message;
import io.millrace.store.MessageStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The part of an arriving stream that takes messages, removals and consumers from {@code millrace migrate}. */
final class Arrival {
    private static final Slice DONE = Slice.of("{}");

    private final Stream stream;
    private final StreamMachine machine;
    private final MessageStore messages;
    private final Copier copier;
    private final ClientRelay relay;
    private final String prefix;
    private final Bus.Registration steps;

    Arrival(Stream stream) {
        this.stream = stream;
        this.machine = stream.machine;
        this.messages = machine.messages;
        this.copier = new Copier(stream, Objects.requireNonNull(stream.config().mirror()), true);
        this.relay = new ClientRelay(stream);
        this.prefix = Migration.PREFIX + stream.name() + ".";
        this.steps = stream.listen(prefix + ">", null, this::receive, stream.storage()::isCongested);
    }

    void configure() {
        relay.configure();
    }

    /**
     * The origin's consumers have the same ack subjects. They would confirm an ack that is not yet stored here, delete
     * its message, or log a warning for it.
     */
    List<Bus.Registration> keepAcksFromOrigin() {
        Bus.LeafBarrier barrier = ack -> {};
        return machine.consumers.all().stream()
                .map(each -> stream.host.bus.listen(
                        "$JS.ACK." + stream.name() + "." + each.name + ".>", null, barrier, () -> false))
                .toList();
    }

    void close() {
        steps.cancel();
        relay.close();
    }

    private void receive(Message request) {
        Slice answer = DONE;
        try {
            take(request.subject().toString().substring(prefix.length()).split("\\.", -1), request.payload());
        } catch (ApiException refusal) {
            answer = Slice.of(Json.write(Map.of("error", refusal.error())));
        }
        if (!request.reply().isEmpty()) {
            stream.reply(request.reply(), Host.NOTHING, answer);
        }
    }

    private void take(String[] tokens, Slice body) {
        String trouble = stream.storage().refusal();
        if (trouble != null) {
            throw STREAM_GENERAL.exception(trouble);
        }
        switch (stepOf(tokens[0])) {
            case STORE -> store(Stored.parse(tokens, body));
            case TRIM -> trim(Json.read(body, Migration.Trim.class, true));
            case ADVANCE_SOURCE -> advance(Json.read(body, Migration.SourcePosition.class, true));
            case FORGET_CONSUMERS -> List.copyOf(machine.consumers.all()).forEach(machine.consumers::delete);
            case ADOPT_CONSUMER -> new AdoptedConsumer(stream, Json.read(body, ConsumerInfo.class, false)).add();
        }
    }

    private static Migration.Step stepOf(String name) {
        try {
            return Migration.Step.valueOf(name);
        } catch (IllegalArgumentException unknown) {
            throw BAD_REQUEST.exception();
        }
    }

    private record Stored(long previous, long sequence, long timeNanos, Message message) {
        static Stored parse(String[] tokens, Slice body) {
            BAD_REQUEST.throwIf(tokens.length != 6);
            try {
                int headerLength = Integer.parseInt(tokens[4]);
                Slice subject = Slice.of(Base64.getUrlDecoder().decode(tokens[5]));
                BAD_REQUEST.throwIf(
                        headerLength < 0 || headerLength > body.length() || !StreamLoader.isSubject(subject));
                Message message = new Message();
                message.subject().wrap(subject);
                message.headers().wrap(body.array(), body.offset(), headerLength);
                message.payload().wrap(body.array(), body.offset() + headerLength, body.length() - headerLength);
                return new Stored(
                        Long.parseLong(tokens[1]), Long.parseLong(tokens[2]), Long.parseLong(tokens[3]), message);
            } catch (IllegalArgumentException unreadable) {
                throw BAD_REQUEST.exception();
            }
        }
    }

    private void store(Stored stored) {
        BAD_REQUEST.throwIf(stored.sequence > StreamLoader.MAX_SEQUENCE || stored.timeNanos < 0);
        STREAM_GENERAL.throwIf(stored.previous > messages.lastSequence(), "an earlier message was not stored");
        ApiError refusal = copier.copy(stored.message, stored.sequence, stored.timeNanos);
        if (refusal != null) {
            throw new ApiException(refusal);
        }
    }

    private void advance(Migration.SourcePosition reached) {
        BAD_REQUEST.throwIf(reached.seq() > StreamLoader.MAX_SEQUENCE);
        SourcePositions.Position position = machine.sources.of(reached.source());
        if (reached.seq() > position.sequence()) {
            machine.moveSource(position, reached.seq(), Host.NOTHING);
        }
    }

    private void trim(Migration.Trim trim) {
        BAD_REQUEST.throwIf(trim.lastSeq() > StreamLoader.MAX_SEQUENCE);
        messages.skipThrough(trim.lastSeq());
        for (Migration.Range gone : trim.gone()) {
            long last = Math.min(gone.last(), messages.lastSequence());
            if (last > 0 && gone.first() <= messages.first()) {
                machine.purge("", last + 1, 0);
                continue;
            }
            for (long at = messages.next(Math.max(1, gone.first()));
                    at != 0 && at <= last;
                    at = messages.next(at + 1)) {
                machine.log.lane().betweenChanges();
                machine.remove(at);
            }
        }
    }
}
