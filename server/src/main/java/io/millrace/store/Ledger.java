package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.store.record.RecordView;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Values by number, as the content of a replica: the cluster's metadata. Unlike a stream it changes only when an
 * entry is committed, on the leader too.
 */
public final class Ledger implements StateMachine {
    /** No stream can have this name. */
    public static final String NAME = "$META.cluster";

    /**
     * As a command and as a section: a key and its value. An empty value removes the key, and any bytes
     * after it are an epitaph, which stays until the key is next written. Earlier releases pass over those.
     */
    private static final int PUT = FIRST_TYPE;

    private final StreamStorage storage;
    private final Map<Long, byte[]> values = new TreeMap<>();
    private final Map<Long, byte[]> epitaphs = new TreeMap<>();
    private final Set<Long> unsaved = new TreeSet<>();
    private Set<Long> unread = new TreeSet<>();
    private long bytes;

    public Ledger(StreamStorage storage) {
        this.storage = storage;
    }

    public Map<Long, byte[]> values() {
        return Collections.unmodifiableMap(values);
    }

    /** What was said of removed keys. */
    public Map<Long, byte[]> epitaphs() {
        return Collections.unmodifiableMap(epitaphs);
    }

    /** The keys that have changed since the last call. */
    public Set<Long> takeChanged() {
        Set<Long> changed = unread;
        unread = changed.isEmpty() ? changed : new TreeSet<>();
        return changed;
    }

    /** For the leader. All that is proposed in one turn takes effect together or not at all. */
    public void propose(long key, byte[] value) {
        write(storage.log().command(PUT), key, value);
    }

    /** As {@link #propose}. An empty epitaph leaves nothing of the key. */
    public void proposeRemoval(long key, byte[] epitaph) {
        write(storage.log().command(PUT), key, new byte[0]).put(epitaph);
    }

    private static ByteSink write(ByteSink out, long key, byte[] value) {
        return out.putLong(key).putSized(value);
    }

    @Override
    public void replayCommand(int type, ByteSource body) {
        unsaved.add(put(body));
    }

    @Override
    public void restore(int type, ByteSource section) {
        put(section);
    }

    private long put(ByteSource in) {
        long key = in.getLong();
        byte[] value = in.getSizedBytes();
        byte[] earlier = value.length == 0 ? values.remove(key) : values.put(key, value);
        bytes += value.length - (earlier == null ? 0 : earlier.length);
        byte[] epitaph = in.getRest(new Slice()).toBytes();
        byte[] earlierEpitaph = epitaph.length == 0 ? epitaphs.remove(key) : epitaphs.put(key, epitaph);
        bytes += epitaph.length - (earlierEpitaph == null ? 0 : earlierEpitaph.length);
        unread.add(key);
        return key;
    }

    @Override
    public void save(CheckpointWriter out) {
        if (out.isWhole()) {
            unsaved.clear();
            unsaved.addAll(values.keySet());
            unsaved.addAll(epitaphs.keySet());
        }
        for (long key : unsaved) {
            write(out.section(PUT), key, values.getOrDefault(key, new byte[0]))
                    .put(epitaphs.getOrDefault(key, new byte[0]));
        }
        unsaved.clear();
    }

    @Override
    public long savedBytes() {
        return bytes;
    }

    @Override
    public boolean isConfigured() {
        return !values.isEmpty();
    }

    // It has no messages.

    @Override
    public void replayMessage(RecordView record) {
        throw new IllegalStateException("a message in the cluster's metadata");
    }

    @Override
    public void removed(long sequence, int subject) {}

    @Override
    public void reindexed() {}

    @Override
    public void commandsLost() {}

    @Override
    public void revived() {}

    @Override
    public void assumeDefaults() {}

    @Override
    public void release() {}

    @Override
    public void committed() {}
}
