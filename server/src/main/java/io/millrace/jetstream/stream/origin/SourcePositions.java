package io.millrace.jetstream.stream.origin;

import static java.util.stream.Collectors.toSet;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.StreamSource;
import it.unimi.dsi.fastutil.Hash;
import it.unimi.dsi.fastutil.objects.Object2ObjectLinkedOpenCustomHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The part of a stream's state machine that says how far each source has been read. A stored message moves its source
 * on through its own header, so the two cannot part in a crash, and a restored stream knows its places too.
 */
public final class SourcePositions {
    private static final int SAVED_BYTES_PER_SOURCE = 64;

    private final Map<Slice, Position> byKey = new Object2ObjectLinkedOpenCustomHashMap<>(0, new ByContent());
    private final ByteSink key = new ByteSink(0);
    private final Slice keyView = new Slice();
    private final Slice identityView = new Slice();
    private boolean changed;

    /** A place in one origin. It is the same object for as long as the source is in the config. */
    public static final class Position {
        private final Slice key;
        private Slice identity = new Slice();
        private long sequence;
        /** The stream's own sequence for the last message from there. */
        private long storedAs;

        private Position(Slice key) {
            this.key = key;
        }

        /** The origin's sequence of the last message dealt with, or 0. */
        public long sequence() {
            return sequence;
        }

        /** Which stream of that name the sequence belongs to; empty if unknown. */
        public Slice identity() {
            return identity;
        }
    }

    public Position of(StreamSource source) {
        return of(Slice.of(SourceHeader.keyOf(source)));
    }

    private Position of(Slice wanted) {
        Position position = byKey.get(wanted);
        if (position == null) {
            position = new Position(wanted.copy());
            byKey.put(position.key, position);
        }
        return position;
    }

    /** A message with that source header has been stored under that sequence. */
    public void stored(Slice header, long ownSequence) {
        long sequence = SourceHeader.read(header, key.clear(), identityView);
        if (sequence > 0) {
            Position position = of(key.viewIn(keyView));
            position.storedAs = ownSequence;
            set(position, sequence, identityView);
        }
    }

    /** Moves without a stored message, and writes the command that {@link #replay} takes. */
    public void move(Position position, long sequence, Slice identity, ByteSink command) {
        set(position, sequence, identity);
        write(position, command);
    }

    private void set(Position position, long sequence, Slice identity) {
        changed = true;
        position.sequence = sequence;
        if (!position.identity.contentEquals(identity)) {
            position.identity = identity.copy();
        }
    }

    /**
     * Follows a change of config. A source that was removed resumes if it comes back while the stream may still hold
     * messages of it, and starts over otherwise.
     *
     * @param firstHeld the stream's oldest sequence, or 0 if it is empty
     */
    public void configure(List<StreamSource> before, List<StreamSource> after, long firstHeld) {
        if (!byKey.isEmpty()) {
            Set<String> staying = keys(before);
            staying.retainAll(keys(after));
            changed |= byKey.values()
                    .removeIf(position -> !staying.contains(position.key.toString())
                            && (firstHeld == 0 || position.storedAs < firstHeld));
        }
    }

    /** The origins have moved with the stream: they keep their sequences, but count as newly created. */
    public void forgetIdentities() {
        byKey.values().forEach(position -> set(position, position.sequence, new Slice()));
    }

    private static Set<String> keys(List<StreamSource> sources) {
        return sources.stream().map(SourceHeader::keyOf).collect(toSet());
    }

    public void replay(ByteSource in) {
        Position position = of(in.getSized(keyView));
        position.storedAs = in.getVarint();
        set(position, in.getVarint(), in.getSized(identityView));
    }

    /** Whether a checkpoint has anything to say of them. */
    public boolean needSaving(boolean whole) {
        return changed || (whole && !byKey.isEmpty());
    }

    public void save(ByteSink section) {
        byKey.values().forEach(position -> write(position, section));
        changed = false;
    }

    public long savedBytes() {
        return (long) byKey.size() * SAVED_BYTES_PER_SOURCE;
    }

    public void restore(ByteSource section) {
        byKey.clear();
        while (section.hasMore()) {
            replay(section);
        }
    }

    private static void write(Position position, ByteSink out) {
        out.putSized(position.key).putVarint(position.storedAs);
        out.putVarint(position.sequence).putSized(position.identity);
    }

    private static final class ByContent implements Hash.Strategy<Slice> {
        @Override
        public int hashCode(Slice slice) {
            return Bytes.hash(0, slice.array(), slice.offset(), slice.length());
        }

        @Override
        public boolean equals(@Nullable Slice a, @Nullable Slice b) {
            return a != null && b != null && a.contentEquals(b);
        }
    }
}
