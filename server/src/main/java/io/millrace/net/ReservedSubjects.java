package io.millrace.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.Slice;

/** Names that servers use among themselves, and that clients may not. */
final class ReservedSubjects {
    static final String SYSTEM_QUEUE = "_sys_";

    private static final byte[] JETSTREAM = "$JS.".getBytes(US_ASCII);
    private static final byte[] RAFT = "$NRG.".getBytes(US_ASCII);
    private static final byte[] SERVICE_REPLY = "_R_.".getBytes(US_ASCII);
    private static final byte[] GATEWAY_REPLY = "_GR_.".getBytes(US_ASCII);
    private static final byte[] OLD_GATEWAY_REPLY = "$GR.".getBytes(US_ASCII);
    private static final int SHORTEST = 4;

    private ReservedSubjects() {}

    // The second byte tells the prefixes apart, and rules out nearly every other subject at once.
    static boolean forbidsSubject(Slice subject) {
        return subject.length() >= SHORTEST
                && switch (subject.at(1)) {
                    case 'N' -> subject.startsWith(RAFT);
                    case 'G' -> isGatewayReply(subject);
                    default -> false;
                };
    }

    /** Otherwise a client could have a responder, or the server itself, send an ack or an API request for it. */
    static boolean forbidsReply(Slice reply) {
        return reply.length() >= SHORTEST
                && switch (reply.at(1)) {
                    case 'J' -> isBelow(reply, JETSTREAM);
                    case 'R' -> reply.startsWith(SERVICE_REPLY);
                    case 'G' -> isGatewayReply(reply);
                    default -> false;
                };
    }

    private static boolean isGatewayReply(Slice subject) {
        return isBelow(subject, GATEWAY_REPLY) || isBelow(subject, OLD_GATEWAY_REPLY);
    }

    private static boolean isBelow(Slice subject, byte[] prefix) {
        return subject.length() > prefix.length && subject.startsWith(prefix);
    }
}
