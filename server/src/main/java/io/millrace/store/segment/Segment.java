package io.millrace.store.segment;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A data file of records in ascending sequence, and the file of their index pages. Only an erasure changes bytes once
 * they are written. A bare segment has only the index, and its records are in the bucket. This object is all that the
 * heap must hold of it: a directory with one row per page.
 */
public final class Segment {
    public static final String DATA_SUFFIX = ".seg";
    public static final String INDEX_SUFFIX = ".idx";

    private static final Pattern FILE_NAME = Pattern.compile("\\d{19}-[0-9a-f]{16}\\.(seg|idx)");
    private static final int PACKED = 1;
    private static final int DAMAGED = 2;
    private static final int INDEX_DISTRUSTED = 4;
    private static final int BARE = 8;

    /** Random, so that no name or nonce is ever used twice. */
    final long id;

    final long firstSequence;
    final boolean bare;
    boolean packed;
    long lastSequence;
    /** The bytes of all its records, before compression. */
    long recordBytes;

    long liveBytes;
    int dataLength;
    int indexLength;

    private long[] pageFirstSequences = new long[1];
    private int[] pageDataPositions = new int[1];
    private int[] pageIndexPositions = new int[1];
    private int[] pageWarmUntil = new int[1];
    private @Nullable IndexPage[] loadedPages = new IndexPage[1];
    private int pageCount;
    private int savedPages;
    private int claimedLength;
    private int syncedLength;
    private boolean damaged;
    private boolean indexDistrusted;
    private boolean needsRewrite;
    private boolean discarded;
    private boolean stripped;

    Segment(long id, long firstSequence, boolean packed) {
        this(id, firstSequence, packed, false);
    }

    Segment(long id, long firstSequence, boolean packed, boolean bare) {
        this.bare = bare;
        this.id = id;
        this.firstSequence = firstSequence;
        this.packed = packed;
    }

    /** The name of both files, without a suffix. */
    public String name() {
        return nameOf(firstSequence, id);
    }

    public static String nameOf(long firstSequence, long id) {
        return digitsOf(firstSequence) + "-" + HexFormat.of().toHexDigits(id);
    }

    /** A sequence as text that sorts as the number does. */
    public static String digitsOf(long sequence) {
        String digits = Long.toString(sequence);
        return "0".repeat(19 - digits.length()) + digits;
    }

    /** The random id in a file's name. */
    public static long idOf(String fileName) {
        int start = fileName.indexOf('-') + 1;
        return HexFormat.fromHexDigitsToLong(fileName, start, start + 16);
    }

    public static long firstSequenceOf(String fileName) {
        return Long.parseLong(fileName, 0, fileName.indexOf('-'), 10);
    }

    public static boolean isFileName(String name) {
        return FILE_NAME.matcher(name).matches();
    }

    public long id() {
        return id;
    }

    public long firstSequence() {
        return firstSequence;
    }

    public long lastSequence() {
        return lastSequence;
    }

    public long recordBytes() {
        return recordBytes;
    }

    public long liveBytes() {
        return liveBytes;
    }

    public void addLiveBytes(long delta) {
        liveBytes += delta;
    }

    public int dataLength() {
        return dataLength;
    }

    public boolean isBare() {
        return bare;
    }

    /** Whether a bare segment has taken its place, and its index file. */
    public boolean isStripped() {
        return stripped;
    }

    /** The bare segment that is to take its place. */
    Segment strip() {
        Segment next = new Segment(id, firstSequence, false, true);
        next.lastSequence = lastSequence;
        next.recordBytes = recordBytes;
        next.liveBytes = liveBytes;
        next.indexLength = indexLength;
        next.indexDistrusted = indexDistrusted;
        for (int page = 0; page < pageCount; page++) {
            next.addPage(pageFirstSequences[page], 0, pageIndexPositions[page]);
        }
        stripped = true;
        return next;
    }

    public boolean isPacked() {
        return packed;
    }

    /** Whether it has lost messages. It then stays as it is, so that a good copy of its file can be put back. */
    public boolean isDamaged() {
        return damaged;
    }

    public void setDamaged(boolean damaged) {
        this.damaged = damaged;
    }

    /** Whether its index is made from the records each time, which copying the segment would mend. */
    public boolean needsRewrite() {
        return needsRewrite || indexDistrusted;
    }

    public void markForRewrite() {
        needsRewrite = true;
    }

    /** Revived messages have new subject ids, which the index file does not know. */
    public void distrustIndex() {
        indexDistrusted = true;
    }

    boolean isIndexDistrusted() {
        return indexDistrusted;
    }

    public boolean isDiscarded() {
        return discarded;
    }

    /** Says whether the data file, or if it is bare the index, has bytes that no checkpoint has synced or taken on. */
    public boolean claimSync() {
        boolean unsynced = Math.max(claimedLength, syncedLength) != durableLength();
        claimedLength = durableLength();
        return unsynced;
    }

    private int durableLength() {
        return bare ? indexLength : dataLength;
    }

    public void syncAgain() {
        claimedLength = syncedLength = 0;
    }

    /** That much of the data file has been synced between checkpoints, unless it was discarded unwritten. */
    public void synced(int length) {
        if (!discarded) {
            syncedLength = length;
        }
    }

    public boolean hasSynced(int length) {
        return length <= syncedLength;
    }

