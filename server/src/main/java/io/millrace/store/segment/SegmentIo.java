package io.millrace.store.segment;

import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.io.Encryption;
import io.millrace.io.Shard;
import io.millrace.io.Worker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What the segments of all streams on one shard share: caches, open files, and the way to the disk's workers. */
public final class SegmentIo {
    private static final int MAX_OPEN_FILES = 256;
    private static final long MAX_UNWRITTEN_BYTES = 24 << 20;
    private static final int MAX_COLD_READS = 1024;

    /** What all shards share. Each buffer belongs to the worker that it is named after. */
    public static final class Shared {
        final Disk disk;
        final Encryption encryption;
        final Worker writer;
        final Worker reader;
        final Consumer<IOException> onWriteFailure;
        final byte[] writerBuffer = new byte[512 * 1024];
        final byte[] readerBuffer = new byte[256 * 1024];

        public Shared(
                Disk disk, Encryption encryption, Worker writer, Worker reader, Consumer<IOException> onWriteFailure) {
            this.disk = disk;
            this.encryption = encryption;
            this.writer = writer;
            this.reader = reader;
            this.onWriteFailure = onWriteFailure;
        }
    }

    final Shared shared;
    final Shard shard;
    final LongSupplier random;
    final ArrayPool pool = new ArrayPool();
    final Prefetcher prefetcher = new Prefetcher();
    final Cache pages;
    /** Blocks just written or read in passing. Keeping them apart stops a replay from flushing the hot ones. */
    final Cache passingBlocks;

    final Cache hotBlocks;
    final int maxUnwrittenPerStream;
    /** Read by other shards to see congestion. */
    volatile long unwrittenBytes;

    volatile int coldReads;

    private final byte[] recordBuffer = new byte[64 * 1024];
    private final int maxOpenFiles;
    private final Map<FileKey, OpenFile> openFiles = new LinkedHashMap<>(16, 0.75f, true);

    private record FileKey(long segment, boolean isIndex) {}

    record OpenFile(DiskFile file, Encryption.Keystream keystream) {}

    /** Takes this shard's share of {@code cacheBytes} and of the open files. */
    public SegmentIo(Shared shared, Shard shard, int shards, long cacheBytes, LongSupplier random) {
        this.shared = shared;
        this.shard = shard;
        this.random = random;
        long share = cacheBytes / shards;
        this.pages = new Cache(share * 5 / 16);
        this.passingBlocks = new Cache(share / 32);
        this.hotBlocks = new Cache(share * 10 / 16);
        this.maxUnwrittenPerStream = (int) Math.min(256 * 1024, share / 16);
        this.maxOpenFiles = Math.max(8, MAX_OPEN_FILES / shards);
    }

    /** Any thread may ask. */
    public long unwrittenBytes() {
        return unwrittenBytes;
    }

    /** Any thread may ask. */
    public boolean hasMuchUnwritten() {
        return unwrittenBytes > MAX_UNWRITTEN_BYTES;
    }

    /** Any thread may ask. */
    public boolean hasManyColdReads() {
        return coldReads > MAX_COLD_READS;
    }

    /** Room for one record that is read by itself, good until the next call. */
    byte[] recordBuffer(int length) {
        return length <= recordBuffer.length ? recordBuffer : new byte[length];
    }

    /** The open file, or null if it does not exist. Any other failure proves no loss, so it is thrown. */
    @Nullable
    OpenFile open(SegmentFolder folder, Segment segment, boolean isIndex) {
        FileKey key = new FileKey(segment.id, isIndex);
        OpenFile open = openFiles.get(key);
        if (open != null) {
            return open;
        }
        closeOldest(maxOpenFiles - 1);
        try {
            DiskFile file = openMakingRoom(folder.file(segment, isIndex));
            open = new OpenFile(file, isIndex ? Encryption.PLAIN : folder.keystream(segment.id));
        } catch (NoSuchFileException e) {
            return null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        openFiles.put(key, open);
        return open;
    }

    private DiskFile openMakingRoom(Path path) throws IOException {
        try {
            return shared.disk.read(path);
        } catch (NoSuchFileException e) {
            throw e;
        } catch (IOException outOfDescriptors) {
            closeOldest(0);
            return shared.disk.read(path);
        }
    }

    /** Closes a segment's files, so that they can be deleted, or replaced ones are seen. */
    public void closeFiles(Segment segment) {
        close(openFiles.remove(new FileKey(segment.id, false)));
        close(openFiles.remove(new FileKey(segment.id, true)));
    }

    public void closeAll() {
        closeOldest(0);
    }

    private void closeOldest(int keep) {
        for (Iterator<OpenFile> files = openFiles.values().iterator(); openFiles.size() > keep; ) {
            close(files.next());
            files.remove();
        }
    }

    private static void close(@Nullable OpenFile open) {
        if (open != null) {
            try {
                open.file().close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
