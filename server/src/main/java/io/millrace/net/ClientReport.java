package io.millrace.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.account.Account;
import io.millrace.account.Subscription;
import io.millrace.auth.Grant;
import io.millrace.protocol.ClientIdentity;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One connection at one moment.
 *
 * @param grant null unless it was admitted
 * @param user as admitted, or else as it claimed to be
 * @param rttNanos 0 until it has been measured
 * @param subscriptions empty unless they were asked for
 * @param end null while it is open
 */
public record ClientReport(
        ClientIdentity identity,
        @Nullable Grant grant,
        String user,
        Transport transport,
        Instant lastActivity,
        long rttNanos,
        long pendingBytes,
        Traffic traffic,
        long stalls,
        int subscriptionCount,
        List<Subscribed> subscriptions,
        @Nullable End end) {

    /** What came from the client, and what went to it. */
    public record Traffic(long inMessages, long inBytes, long outMessages, long outBytes) {}

    /** The TLS names are empty on a plain connection. */
    public record Transport(boolean webSocket, String tlsVersion, String tlsCipher) {
        static final Transport PLAIN = new Transport(false, "", "");

        public String clientType() {
            return webSocket ? "websocket" : "nats";
        }
    }

    public record End(Instant time, String reason) {}

    /** A subscription. {@code limit} is 0 unless it is to end after that many messages. */
    public record Subscribed(String subject, String queue, String sid, long messages, long limit) {
        public static Subscribed of(Subscription subscription) {
            String queue = subscription.queue();
            return new Subscribed(
                    subscription.filter().toString(),
                    queue == null ? "" : queue,
                    new String(subscription.sid(), UTF_8),
                    subscription.delivered(),
                    subscription.limit());
        }
    }

    public Grant.Terms terms() {
        return grant == null ? Grant.Terms.NONE : grant.terms();
    }

    ClientReport withGrant(Grant other) {
        return new ClientReport(
                identity,
                other,
                user,
                transport,
                lastActivity,
                rttNanos,
                pendingBytes,
                traffic,
                stalls,
                subscriptionCount,
                subscriptions,
                end);
    }

    /** Empty unless it was admitted. */
    public String accountName() {
        return grant == null ? "" : grant.account().name();
    }

    public @Nullable Account account() {
        return grant == null ? null : grant.account();
    }
}
