package io.millrace.net;

import io.millrace.auth.Grant;
import io.millrace.auth.Rulebook;
import io.millrace.config.Permissions;
import java.util.ArrayDeque;
import java.util.List;

/** The connections that closed last, bounded both in number and in memory. Any thread may use it. */
public final class ClosedClients {
    /** Of a connection's subscriptions, so many are remembered. */
    static final int MOST_SUBSCRIPTIONS = 100;

    /** Clients choose their names and subjects, so a count alone would not bound the heap. */
    private static final long MOST_BYTES = 8 << 20;

    private static final Rulebook NO_RULES = Rulebook.of(Permissions.ALL);

    private final ArrayDeque<ClientReport> oldestFirst = new ArrayDeque<>();
    private int mostCount = Integer.MAX_VALUE;
    private long bytes;

    ClosedClients() {}

    public synchronized void keepAtMost(int count) {
        mostCount = count;
        trim();
    }

    public synchronized List<ClientReport> all() {
        return List.copyOf(oldestFirst);
    }

    synchronized void add(ClientReport client) {
        // A JWT and its permissions are the connection's own, and may be large.
        Grant grant = client.grant();
        oldestFirst.add(
                grant == null
                        ? client
                        : client.withGrant(
                                new Grant(grant.account(), grant.user(), NO_RULES, null, withoutJwt(grant.terms()))));
        bytes += heapBytesOf(client);
        trim();
    }

    private static Grant.Terms withoutJwt(Grant.Terms terms) {
        return terms.voucher() == null
                ? terms
                : new Grant.Terms(
                        terms.key(),
                        terms.issuer(),
                        terms.name(),
                        terms.tags(),
                        terms.subscriptions(),
                        terms.payloadBytes(),
                        terms.atExpiry(),
                        null);
    }

    private void trim() {
        while (oldestFirst.size() > mostCount || bytes > MOST_BYTES) {
            bytes -= heapBytesOf(oldestFirst.remove());
        }
    }

    /** An estimate. */
    private static long heapBytesOf(ClientReport client) {
        long total = 512L
                + client.user().length()
                + client.identity().name().length()
                + client.identity().language().length()
                + client.identity().version().length();
        for (ClientReport.Subscribed each : client.subscriptions()) {
            total += 160L
                    + each.subject().length()
                    + each.queue().length()
                    + each.sid().length();
        }
        for (String tag : client.terms().tags()) {
            total += 48L + tag.length();
        }
        return total + client.terms().name().length();
    }
}
