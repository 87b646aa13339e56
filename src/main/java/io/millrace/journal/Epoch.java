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
    private final long number;
    private final List<Stretch> stretches = new ArrayList<>();
    private String name;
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

    private Epoch(long number) {
        this.number = number;
        this.name = "the missing journal file of epoch " + number;
    }

    /** Reads an epoch that must exist; if its file does not, the result is one damaged stretch. */
    public static Epoch read(JournalFolder folder, long number, Encryption encryption) throws IOException {
        Epoch epoch = new Epoch(number);
        JournalFolder.Use use = folder.use(number);
        if (use == null) {
            epoch.stretches.add(new Stretch(new Slice(), Journal.MAX_FILE_BYTES));
            return epoch;
        }
        epoch.name = use.file().toString();
        byte[] content;
        try (DiskFile file = folder.disk().read(use.file())) {
            // What a killed process left in the page cache must be durable before anyone is served from it.
            file.sync();
            content = file.readAll();
        }
        JournalFolder.Use next = folder.use(number + 1);
        boolean endIsKnown = next != null && next.first().kind() == Frame.Kind.BEGIN;
        int knownEnd = next != null && endIsKnown ? next.first().syncedEnd() : -1;
        epoch.parse(
                content,
                use.first(),
                knownEnd,
                encryption.keystream(number, use.first().nonce()));
        return epoch;
    }

    private void parse(byte[] content, Frame first, int knownEnd, Encryption.Keystream keystream) {
        int syncedEnd = knownEnd;
        int syncedSize = 0;
        while (knownEnd < 0 || end < knownEnd) {
            Frame frame = Frame.at(content, end);
            boolean isOurs = frame != null && frame.isSameUseAs(first);
            if (frame != null && isOurs) {
                syncedSize = Math.max(syncedSize, frame.syncedSize());
                syncedEnd = frame.kind() == Frame.Kind.BEGIN ? syncedEnd : Math.max(syncedEnd, frame.syncedEnd());
                if (frame.hasIntactBody(content, end)) {
                    succeeded |= frame.kind() == Frame.Kind.END;
                    take(content, end + Frame.HEADER_BYTES, frame.bodyLength(), 0, keystream);
                    continue;
                }
            }
            if (syncedEnd <= end) {
                syncedEnd = lastVouchedEnd(content, first);
            }
            boolean runsOffTheFile =
                    end + Frame.HEADER_BYTES + (frame != null && isOurs ? frame.bodyLength() : 0L) > content.length;
            boolean isCutOff = content.length < syncedSize;
            // What would have vouched for a flawed frame may be in the part that is gone.
            boolean mayHaveBeenSynced = isCutOff && syncedEnd <= end && !runsOffTheFile && !isBlankAtEnd(content);
            if (mayHaveBeenSynced || (runsOffTheFile && (isCutOff || syncedEnd > end))) {
                takeRest(content, Journal.MAX_FILE_BYTES, keystream);
                return;
            }
            if (syncedEnd <= end) {
                return;
            }
            int next = nextFrame(content, first, end + 1);
            if (next == content.length && knownEnd < 0) {
                // With no frame behind the damage, nothing says where the epoch ended.
                boolean isTruncated = content.length < Math.max(syncedSize, syncedEnd);
                takeRest(content, isTruncated ? Journal.MAX_FILE_BYTES : content.length - end, keystream);
                return;
            }
            int length = Math.min(next, syncedEnd) - end;
            take(content, end, length, length, keystream);
        }
    }

    private boolean isBlankAtEnd(byte[] content) {
        return Arrays.equals(
                content, end, end + Frame.HEADER_BYTES, new byte[Frame.HEADER_BYTES], 0, Frame.HEADER_BYTES);
    }

    private void takeRest(byte[] content, long missingBytes, Encryption.Keystream keystream) {
        take(content, end, content.length - end, missingBytes, keystream);
        // An end beyond the file has the next start see the same loss, should this one not get to record it.
        end += missingBytes == Journal.MAX_FILE_BYTES ? 1 : 0;
    }

    private void take(byte[] content, int from, int length, long missingBytes, Encryption.Keystream keystream) {
        keystream.apply(from, content, from, length);
        if (length > 0 || missingBytes > 0) {
            stretches.add(new Stretch(new Slice().wrap(content, from, length), missingBytes));
        }
        end = from + length;
    }

    private int lastVouchedEnd(byte[] content, Frame first) {
        int vouched = 0;
        for (int at = nextFrame(content, first, end + 1); at < content.length; at = nextFrame(content, first, at + 1)) {
            Frame frame = Frame.at(content, at);
            vouched = frame == null ? vouched : Math.max(vouched, frame.syncedEnd());
        }
        return vouched;
    }

    private static int nextFrame(byte[] content, Frame first, int from) {
        for (int at = from; at < content.length; at++) {
            Frame frame = Frame.at(content, at);
            if (frame != null && frame.isSameUseAs(first)) {
                return at;
            }
        }
        return content.length;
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

    /** Lets go of the file's bytes. */
    public Epoch withoutContent() {
        stretches.clear();
        return this;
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
