package io.millrace.jetstream.api;

import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;

/** Has gets take turns, so that a flood of them never holds many large messages on the heap. For any thread. */
final class ReplyBudget {
    static final int BYTES = 4 << 20;

    private final ArrayDeque<Claim> waiting = new ArrayDeque<>();
    private long held;

    private record Claim(int bytes, CompletableFuture<Void> granted) {}

    /** Completes when the bytes may be held. A claim above the whole budget gets its turn too. */
    synchronized CompletableFuture<Void> take(int bytes) {
        Claim claim = new Claim(bytes, new CompletableFuture<>());
        waiting.add(claim);
        grant();
        return claim.granted;
    }

    synchronized void giveBack(int bytes) {
        held -= bytes;
        grant();
    }

    private void grant() {
        while (held < BYTES && !waiting.isEmpty()) {
            Claim claim = waiting.remove();
            held += claim.bytes;
            claim.granted.complete(null);
        }
    }
}
