package io.millrace.store;

import io.millrace.io.Slice;
import io.millrace.store.index.SubjectTable;
import io.millrace.store.segment.Prefetcher;
import io.millrace.subject.Subjects;
import it.unimi.dsi.fastutil.ints.IntHeapPriorityQueue;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongArrays;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.function.LongConsumer;

/** The messages of a stream that match some filters. Each question is put to the index as it is now. */
public final class Selection {
    /** How far ahead to try names one by one before finding out which subjects match. */
    private static final int NEARBY_MESSAGES = 1024;

    private static final int MAX_FILTERS_TO_TRY = 4;
    private static final int MAX_COLLECTED = 1 << 20;

    private final MessageStore messages;
    private final SubjectTable subjects;
    private final StreamStorage storage;
    private final List<Slice> filters;
    private final boolean everything;
    private final Slice name = new Slice();

    Selection(MessageStore messages, List<Slice> filters, StreamStorage storage) {
        this.messages = messages;
        this.subjects = messages.subjects;
        this.storage = storage;
        this.filters = filters;
        this.everything =
                filters.isEmpty() || filters.stream().anyMatch(filter -> filter.length() == 1 && filter.at(0) == '>');
    }

    public boolean isEverything() {
        return everything;
    }

    /** The first match at or after the sequence, or 0. */
    public long next(long from) {
        if (everything) {
            return messages.next(from);
        }
        LongArrayList found = new LongArrayList(1);
        collect(from, 1, found);
        return found.isEmpty() ? 0 : found.getLong(0);
    }

    /** The last match at or before the sequence, or 0. */
    public long last(long upTo) {
        if (everything) {
            return messages.previous(upTo);
        }
        long[] last = {0};
        forEachSubject(id -> last[0] = Math.max(last[0], messages.walk.lastUpTo(id, upTo)));
        return last[0];
    }

    /** The oldest of the subjects' last messages; with no subject, the next sequence to be given out. */
    public long oldestLast() {
        long[] oldest = {messages.lastSequence() + 1};
        forEachSubject(id -> oldest[0] = Math.min(oldest[0], subjects.last(id)));
        return oldest[0];
    }

    /** Each subject's last message at or before the sequence, in ascending order. */
    public long[] lastPerSubject(long upTo) {
        LongArrayList lasts = new LongArrayList();
        resolve(0).forEach((int id) -> {
            long last = messages.walk.lastUpTo(id, upTo);
            if (last != 0) {
                lasts.add(last);
            }
        });
        long[] sorted = lasts.toLongArray();
        Arrays.sort(sorted);
        return sorted;
    }

    /** How many matches are at or after the sequence. */
    public long count(long from) {
        if (everything) {
            return from <= messages.first() ? messages.count() : messages.live.countFrom(from);
        }
        if (from > messages.lastSequence()) {
            return 0;
        }
        long[] count = {0};
        IntOpenHashSet straddling = new IntOpenHashSet();
        resolve(from).forEach((int id) -> {
            if (Math.max(subjects.floor(id), messages.first()) >= from) {
                count[0] += subjects.count(id);
            } else {
                straddling.add(id);
            }
        });
        Extent extent = extentOf(straddling, from);
        if (extent.messages * SubjectWalk.LINK_COST < extent.span()) {
            walkBack(straddling, from, sequence -> count[0]++);
        } else {
            messages.walk.scan(extent.from, extent.upTo, straddling::contains, sequence -> ++count[0] > 0);
        }
        return count[0];
    }

    /** Visits the ids of the matching subjects; one that several filters match may come more than once. */
    public void forEachSubject(IntConsumer visitor) {
        for (Slice filter : everything ? List.of(Slice.of(">")) : filters) {
            subjects.forEachMatching(filter, visitor);
        }
        if (subjects.isIndexingPrefixes()) {
            storage.indexPrefixesSoon();
        }
    }

