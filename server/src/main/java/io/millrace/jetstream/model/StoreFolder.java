package io.millrace.jetstream.model;

import java.util.List;

/**
 * A store's folder as the operating system shows it to some process.
 *
 * @param path with links resolved
 * @param temporaryRoot the temporary folder that it is in, or empty
 * @param marginBytes with less free space than this, publishes are refused
 * @param owner whom its streams belong to; empty where files have no POSIX owner
 * @param foreign files of any other owner
 * @param locked files that their owner may not read and write
 * @param denied files that this process may not read and write
 * @param exposed folders whose messages every user may read
 * @param unguarded folders and files that every user may change
 */
public record StoreFolder(
        String path,
        String temporaryRoot,
        String fileSystem,
        boolean readOnly,
        long freeBytes,
        long totalBytes,
        long marginBytes,
        String owner,
        Paths foreign,
        Paths locked,
        Paths denied,
        Paths exposed,
        Paths unguarded) {
    /** How many there are, and the first. */
    public record Paths(int count, String first) {
        public static Paths of(List<String> all) {
            return new Paths(all.size(), all.isEmpty() ? "" : all.get(0));
        }
    }
}
