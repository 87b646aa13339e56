package io.millrace.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.auth.Clearance;
import io.millrace.auth.Rulebook;
import io.millrace.io.Slice;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;

/**
 * What one message can make JetStream publish for a client that may not publish everything: its answer, which for a
 * pull or a get is a stored message of the client's choice, and a scheduled message. On the client's shard.
 */
final class Proxying {
    private static final byte[] JETSTREAM = "$JS.".getBytes(US_ASCII);
    private static final byte[] SCHEDULE_TARGET = "Nats-Schedule-Target".getBytes(US_ASCII);

    private Proxying() {}

    /** An inbox is a subject that the client may only subscribe to, and that no stream or import takes. */
    static boolean forbidsReply(Message message, Clearance clearance, Rulebook rules, Router router, Receiver client) {
        Slice reply = message.reply();
        Clearance.Ruling ruling = reply.isEmpty() ? Clearance.Ruling.ALLOWED : clearance.ruleOn(reply);
        if (ruling == Clearance.Ruling.ALLOWED) {
            return false;
        }
        boolean isOffLimits = router.reachesStreamOrImport(reply)
                || (ruling == Clearance.Ruling.DENIED
                        && router.findSubscription(reply, client) == null
                        && !rules.maySubscribe(reply, null));
        // Any other responder publishes under its own permissions.
        return isOffLimits
                && (message.subject().startsWith(JETSTREAM) || router.reachesStreamOrImport(message.subject()));
    }

    /** If so, {@code target} is pointed at it. */
    static boolean forbidsScheduleTarget(Message message, Clearance clearance, Slice target) {
        return !message.headers().isEmpty()
                && Headers.find(message.headers(), SCHEDULE_TARGET, target)
                && !target.isEmpty()
                && clearance.ruleOn(target) != Clearance.Ruling.ALLOWED;
    }
}