    /**
     * Adds the next matches to {@code out}, in order: at least one if there is any, and about {@code wanted}, or more
     * where they come at no extra cost. Returns the sequence through which no match has been left out.
     */
    public long collect(long from, int wanted, LongArrayList out) {
        long last = messages.lastSequence();
        long start = messages.next(from);
        if (start == 0) {
            return last;
        }
        if (everything || filters.size() <= MAX_FILTERS_TO_TRY) {
            long nearby = Math.min(last, start + NEARBY_MESSAGES);
            long reached = scanInto(out, wanted, start, nearby, this::matchesByName);
            if (reached == last || out.size() >= Math.min(wanted, NEARBY_MESSAGES / 16)) {
                return reached;
            }
            start = reached + 1;
        }
        IntOpenHashSet ids = resolve(start);
        Extent extent = extentOf(ids, start);
        // Finding the subjects must not cost more than the messages that it yields.
        int enough = wanted == 1 ? 1 : Math.min(MAX_COLLECTED, out.size() + Math.max(wanted, 16 * ids.size()));
        double scanCost = extent.span() * Math.min(1.0, (double) enough / Math.max(1, extent.messages));
        if (extent.messages <= MAX_COLLECTED && extent.messages * SubjectWalk.LINK_COST < scanCost) {
            int before = out.size();
            walkBack(ids, start, out::add);
            LongArrays.reverse(out.elements(), before, out.size());
            return last;
        }
        long reached = scanInto(out, enough, extent.from, extent.upTo, ids::contains);
        return reached == extent.upTo ? last : reached;
    }

    private long scanInto(LongArrayList out, int enough, long from, long upTo, IntPredicate accepts) {
        return messages.walk.scan(from, upTo, accepts, sequence -> out.add(sequence) && out.size() < enough);
    }

    private boolean matchesByName(int id) {
        if (everything || !subjects.isInUse(id)) {
            return everything;
        }
        subjects.name(id, name);
        for (int i = 0; i < filters.size(); i++) {
            if (Subjects.matches(filters.get(i), name)) {
                return true;
            }
        }
        return false;
    }

    /** The matching subjects that have a message at or after the sequence. */
    private IntOpenHashSet resolve(long from) {
        IntOpenHashSet ids = new IntOpenHashSet(16, 0.5f);
        forEachSubject(id -> {
            if (subjects.last(id) >= from) {
                ids.add(id);
            }
        });
        return ids;
    }

    /** Where some subjects' messages lie, and at most how many there are. */
    private record Extent(long from, long upTo, long messages) {
        long span() {
            return Math.max(0, upTo - from + 1);
        }
    }

    private Extent extentOf(IntOpenHashSet ids, long from) {
        long floor = Long.MAX_VALUE;
        long upTo = 0;
        long count = 0;
        for (var each = ids.iterator(); each.hasNext(); ) {
            int id = each.nextInt();
            floor = Math.min(floor, subjects.floor(id));
            upTo = Math.max(upTo, subjects.last(id));
            count += subjects.count(id);
        }
        return new Extent(Math.max(Math.max(from, messages.first()), floor), upTo, count);
    }

    /** Follows the links of all the subjects together, newest first, so that no index page is needed twice. */
    private void walkBack(IntOpenHashSet subjectIds, long from, LongConsumer visitor) {
        int[] ids = subjectIds.toIntArray();
        long[] places = new long[ids.length];
        long[] left = new long[ids.length];
        IntHeapPriorityQueue newest =
                new IntHeapPriorityQueue(ids.length, (a, b) -> Long.compare(places[b], places[a]));
        for (int i = 0; i < ids.length; i++) {
            places[i] = subjects.last(ids[i]);
            left[i] = subjects.count(ids[i]);
            newest.enqueue(i);
        }
        SubjectWalk walk = messages.walk;
        long[] upcoming = new long[Prefetcher.BATCH];
        int links = 0;
        while (!newest.isEmpty()) {
            int i = newest.firstInt();
            long place = places[i];
            places[i] = walk.step(ids[i], place);
            if (walk.matched()) {
                visitor.accept(place);
                left[i]--;
            }
            if (left[i] == 0 || places[i] == 0 || places[i] < from) {
                newest.dequeueInt();
            } else {
                newest.changed();
                upcoming[links++ % upcoming.length] = places[i];
                // With few subjects, most of these places have been visited by now.
                if (links % upcoming.length == 0 && newest.size() > upcoming.length) {
                    messages.chain.prefetchEntries(upcoming);
                }
            }
        }
    }
}
