package io.millrace.store.index;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.subject.Subjects;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/**
 * The subjects that have live messages, each under a small id that index pages refer to. An id is reused once its
 * subject has no messages, so it means something only in the entry of a live message. There is no object per subject.
 */
public final class SubjectTable {
    public static final int NONE = -1;

    private static final int LAST = 0;
    private static final int FLOOR = 1;
    private static final int COUNT_AND_SIZE = 2;
    private static final int NAME = 3;
    private static final int STRIDE = 4;
    private static final int SIZE_BITS = 29;
    private static final int PAGE_SHIFT = 13;
    private static final int PAGE_MASK = (1 << PAGE_SHIFT) - 1;
    private static final int SECTION_BYTES = 1 << 19;
    private static final int RESTORE_BATCH = 256;
    private static final int SAVED_BYTES_PER_SUBJECT = 12;
    private static final int HEAP_BYTES_PER_SUBJECT = 56;

    private final long seed;
    private final Slice scratch = new Slice();
    private final BitSet changed = new BitSet();
    private final IntArrayList freeIds = new IntArrayList();
    private long[][] pages = {new long[STRIDE]};
    private NameArena names = new NameArena();
    private HashSlots slots = new HashSlots(0);
    private PrefixIndex prefixes = new PrefixIndex(this);
    private int idLimit;
    private int size;

    public SubjectTable(long seed) {
        this.seed = seed;
    }

    public int size() {
        return size;
    }

    /** All ids are below this. */
    public int idLimit() {
        return idLimit;
    }

    public int find(Slice name) {
        return find(name, hash(name));
    }

    /** The subject's id. A new subject has no messages, and must be given one or {@link #remove}d. */
    public int intern(Slice name) {
        int hash = hash(name);
        int id = find(name, hash);
        if (id == NONE) {
            id = freeIds.isEmpty() ? extendTo(idLimit) : freeIds.popInt();
            put(id, NAME, names.add(name));
            slots.add(hash, id);
            size++;
            prefixes.added(id);
        }
        return id;
    }

    public void remove(int id) {
        prefixes.removing(id);
        slots.remove(hash(name(id, scratch)), id);
        forget(id);
        freeIds.add(id);
        changed.set(id);
        size--;
        if (names.freedBytes() > Math.max(names.usedBytes() + idLimit, 1 << 14)) {
            repackNames();
        }
    }

    public void clear() {
        pages = new long[][] {new long[STRIDE]};
        names = new NameArena();
        slots = new HashSlots(0);
        prefixes = new PrefixIndex(this);
        changed.clear();
        freeIds.clear();
        freeIds.trim();
        idLimit = size = 0;
    }

    public boolean isInUse(int id) {
        return id >= 0 && id < idLimit && get(id, NAME) != 0;
    }

    /** Points {@code view} at the name, until the table next changes. */
    public Slice name(int id, Slice view) {
        return names.view(get(id, NAME), view);
    }

    public long count(int id) {
        return get(id, COUNT_AND_SIZE) >>> SIZE_BITS;
    }

    public long last(int id) {
        return get(id, LAST);
    }

    /** The {@code RecordSize} of the last message, so that replacing it reads no index page. */
    public int lastSize(int id) {
        return (int) get(id, COUNT_AND_SIZE) & ((1 << SIZE_BITS) - 1);
    }

    /** No message of the subject comes before this. It is the first one's sequence until that is removed. */
    public long floor(int id) {
        return get(id, FLOOR);
    }

    public void set(int id, long count, long floor, long last, int lastSize) {
        long[] page = pages[id >>> PAGE_SHIFT];
        int at = (id & PAGE_MASK) * STRIDE;
        page[at + LAST] = last;
        page[at + FLOOR] = count == 1 ? last : floor;
        page[at + COUNT_AND_SIZE] = (count << SIZE_BITS) | lastSize;
        changed.set(id);
    }

    public void raiseFloor(int id, long floor) {
        put(id, FLOOR, floor);
    }

    /** Visits the subjects that match. The visitor must not add or remove any. */
    public void forEachMatching(Slice filter, IntConsumer visitor) {
        if (!Subjects.hasWildcard(filter)) {
            int id = find(filter);
            if (id != NONE) {
                visitor.accept(id);
            }
            return;
        }
        Slice name = new Slice();
        Slice prefix = new Slice().wrap(filter.array(), filter.offset(), Subjects.literalPrefixLength(filter));
        byte[] literal = prefix.toBytes();
        prefixes.forEachCandidate(prefix, id -> {
            if (name(id, name).startsWith(literal) && Subjects.matches(filter, name)) {
                visitor.accept(id);
            }
        });
    }

