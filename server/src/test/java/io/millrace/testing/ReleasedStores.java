package io.millrace.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/**
 * Stores that released versions wrote, which every later version must open whole. Never regenerate them. In each, the
 * first half of everything is in checkpoints and segments, and the second half only in the journal of a killed server.
 */
public final class ReleasedStores {
    private ReleasedStores() {}

    public static void unpack(String fixture, Path folder) throws IOException {
        try (ZipInputStream zip = new ZipInputStream(ReleasedStores.class.getResourceAsStream("/stores/" + fixture))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                Path file = folder.resolve(entry.getName());
                Files.createDirectories(file.getParent());
                Files.copy(zip, file);
            }
        }
    }
}