    public int pageCount() {
        return pageCount;
    }

    public long pageFirstSequence(int page) {
        return pageFirstSequences[page];
    }

    public long pageSequenceLimit(int page) {
        return page + 1 < pageCount ? pageFirstSequences[page + 1] : lastSequence + 1;
    }

    /** The page that would hold the sequence. */
    public int pageOf(long sequence) {
        // Pages mostly hold about the same number of messages.
        int guess = (int) ((float) (sequence - firstSequence) * pageCount / (lastSequence - firstSequence + 1));
        for (int page = Math.max(0, guess - 1); page <= guess + 1 && page < pageCount; page++) {
            if (sequence >= pageFirstSequences[page] && sequence < pageSequenceLimit(page)) {
                return page;
            }
        }
        int found = Arrays.binarySearch(pageFirstSequences, 0, pageCount, sequence);
        return found >= 0 ? found : Math.max(0, -found - 2);
    }

    /** Where a page's records begin; for the page after the last, the end of the file. */
    public int pageDataPosition(int page) {
        return page < pageCount ? pageDataPositions[page] : dataLength;
    }

    int pageIndexPosition(int page) {
        return page < pageCount ? pageIndexPositions[page] : indexLength;
    }

    int warmUntil(int page) {
        return pageWarmUntil[page];
    }

    void keepWarm(int page, int until) {
        pageWarmUntil[page] = until;
    }

    int addPage(long sequence, int dataPosition, int indexPosition) {
        if (pageCount == pageFirstSequences.length) {
            int capacity = pageCount + pageCount / 2 + 1;
            pageFirstSequences = Arrays.copyOf(pageFirstSequences, capacity);
            pageDataPositions = Arrays.copyOf(pageDataPositions, capacity);
            pageIndexPositions = Arrays.copyOf(pageIndexPositions, capacity);
            pageWarmUntil = Arrays.copyOf(pageWarmUntil, capacity);
            loadedPages = Arrays.copyOf(loadedPages, capacity);
        }
        pageFirstSequences[pageCount] = sequence;
        pageDataPositions[pageCount] = dataPosition;
        pageIndexPositions[pageCount] = indexPosition;
        return pageCount++;
    }

    @Nullable
    IndexPage loadedPage(int page) {
        return loadedPages[page];
    }

    void attach(IndexPage page) {
        loadedPages[page.number] = page;
    }

    void detach(IndexPage page) {
        loadedPages[page.number] = null;
    }

    /** Whether a page is only in memory, where {@link #evict} leaves it. */
    public boolean hasUnwrittenPages() {
        return Arrays.stream(loadedPages).anyMatch(page -> page != null && !page.isCached());
    }

    /** Drops the cached copy of a page and its blocks, so that they are next read from the files. */
    public void evict(int page) {
        IndexPage loaded = loadedPages[page];
        if (loaded != null) {
            loaded.evict();
        }
    }

    /** Gives back the memory of a discarded segment that has no files. */
    void recycle() {
        Arrays.stream(loadedPages).filter(Objects::nonNull).forEach(IndexPage::recycle);
    }

    void discard() {
        discarded = true;
        for (int page = 0; page < pageCount; page++) {
            evict(page);
        }
    }

    /** Writes its figures, and the directory rows that the previous call did not, or all. */
    void save(ByteSink out, boolean whole) {
        out.putLong(id).putVarint(firstSequence);
        out.putByte((packed ? PACKED : 0)
                | (damaged ? DAMAGED : 0)
                | (indexDistrusted ? INDEX_DISTRUSTED : 0)
                | (bare ? BARE : 0));
        out.putVarint(lastSequence - firstSequence).putVarint(recordBytes).putVarint(liveBytes);
        out.putVarint(dataLength).putVarint(indexLength);
        int from = whole ? 0 : savedPages;
        out.putVarint(from).putVarint(pageCount);
        for (int page = from; page < pageCount; page++) {
            out.putVarint(pageFirstSequences[page] - firstSequence);
            out.putVarint(pageDataPositions[page]).putVarint(pageIndexPositions[page]);
        }
        savedPages = pageCount;
    }

    static Segment restore(ByteSource in, LongFunction<@Nullable Segment> known) {
        long id = in.getLong();
        long firstSequence = in.getVarint();
        int flags = in.getByte();
        Segment earlier = known.apply(id);
        boolean bare = (flags & BARE) != 0;
        Segment segment = earlier != null && earlier.bare == bare
                ? earlier
                : new Segment(id, firstSequence, (flags & PACKED) != 0, bare);
        segment.damaged = (flags & DAMAGED) != 0;
        segment.indexDistrusted = (flags & INDEX_DISTRUSTED) != 0;
        segment.lastSequence = firstSequence + in.getVarint();
        segment.recordBytes = in.getVarint();
        segment.liveBytes = in.getVarint();
        segment.dataLength = in.getVarintAsInt();
        segment.indexLength = in.getVarintAsInt();
        segment.claimedLength = segment.durableLength();
        segment.pageCount = in.getVarintAsInt();
        segment.savedPages = in.getVarintAsInt();
        while (segment.pageCount < segment.savedPages) {
            segment.addPage(firstSequence + in.getVarint(), in.getVarintAsInt(), in.getVarintAsInt());
        }
        return segment;
    }
}
