package io.millrace.store.tier;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.store.index.SequenceSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a stream has in the bucket. It is part of the logged state, the same on every replica, and knows of every object
 * before it is written and until it is deleted. Every live message up to {@link #through} is in a parcel.
 */
public final class Parcels {
    private static final int PLAN = 1;
    private static final int STORE = 2;
    private static final int DROP = 3;
    private static final int TAINT = 4;
    private static final int FORGET = 5;

    private static final int ALL = 1;
    private static final int CHANGED = 2;
    private static final int ENTRIES_PER_SECTION = 4096;

    /** A parcel, and what has become of its messages. */
    public static final class Entry {
        private final Parcel parcel;
        private long liveBytes;
        private boolean tainted;
        private boolean saved;

        private Entry(Parcel parcel, long liveBytes) {
            this.parcel = parcel;
            this.liveBytes = liveBytes;
        }

        public Parcel parcel() {
            return parcel;
        }

        /** After damage, or in a replica that was filled, only an estimate. */
        public long liveBytes() {
            return liveBytes;
        }

        /** Whether it holds a message that was erased. */
        public boolean isTainted() {
            return tainted;
        }
    }

    private final SequenceSet live;
    private final Supplier<ByteSink> log;
    private final List<Entry> entries = new ArrayList<>(0);
    /** Objects that may be in the bucket and are no parcel, and for each whether it has been one. */
    private final Map<ObjectName, Boolean> loose = new LinkedHashMap<>(0);

    private final List<ObjectName> unsavedRemovals = new ArrayList<>(0);
    private long folder;
    private long through;
    private long version;

    /** {@code log} begins a command, which is later given to {@link #replay}. */
    public Parcels(SequenceSet live, Supplier<ByteSink> log) {
        this.live = live;
        this.log = log;
    }

    /** The stream's folder in the bucket, or 0 if it has never had an object. */
    public long folder() {
        return folder;
    }

    public long through() {
        return through;
    }

    /** Changes whenever a sequence ceases to belong to the parcel that held it. */
    public long version() {
        return version;
    }

    /** In ascending and disjoint ranges. */
    public List<Entry> all() {
        return Collections.unmodifiableList(entries);
    }

    public Map<ObjectName, Boolean> loose() {
        return Collections.unmodifiableMap(loose);
    }

    public boolean isEmpty() {
        return entries.isEmpty() && loose.isEmpty();
    }

    public @Nullable Parcel holding(long sequence) {
        int index = indexOf(sequence);
        return index < 0 ? null : entries.get(index).parcel;
    }

    public boolean isDead(Parcel parcel) {
        long next = live.next(parcel.first());
        return next == 0 || next > parcel.last();
    }

    /** A message of that length has been removed. */
    public void freed(long sequence, int length) {
        int index = sequence > through ? -1 : indexOf(sequence);
        if (index >= 0) {
            Entry entry = entries.get(index);
            entry.liveBytes = Math.max(0, entry.liveBytes - length);
            entry.saved = false;
        }
    }

    /** Announces an object. The first one settles the folder. */
    public void plan(long inFolder, ObjectName name) {
        folder = folder == 0 ? inFolder : folder;
        name.writeTo(command(PLAN));
        if (!isParcel(name)) {
            loose.put(name, false);
        }
    }

    /**
     * Makes a planned object a parcel, which either follows the last or takes the place of those in its range.
     *
     * @param extendsRange whether it is the former
     */
    public void store(Parcel parcel, long liveBytes, boolean extendsRange) {
        parcel.writeTo(command(STORE).putByte(extendsRange ? 1 : 0).putVarint(liveBytes));
        if (isParcel(parcel.name())) {
            return;
        }
        // Otherwise damage to the journal has cost an earlier command, and some messages would be in no parcel.
        if (extendsRange ? parcel.first() != through + 1 : !canReplace(parcel)) {
            loose.put(parcel.name(), true);
            return;
        }
        int at = firstEndingFrom(parcel.first());
        while (at < entries.size() && entries.get(at).parcel.first() <= parcel.last()) {
            loosen(at);
        }
        loose.remove(parcel.name());
        entries.add(at, new Entry(parcel, liveBytes));
        through = Math.max(through, parcel.last());
    }

    /** Content that was half filled when it had to stand for its group hears again of parcels that it has. */
    private boolean isParcel(ObjectName name) {
        Parcel holder = holding(name.first());
        return holder != null && holder.name().equals(name);
    }

    private boolean canReplace(Parcel parcel) {
        Parcel atFirst = holding(parcel.first());
        Parcel atLast = holding(parcel.last());
        return parcel.last() <= through
                && (atFirst == null || atFirst.first() == parcel.first())
                && (atLast == null || atLast.last() == parcel.last());
    }

    /** Gives up the parcels that hold no live message. */
    public void dropDead() {
        if (entries.stream().anyMatch(entry -> isDead(entry.parcel))) {
            command(DROP);
            entries.stream().filter(entry -> isDead(entry.parcel)).forEach(this::noteRemoval);
            entries.removeIf(entry -> isDead(entry.parcel));
        }
    }

    /** Notes that the message was erased, if a parcel holds it. */
    public void taint(long sequence) {
        int index = indexOf(sequence);
        if (index >= 0) {
            command(TAINT).putVarint(sequence);
            entries.get(index).tainted = true;
            entries.get(index).saved = false;
        }
    }

    /** A loose object is gone for good. */
    public void forget(ObjectName name) {
        name.writeTo(command(FORGET));
        loose.remove(name);
    }

    /** Starts afresh in a folder, without giving up any object. */
    public void reset(long inFolder) {
        version++;
        entries.clear();
        loose.clear();
        folder = inFolder;
        through = 0;
    }

    /** For a repair: takes a parcel that was found in the bucket, after all that it has. */
    public void adopt(Parcel parcel, long liveBytes) {
        entries.add(new Entry(parcel, liveBytes));
        through = parcel.last();
    }

    public void replay(ByteSource in) {
        int type = in.getByte();
        folder = in.getLong();
        switch (type) {
            case PLAN -> plan(folder, ObjectName.read(in));
            case STORE -> {
                boolean extendsRange = in.getByte() != 0;
                long liveBytes = in.getVarint();
                store(Parcel.read(in), liveBytes, extendsRange);
            }
            case DROP -> dropDead();
            case TAINT -> taint(in.getVarint());
            case FORGET -> forget(ObjectName.read(in));
            default -> throw new IllegalStateException("unknown command of the tier: " + type);
        }
    }

    /** Writes all of it, or what has changed since the last call, into as many sections as it takes. */
    public void save(Supplier<ByteSink> sections, boolean whole) {
        write(sections, whole);
        unsavedRemovals.clear();
        entries.forEach(entry -> entry.saved = true);
    }

    /** As a whole {@link #save}, for another replica. */
    public void copyTo(Supplier<ByteSink> sections) {
        write(sections, true);
    }

    private void write(Supplier<ByteSink> sections, boolean whole) {
        if (folder == 0) {
            return;
        }
        ByteSink head = sections.get().putByte(whole ? ALL : CHANGED);
        head.putLong(folder).putVarint(through).putVarint(loose.size());
        loose.forEach((name, wasParcel) -> name.writeTo(head).putByte(wasParcel ? 1 : 0));
        head.putVarint(unsavedRemovals.size());
        unsavedRemovals.forEach(name -> name.writeTo(head));
        ByteSink out = head;
        int written = 0;
        for (Entry entry : entries) {
            if (whole || !entry.saved) {
                out = ++written % ENTRIES_PER_SECTION == 0 ? sections.get().putByte(0) : out;
                entry.parcel.writeTo(out.putByte(entry.tainted ? 1 : 0).putVarint(entry.liveBytes));
            }
        }
    }

    public void restore(ByteSource in) {
        int kind = in.getByte();
        if (kind != 0) {
            restoreHead(in, kind == ALL);
        }
        while (in.hasMore()) {
            boolean tainted = in.getByte() != 0;
            long liveBytes = in.getVarint();
            Entry entry = new Entry(Parcel.read(in), liveBytes);
            entry.tainted = tainted;
            entry.saved = true;
            int at = firstEndingFrom(entry.parcel.first());
            if (at < entries.size() && entries.get(at).parcel.name().equals(entry.parcel.name())) {
                entries.set(at, entry);
            } else {
                entries.add(at, entry);
            }
        }
    }

    private void restoreHead(ByteSource in, boolean whole) {
        folder = in.getLong();
        through = in.getVarint();
        loose.clear();
        for (int left = in.getVarintAsInt(); left > 0; left--) {
            loose.put(ObjectName.read(in), in.getByte() != 0);
        }
        Set<ObjectName> removed = new HashSet<>();
        for (int left = in.getVarintAsInt(); left > 0; left--) {
            removed.add(ObjectName.read(in));
        }
        version++;
        entries.removeIf(entry -> whole || removed.contains(entry.parcel.name()));
    }

    private ByteSink command(int type) {
        return log.get().putByte(type).putLong(folder);
    }

    private void loosen(int index) {
        noteRemoval(entries.remove(index));
    }

    private void noteRemoval(Entry entry) {
        version++;
        loose.put(entry.parcel.name(), true);
        unsavedRemovals.add(entry.parcel.name());
    }

    /** Which of {@link #all} would hold the sequence, or -1. */
    public int indexOf(long sequence) {
        int index = firstEndingFrom(sequence);
        return index < entries.size() && entries.get(index).parcel.first() <= sequence ? index : -1;
    }

    private int firstEndingFrom(long sequence) {
        int low = 0;
        int high = entries.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (entries.get(middle).parcel.last() < sequence) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
