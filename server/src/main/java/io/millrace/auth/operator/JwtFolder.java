package io.millrace.auth.operator;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.config.ResolverOptions;
import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.jwt.KeyKind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A resolver's folder, with a file {@code KEY.jwt} for each account. A change is durable on return. One thread at a time. */
final class JwtFolder {
    private static final String LIVE = ".jwt";
    private static final String DELETED = ".jwt.deleted";
    private static final String UNFINISHED = ".jwt.new";

    private final ResolverOptions.Folder options;
    private final Disk disk;
    private final Set<String> keys = new HashSet<>();

    JwtFolder(ResolverOptions.Folder options, Disk disk) throws IOException {
        this.options = options;
        this.disk = disk;
        disk.createFolders(options.path());
        Path parent = options.path().getParent();
        if (parent != null) {
            disk.syncFolder(parent);
        }
        disk.list(options.path()).stream()
                .filter(name -> name.endsWith(LIVE))
                .map(name -> name.substring(0, name.length() - LIVE.length()))
                .filter(KeyKind.ACCOUNT::isKey)
                .forEach(keys::add);
    }

    List<String> keys() {
        return List.copyOf(keys);
    }

    String read(String key) throws IOException {
        return read(file(key, LIVE));
    }

    /** What the account's JWT was when it was deleted, unless it has been stored since. */
    Optional<String> readDeleted(String key) throws IOException {
        Path file = file(key, DELETED);
        return keys.contains(key) || disk.size(file) < 0 ? Optional.empty() : Optional.of(read(file));
    }

    /** A cache that is at its limit keeps nothing more. */
    void write(String key, String jwt) throws IOException {
        if (!keys.contains(key) && keys.size() >= options.limit()) {
            if (options.isFull()) {
                throw new IOException("jwt store is full");
            }
            return;
        }
        Path unfinished = file(key, UNFINISHED);
        byte[] bytes = jwt.getBytes(UTF_8);
        try (DiskFile file = disk.write(unfinished)) {
            file.truncate(0);
            file.write(0, bytes, 0, bytes.length);
            file.sync();
        }
        disk.move(unfinished, file(key, LIVE));
        keys.add(key);
        disk.syncFolder(options.path());
    }

    void delete(String key) throws IOException {
        if (!keys.contains(key)) {
            return;
        } else if (options.hardDelete()) {
            disk.delete(file(key, LIVE));
        } else {
            disk.move(file(key, LIVE), file(key, DELETED));
        }
        keys.remove(key);
        disk.syncFolder(options.path());
    }

    private String read(Path path) throws IOException {
        try (DiskFile file = disk.read(path)) {
            return new String(file.readAll(), UTF_8).strip();
        }
    }

    private Path file(String key, String suffix) {
        return options.path().resolve(key + suffix);
    }
}
