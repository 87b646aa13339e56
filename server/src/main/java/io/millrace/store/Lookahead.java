package io.millrace.store;

import io.millrace.store.tier.Parcel;
import io.millrace.store.tier.PartCache;
import java.util.ArrayDeque;
import java.util.function.LongUnaryOperator;

/**
 * Fetches from the bucket what one reader is about to want, and nothing else. It goes further ahead the longer the
 * reader keeps coming.
 */
public final class Lookahead {
    private final StreamStorage storage;
    private final MessageStore messages;
    private final LongUnaryOperator nextWanted;
    /** The last sequence of each part that has been asked for and not yet passed. */
    private final ArrayDeque<Long> requested = new ArrayDeque<>(0);

    private long partFirst = 1;
    private long partLast;
    private long requestedThrough;
    private int windowParts;

    /** {@code nextWanted} gives the first message at or after a sequence that the reader will read, or 0. */
    public Lookahead(StreamStorage storage, LongUnaryOperator nextWanted) {
        this.storage = storage;
        this.messages = storage.messages();
        this.nextWanted = nextWanted;
    }

    /** The reader has come to that message. */
    public void at(long sequence) {
        if ((sequence < partFirst || sequence > partLast) && messages.isTiered(sequence)) {
            enterPart(sequence);
        }
    }

    private void enterPart(long sequence) {
        Parcel parcel = messages.parcels.holding(sequence);
        PartCache cache = storage.home.partCache;
        if (parcel == null || cache == null) {
            return;
        }
        if (sequence < partFirst) {
            requested.clear();
            requestedThrough = windowParts = 0;
        }
        int part = parcel.partOf(sequence);
        partFirst = parcel.parts().get(part).first();
        partLast = parcel.lastOf(part);
        requested.removeIf(last -> last < sequence);
        int most = (int) Math.max(2, cache.readAheadBytes() / storage.home.partBytes());
        windowParts = Math.min(most, Math.max(2, 2 * windowParts));
        // Whole runs make few requests, so one is asked for only when all of it fits.
        int runParts = Math.max(1, Math.min(windowParts / 2, parcel.parts().size() + 1));
        long from = Math.max(sequence, requestedThrough + 1);
        while (from != 0 && requested.size() + runParts <= windowParts) {
            from = requestRun(nextWanted.applyAsLong(from), runParts);
        }
    }

    /** Asks for the wanted parts that follow each other from there. Returns where to go on, or 0 to stop for now. */
    private long requestRun(long wanted, int mostParts) {
        Parcel parcel = wanted != 0 && messages.isTiered(wanted) ? messages.parcels.holding(wanted) : null;
        if (parcel == null) {
            requestedThrough = wanted == 0 ? messages.lastSequence() : wanted - 1;
            return 0;
        }
        int from = parcel.partOf(wanted);
        int limit = from + 1;
        while (limit < parcel.parts().size() && limit - from < mostParts && wants(parcel, limit)) {
            limit++;
        }
        if (!storage.tier.reads().readAhead(parcel, from, limit)) {
            requestedThrough = wanted - 1;
            return 0;
        }
        for (int part = from; part < limit; part++) {
            requested.add(parcel.lastOf(part));
        }
        requestedThrough = parcel.lastOf(limit - 1);
        return requestedThrough + 1;
    }

    private boolean wants(Parcel parcel, int part) {
        long wanted = nextWanted.applyAsLong(parcel.parts().get(part).first());
        return wanted != 0 && wanted <= parcel.lastOf(part);
    }
}
