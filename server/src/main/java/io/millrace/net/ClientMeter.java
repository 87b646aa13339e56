package io.millrace.net;

import io.millrace.account.Account;
import io.millrace.io.Shard;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Counts for one connection, its account and the server. It is told once a read or a flush, not once a message. */
final class ClientMeter {
    private final Shard shard;
    private final ClientStats server;
    private @Nullable AccountTraffic account;
    private long inMessages;
    private long inBytes;
    private long outMessages;
    private long outBytes;
    private long stalls;
    private long lastActivityNanos;
    private long askedAtNanos;
    private boolean awaitsAnswer = true;
    private long rttNanos;

    ClientMeter(Shard shard, ClientStats server) {
        this.shard = shard;
        this.server = server;
        lastActivityNanos = shard.now();
        askedAtNanos = shard.clock().monotonicNanos();
    }

    void join(Account joined) {
        leave();
        account = server.of(joined);
        account.connections.increment();
    }

    void leave() {
        if (account != null) {
            account.connections.decrement();
            account = null;
        }
    }

    void received(long messages, long bytes) {
        sawActivity();
        inMessages += messages;
        inBytes += bytes;
        server.inMessages.add(messages);
        server.inBytes.add(bytes);
        if (account != null) {
            account.inMessages.add(messages);
            account.inBytes.add(bytes);
        }
    }

    void sent(long messages, long bytes) {
        sawActivity();
        outMessages += messages;
        outBytes += bytes;
        server.outMessages.add(messages);
        server.outBytes.add(bytes);
        if (account != null) {
            account.outMessages.add(messages);
            account.outBytes.add(bytes);
        }
    }

    void sawActivity() {
        lastActivityNanos = shard.now();
    }

    void stalled() {
        stalls++;
        server.stalls.increment();
    }

    void wasSlow() {
        server.slowConsumers.increment();
        if (account != null) {
            account.slowConsumers.increment();
        }
    }

    void pinged() {
        askedAtNanos = shard.clock().monotonicNanos();
        awaitsAnswer = true;
    }

    /** CONNECT answers the greeting, and PONG a ping. */
    void answered() {
        if (awaitsAnswer) {
            awaitsAnswer = false;
            rttNanos = Math.max(1, shard.clock().monotonicNanos() - askedAtNanos);
        }
    }

    long rttNanos() {
        return rttNanos;
    }

    long stalls() {
        return stalls;
    }

    Instant lastActivity() {
        return Instant.ofEpochSecond(0, lastActivityNanos);
    }

    ClientReport.Traffic traffic() {
        return new ClientReport.Traffic(inMessages, inBytes, outMessages, outBytes);
    }
}
