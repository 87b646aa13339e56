package io.millrace.cluster.leaf;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import io.millrace.subject.ByteScan;
import io.millrace.subject.Subjects;

/**
 * A consumer's delivery goes to one subject and shows another. On a leaf connection it travels under the first, with
 * the second after an {@code @} at the end of its ack subject.
 */
final class Deliveries {
    private static final byte[] JETSTREAM = "$JS.".getBytes(US_ASCII);
    private static final byte[] ACK = "$JS.ACK.".getBytes(US_ASCII);
    private static final byte[] FLOW_CONTROL = "$JS.FC.".getBytes(US_ASCII);
    private static final Slice API = Slice.of("$JS.API.>");
    private static final Slice DOMAIN_API = Slice.of("$JS.*.API.>");

    /** Names, which may hold an {@code @} themselves, come before this many dots in either form of ack subject. */
    private static final int DOTS_BEFORE_MARK = 8;

    private Deliveries() {}

    static boolean isAck(Slice subject) {
        return subject.startsWith(ACK);
    }

    /** Whether sending to it would be a request to JetStream. */
    static boolean isApi(Slice subject) {
        return subject.startsWith(JETSTREAM)
                && !isAck(subject)
                && !subject.startsWith(FLOW_CONTROL)
                && (Subjects.matches(API, subject) || Subjects.matches(DOMAIN_API, subject));
    }

    /** Gives the message the subject that it shows, if it has one, and returns where it goes, in {@code address}. */
    static Slice unpack(Message message, Slice address) {
        Slice reply = message.reply();
        if (!isAck(reply)) {
            return message.subject();
        }
        byte[] array = reply.array();
        int end = reply.end();
        int at = reply.offset();
        for (int dots = 0; dots < DOTS_BEFORE_MARK && at < end; at++) {
            dots += array[at] == '.' ? 1 : 0;
        }
        int mark = ByteScan.indexOf(array, at, end, '@');
        if (mark + 1 >= end) {
            return message.subject();
        }
        reply.wrap(array, reply.offset(), mark - reply.offset());
        // JetStream reads a request's arguments from the subject that it shows, which permissions have not seen.
        if (isApi(message.subject())
                || isAck(message.subject())
                || message.subject().startsWith(FLOW_CONTROL)) {
            return message.subject();
        }
        address.wrap(message.subject());
        message.subject().wrap(array, mark + 1, end - mark - 1);
        return address;
    }
}
