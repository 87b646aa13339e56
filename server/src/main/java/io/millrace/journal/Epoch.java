package io.millrace.journal;

import io.millrace.io.DiskFile;
import io.millrace.io.Encryption;
import io.millrace.io.Slice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One epoch of the journal as read back. A flaw before a point known to have been synced is damage, and reading goes
 * on behind it. Any other flaw is a write that a crash tore, which nobody was told had succeeded, and ends the epoch.
 */
public final class Epoch {
    /** Files overrun their nominal size by different amounts. */
    private static final int SPARE_BYTES = 2 << 20;

    private final long number;
    private final List<Stretch> stretches = new ArrayList<>();
    private String name;
    private byte[] content;
    private int size;
    private int end;
    private boolean succeeded;

    /**
     * A frame's body, or what is left of damaged frames.
     *
     * @param missingBytes an upper bound of the bytes that are damaged or gone here; 0 if the stretch is intact
     */
    public record Stretch(Slice bytes, long missingBytes) {
        public boolean isIntact() {
            return missingBytes == 0;
        }
    }

    private Epoch(long number, byte[] room) {
        this.content = room;
        this.number = number;
        this.name = "the missing journal file of epoch " + number;
    }

    /** Reads an epoch that must exist; if its file does not, the result is one damaged stretch. */
    public static Epoch read(JournalFolder folder, long number, Encryption encryption) throws IOException {
        return read(folder, number, encryption, new byte[0]);
    }

    /** Reads the epoch after this one into the same memory, so this one's stretches are then of no use. */
    public Epoch readNext(JournalFolder folder, Encryption encryption) throws IOException {
        byte[] room = content;
        content = new byte[0];
        stretches.clear();
        return read(folder, number + 1, encryption, room);
    }

    private static Epoch read(JournalFolder folder, long number, Encryption encryption, byte[] room)
            throws IOException {
        Epoch epoch = new Epoch(number, room);
        JournalFolder.Use use = folder.use(number);
        if (use == null) {
            epoch.stretches.add(new Stretch(new Slice(), Journal.MAX_FILE_BYTES));
            return epoch;
        }
        epoch.name = use.file().toString();
        try (DiskFile file = folder.disk().read(use.file())) {
            // What a killed process left in the page cache must be durable before anyone is served from it.
            file.sync();
            epoch.load(file);
        }
        JournalFolder.Use next = folder.use(number + 1);
        boolean endIsKnown = next != null && next.first().kind() == Frame.Kind.BEGIN;
        int knownEnd = next != null && endIsKnown ? next.first().syncedEnd() : -1;
        epoch.parse(
                use.first(), knownEnd, encryption.keystream(number, use.first().nonce()));
        return epoch;
    }

    private void load(DiskFile file) throws IOException {
        size = Math.toIntExact(file.size());
        if (size > content.length) {
            content = new byte[size + Math.min(size / 8, SPARE_BYTES)];
        }
        size = file.read(0, content, 0, size);
    }

    private void parse(Frame first, int knownEnd, Encryption.Keystream keystream) {
        int syncedEnd = knownEnd;
        int syncedSize = 0;
        while (knownEnd < 0 || end < knownEnd) {
            Frame frame = Frame.at(content, size, end);
            boolean isOurs = frame != null && frame.isSameUseAs(first);
            if (frame != null && isOurs) {
                syncedSize = Math.max(syncedSize, frame.syncedSize());
                syncedEnd = frame.kind() == Frame.Kind.BEGIN ? syncedEnd : Math.max(syncedEnd, frame.syncedEnd());
                if (frame.hasIntactBody(content, size, end)) {
                    succeeded |= frame.kind() == Frame.Kind.END;
                    take(end + Frame.HEADER_BYTES, frame.bodyLength(), 0, keystream);
                    continue;
                }
            }
            if (syncedEnd <= end) {
                syncedEnd = lastVouchedEnd(first);
            }
            boolean runsOffTheFile =
                    end + Frame.HEADER_BYTES + (frame != null && isOurs ? frame.bodyLength() : 0L) > size;
            boolean isCutOff = size < syncedSize;
            // What would have vouched for a flawed frame may be in the part that is gone.
            boolean mayHaveBeenSynced = isCutOff && syncedEnd <= end && !runsOffTheFile && !isBlankAtEnd();
            if (mayHaveBeenSynced || (runsOffTheFile && (isCutOff || syncedEnd > end))) {
                takeRest(Journal.MAX_FILE_BYTES, keystream);
                return;
            }
            if (syncedEnd <= end) {
                return;
            }
            int next = nextFrame(first, end + 1);
            if (next == size && knownEnd < 0) {
                // With no frame behind the damage, nothing says where the epoch ended.
                boolean isTruncated = size < Math.max(syncedSize, syncedEnd);
                takeRest(isTruncated ? Journal.MAX_FILE_BYTES : size - end, keystream);
                return;
            }
            int length = Math.min(next, syncedEnd) - end;
            take(end, length, length, keystream);
        }
    }

    private boolean isBlankAtEnd() {
        return Arrays.equals(
                content, end, end + Frame.HEADER_BYTES, new byte[Frame.HEADER_BYTES], 0, Frame.HEADER_BYTES);
    }

    private void takeRest(long missingBytes, Encryption.Keystream keystream) {
        take(end, size - end, missingBytes, keystream);
        // An end beyond the file has the next start see the same loss, should this one not get to record it.
        end += missingBytes == Journal.MAX_FILE_BYTES ? 1 : 0;
    }

    private void take(int from, int length, long missingBytes, Encryption.Keystream keystream) {
        keystream.apply(from, content, from, length);
        if (length > 0 || missingBytes > 0) {
            stretches.add(new Stretch(new Slice().wrap(content, from, length), missingBytes));
        }
        end = from + length;
    }

    private int lastVouchedEnd(Frame first) {
        int vouched = 0;
        for (int at = nextFrame(first, end + 1); at < size; at = nextFrame(first, at + 1)) {
            Frame frame = Frame.at(content, size, at);
            vouched = frame == null ? vouched : Math.max(vouched, frame.syncedEnd());
        }
        return vouched;
    }

    private int nextFrame(Frame first, int from) {
        for (int at = from; at < size; at++) {
            Frame frame = Frame.at(content, size, at);
            if (frame != null && frame.isSameUseAs(first)) {
                return at;
            }
        }
        return size;
    }

    public long number() {
        return number;
    }

    /** The file, for messages to the operator. */
    public String name() {
        return name;
    }

    public List<Stretch> stretches() {
        return stretches;
    }

    public boolean isIntact() {
        return stretches.stream().allMatch(Stretch::isIntact);
    }

    /** Where the epoch's frames end. The next epoch records this, so that a torn tail never later counts as damage. */
    public int end() {
        return end;
    }

    /** Whether a later epoch is known to have begun. */
    public boolean isSucceeded() {
        return succeeded;
    }
}
