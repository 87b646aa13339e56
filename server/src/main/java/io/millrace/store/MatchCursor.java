package io.millrace.store;

import io.millrace.store.segment.Prefetcher;
import it.unimi.dsi.fastutil.longs.LongArrayList;

/** Goes through a selection in order, keeping the next matches at hand so that few steps touch the index. */
public final class MatchCursor {
    private static final int MATCHES_AHEAD = 4096;

    private final MessageStore messages;
    private final Selection selection;
    private final boolean hearsOfAppends;
    private LongArrayList ahead = new LongArrayList(0);
    private int taken;
    private int prefetched;
    /** Every match through this sequence has been at hand. */
    private long searchedThrough;

    /** If the owner reports each matching message to {@link #appended}, a cursor that has caught up never searches. */
    public MatchCursor(MessageStore messages, Selection selection, boolean hearsOfAppends) {
        this.messages = messages;
        this.selection = selection;
        this.hearsOfAppends = hearsOfAppends;
    }

    /** The first match at or after the sequence, or 0. The sequence must never go back. */
    public long next(long from) {
        if (selection.isEverything()) {
            return messages.next(from);
        }
        while (true) {
            for (; taken < ahead.size(); taken++) {
                if (taken >= prefetched && ahead.size() - taken > 1) {
                    prefetched = Math.min(ahead.size(), taken + Prefetcher.BATCH);
                    messages.chain.prefetch(ahead.elements(), taken, prefetched - taken);
                }
                long sequence = ahead.getLong(taken);
                if (sequence >= from && messages.contains(sequence)) {
                    return sequence;
                }
            }
            dropMatches();
            if (searchedThrough >= messages.lastSequence()) {
                return 0;
            }
            searchedThrough = selection.collect(Math.max(from, searchedThrough + 1), MATCHES_AHEAD, ahead);
            if (hearsOfAppends && searchedThrough >= messages.lastSequence()) {
                searchedThrough = Long.MAX_VALUE;
            }
        }
    }

    public void appended(long sequence) {
        if (searchedThrough == Long.MAX_VALUE) {
            if (ahead.size() < MATCHES_AHEAD) {
                ahead.add(sequence);
            } else {
                searchedThrough = sequence - 1;
            }
        }
    }

    /** For an owner that hears of appends, and knows this new message to be the only match left. */
    public void restartAt(long sequence) {
        dropMatches();
        ahead.add(sequence);
        searchedThrough = Long.MAX_VALUE;
    }

    private void dropMatches() {
        if (ahead.size() > 2 * MATCHES_AHEAD) {
            ahead = new LongArrayList(0);
        }
        ahead.clear();
        taken = prefetched = 0;
    }
}
