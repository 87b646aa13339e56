package io.millrace;

import io.millrace.io.Disk;
import io.millrace.io.LocalDisk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A temporary folder that only its owner can read, made if a server needs one. */
final class PrivateStore {
    private @Nullable Path folder;

    Path create() {
        try {
            Path made = Files.createTempDirectory("millrace-");
            folder = made;
            return made;
        } catch (IOException e) {
            throw new UncheckedIOException("cannot make a temporary store; give storeDir (" + e + ")", e);
        }
    }

    /** Syncs would protect nothing in a folder that no server opens again. */
    Disk disk() {
        return folder == null ? new LocalDisk() : LocalDisk.scratch();
    }

    void remove() {
        if (folder != null) {
            try {
                new LocalDisk().delete(folder);
                folder = null;
            } catch (IOException e) {
                LoggerFactory.getLogger(PrivateStore.class).warn("Cannot remove {}: {}", folder, e.toString());
            }
        }
    }
}
