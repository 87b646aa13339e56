package io.millrace.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.auth.Clearance;
import io.millrace.auth.Rulebook;
import io.millrace.io.Slice;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Mandate;
import io.millrace.protocol.Message;
import io.millrace.subject.Subjects;
import org.jspecify.annotations.Nullable;

/**
 * What one message can make JetStream publish for a client that may not publish everything: its answer, which for a
 * pull or a get is a stored message of the client's choice, and a scheduled message. On the client's shard.
 */
public final class Proxying {
    private static final byte[] JETSTREAM = "$JS.".getBytes(US_ASCII);
    private static final byte[] ACK = "$JS.ACK.".getBytes(US_ASCII);
    private static final byte[] API = "$JS.API.".getBytes(US_ASCII);
    private static final byte[] SCHEDULE_TARGET = "Nats-Schedule-Target".getBytes(US_ASCII);

    private Proxying() {}

    /**
     * Judges a request to JetStream by all that it asks for: under this server's domain it is the plain request, and a
     * wildcard in its filter stands for each subject that it matches.
     */
    static boolean mayPublish(Slice subject, Clearance clearance, Mandate mandate, @Nullable String domain) {
        if (!subject.startsWith(JETSTREAM) || subject.startsWith(ACK)) {
            return clearance.mayPublish(subject);
        }
        Slice plain = withoutDomain(subject, domain);
        if (coversDenied(subject, plain, mandate)) {
            return false;
        }
        return switch (plain == subject ? Clearance.Ruling.UNLISTED : clearance.ruleOn(plain)) {
            case ALLOWED -> clearance.ruleOn(subject) != Clearance.Ruling.DENIED;
            case UNLISTED -> clearance.mayPublish(subject);
            case DENIED -> false;
        };
    }

    /** Whether a request is denied as the plain one, or for a subject that its wildcard stands for. */
    public static boolean deniesRequest(Slice subject, Clearance clearance, Mandate mandate, @Nullable String domain) {
        Slice plain = withoutDomain(subject, domain);
        return coversDenied(subject, plain, mandate) || clearance.ruleOn(plain) == Clearance.Ruling.DENIED;
    }

    private static boolean coversDenied(Slice subject, Slice plain, Mandate mandate) {
        return Subjects.hasWildcard(subject)
                && Subjects.isValidFilter(subject)
                && (mandate.deniesAny(subject.toString()) || mandate.deniesAny(plain.toString()));
    }

    private static Slice withoutDomain(Slice subject, @Nullable String domain) {
        if (domain == null || subject.startsWith(API)) {
            return subject;
        }
        String prefix = "$JS." + domain + ".API.";
        String text = subject.toString();
        if (!text.startsWith(prefix)) {
            return subject;
        }
        String rest = text.substring(prefix.length());
        return Slice.of(rest.startsWith("$KV.") || rest.startsWith("$OBJ.") ? rest : "$JS.API." + rest);
    }

    /** An inbox is a subject that the client may only subscribe to, and that no stream or import takes. */
    public static boolean forbidsReply(
            Message message, Clearance clearance, Rulebook rules, Router router, Receiver client) {
        Slice reply = message.reply();
        Clearance.Ruling ruling = reply.isEmpty() ? Clearance.Ruling.ALLOWED : clearance.ruleOn(reply);
        if (ruling == Clearance.Ruling.ALLOWED) {
            return false;
        }
        boolean isOffLimits = router.reachesStreamOrImport(reply)
                || router.reachesConsumer(reply, message.leafOrigin())
                || (ruling == Clearance.Ruling.DENIED
                        && router.findSubscription(reply, client) == null
                        && !rules.maySubscribe(reply, null));
        // Any other responder publishes under its own permissions, which a request widens if it may answer requests.
        return isOffLimits
                && (rules.permissions().responses() != null
                        || message.subject().startsWith(JETSTREAM)
                        || router.reachesStreamOrImport(message.subject()));
    }

    /** If so, {@code target} is pointed at it. */
    public static boolean forbidsScheduleTarget(Message message, Clearance clearance, Slice target) {
        return !message.headers().isEmpty()
                && Headers.find(message.headers(), SCHEDULE_TARGET, target)
                && !target.isEmpty()
                && clearance.ruleOn(target) != Clearance.Ruling.ALLOWED;
    }
}
