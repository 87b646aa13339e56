package io.millrace.jetstream.stream;

import it.unimi.dsi.fastutil.longs.Long2ObjectLinkedOpenHashMap;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Which of a consumer's dead letters to offer next. Each is ready, offered, or set aside as unfit for the target. */
final class MoveQueue {
    private static final int MOST_OFFERS = 2048;
    private static final long MOST_OFFERED_BYTES = 4 << 20;

    private final TreeSet<DeadLetter> ready;
    private final Long2ObjectLinkedOpenHashMap<Offer> offered = new Long2ObjectLinkedOpenHashMap<>();

    /** One that is being tried again stays here meanwhile. */
    private final Long2ObjectLinkedOpenHashMap<DeadLetter> unfit = new Long2ObjectLinkedOpenHashMap<>();

    private long offeredBytes;
    private int window = MOST_OFFERS;

    private record Offer(DeadLetter letter, int bytes, long sentNanos) {}

    /** Those of earlier series go first. */
    MoveQueue(long ownSeries) {
        ready = new TreeSet<>(Comparator.comparing((DeadLetter letter) -> letter.series() == ownSeries)
                .thenComparingLong(letter -> letter.series() == ownSeries ? 0 : letter.sinceNanos())
                .thenComparingLong(DeadLetter::series)
                .thenComparingLong(DeadLetter::number)
                .thenComparingLong(DeadLetter::sequence));
    }

    void add(DeadLetter letter) {
        ready.add(letter);
    }

    /** Null if none is ready, or enough are on their way. */
    @Nullable
    DeadLetter peek() {
        return ready.isEmpty() || offered.size() >= window || offeredBytes >= MOST_OFFERED_BYTES ? null : ready.first();
    }

    void offered(DeadLetter letter, int bytes, long nowNanos) {
        withdraw(letter);
        offered.put(letter.sequence(), new Offer(letter, bytes, nowNanos));
        offeredBytes += bytes;
    }

    /** How long the oldest offer has gone unanswered, or -1 if there is none. */
    long unansweredNanos(long nowNanos) {
        return offered.isEmpty() ? -1 : nowNanos - offered.get(offered.firstLongKey()).sentNanos;
    }

    /** A target that has room for a few at a time is not sent thousands for each. */
    void stored(DeadLetter letter) {
        window = Math.min(MOST_OFFERS, window + 1);
        if (unfit.containsKey(letter.sequence())) {
            // A limit has been raised, perhaps enough for the others too.
            ready.addAll(unfit.values());
            unfit.clear();
        }
    }

    void refused(DeadLetter letter) {
        withdraw(letter);
        ready.add(letter);
        window = 1;
    }

    void refuseAll() {
        List.copyOf(offered.values()).forEach(offer -> refused(offer.letter));
    }

    void setAside(DeadLetter letter) {
        withdraw(letter);
        unfit.put(letter.sequence(), letter);
    }

    boolean hasUnfit() {
        return !unfit.isEmpty();
    }

    /** They take turns. */
    void retryOneUnfit() {
        if (hasUnfit()) {
            ready.add(unfit.getAndMoveToLast(unfit.firstLongKey()));
        }
    }

    void remove(DeadLetter letter) {
        withdraw(letter);
        unfit.remove(letter.sequence());
    }

    private void withdraw(DeadLetter letter) {
        ready.remove(letter);
        Offer offer = offered.remove(letter.sequence());
        offeredBytes -= offer == null ? 0 : offer.bytes;
    }
}
