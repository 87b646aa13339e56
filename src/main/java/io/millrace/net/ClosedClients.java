package io.millrace.net;

import java.util.ArrayDeque;
import java.util.List;

/** The connections that closed last, bounded both in number and in memory. Any thread may use it. */
public final class ClosedClients {
    /** Of a connection's subscriptions, so many are remembered. */
    static final int MOST_SUBSCRIPTIONS = 100;

    /** Clients choose their names and subjects, so a count alone would not bound the heap. */
    private static final long MOST_BYTES = 8 << 20;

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
        oldestFirst.add(client);
        bytes += heapBytesOf(client);
        trim();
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
        return total;
    }
}