    /** Whether a search has begun the index of prefixes, and it has fallen far behind. */
    public boolean isIndexingPrefixes() {
        return prefixes.isBehind();
    }

    /** Advances work that makes wildcard searches cheap, and says whether any is left. */
    public boolean indexSomePrefixes() {
        return prefixes.catchUp();
    }

    /** About how much heap the table takes. */
    public long heapBytes() {
        return names.usedBytes() + (long) idLimit * HEAP_BYTES_PER_SUBJECT;
    }

    /** About how many bytes saving every subject takes. */
    public long savedBytes() {
        return names.usedBytes() + (long) size * SAVED_BYTES_PER_SUBJECT;
    }

    /** Writes every subject, or only those that changed since the last call, in sections of a bounded size. */
    public void save(Supplier<ByteSink> sections, boolean whole) {
        if (whole) {
            changed.set(0, idLimit);
        }
        ByteSink out = null;
        int previous = 0;
        for (int id = changed.nextSetBit(0); id >= 0; id = changed.nextSetBit(id + 1)) {
            if (whole && !isInUse(id)) {
                continue;
            }
            if (out == null || out.size() > SECTION_BYTES) {
                out = sections.get();
                previous = 0;
            }
            out.putVarint(id - previous).putVarint(count(id));
            previous = id;
            if (count(id) > 0) {
                out.putVarint(last(id)).putVarint(last(id) - floor(id)).putVarint(lastSize(id));
                out.putSized(name(id, scratch));
            }
        }
        changed.clear();
    }

    /** Applies one saved section. The table is of no use until {@link #restored}. */
    public void restore(ByteSource in) {
        for (int id = 0; in.hasMore(); ) {
            id += in.getVarintAsInt();
            extendTo(id);
            long count = in.getVarint();
            if (count == 0) {
                forget(id);
                continue;
            }
            long last = in.getVarint();
            set(id, count, last - in.getVarint(), last, in.getVarintAsInt());
            Slice name = in.getSized(scratch);
            if (!names.holds(get(id, NAME), name)) {
                names.free(get(id, NAME));
                put(id, NAME, names.add(name));
            }
        }
    }

    public void restored() {
        slots = new HashSlots(idLimit);
        changed.clear();
        int[] hashes = new int[Math.min(idLimit, RESTORE_BATCH)];
        for (int limit = idLimit; limit > 0; limit -= RESTORE_BATCH) {
            index(Math.max(0, limit - RESTORE_BATCH), limit, hashes);
        }
    }

    /** Each slot is a cache miss. With the hashing done first, the processor waits for many of them at once. */
    private void index(int from, int limit, int[] hashes) {
        for (int id = from; id < limit; id++) {
            hashes[id - from] = hash(name(id, scratch));
        }
        for (int id = limit - 1; id >= from; id--) {
            if (isInUse(id)) {
                slots.add(hashes[id - from], id);
                size++;
            } else {
                freeIds.add(id);
            }
        }
    }

    private int find(Slice name, int hash) {
        for (int slot = slots.first(hash); slot >= 0; slot = slots.next(slot, hash)) {
            int id = slots.reference(slot);
            if (names.holds(get(id, NAME), name)) {
                return id;
            }
        }
        return NONE;
    }

    private void forget(int id) {
        names.free(get(id, NAME));
        put(id, NAME, 0);
        put(id, COUNT_AND_SIZE, 0);
    }

    private int extendTo(int id) {
        for (; idLimit <= id; idLimit++) {
            int page = idLimit >>> PAGE_SHIFT;
            if (page == 0 && idLimit * STRIDE == pages[0].length) {
                pages[0] = Arrays.copyOf(pages[0], pages[0].length * 2);
            } else if (page > 0 && (idLimit & PAGE_MASK) == 0) {
                pages = page == pages.length ? Arrays.copyOf(pages, page * 2) : pages;
                pages[page] = new long[STRIDE << PAGE_SHIFT];
            }
        }
        return id;
    }

    private void repackNames() {
        NameArena packed = new NameArena();
        for (int id = 0; id < idLimit; id++) {
            if (isInUse(id)) {
                put(id, NAME, packed.add(name(id, scratch)));
            }
        }
        names = packed;
    }

    private int hash(Slice name) {
        return Bytes.hash(seed, name.array(), name.offset(), name.length());
    }

    private long get(int id, int field) {
        return pages[id >>> PAGE_SHIFT][(id & PAGE_MASK) * STRIDE + field];
    }

    private void put(int id, int field, long value) {
        pages[id >>> PAGE_SHIFT][(id & PAGE_MASK) * STRIDE + field] = value;
    }
}
