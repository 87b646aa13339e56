package io.millrace.testing;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * Files that nats-server wrote, in the version that each is named for.
 *
 * <p>Stream S got twelve messages, {@code body-N} on {@code s.(N mod 3)}, the odd ones with the id {@code idN}. Then 1,
 * 4 and 12 were deleted and 6 erased. Its consumer C was sent 2, 3, 5, 7 and 3 again, and acknowledged 2 and 5. Stream
 * Z is compressed: it got 150 messages, of which its size limit left 55 on, and 70 was deleted. K keeps one message a
 * subject, and got a, b, b, b, c, b. P was purged of five.
 */
public final class NatsFiles {
    private NatsFiles() {}

    public static Path of(String name) {
        try {
            return Path.of(
                    NatsFiles.class.getResource("/io/millrace/backup/" + name).toURI());
        } catch (URISyntaxException e) {
            throw new AssertionError(e);
        }
    }

    public static Path copy(Path from, Path to) throws IOException {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.toList()) {
                Path target = to.resolve(from.relativize(file));
                Files.createDirectories(target.getParent());
                Files.copy(file, target);
            }
        }
        return to;
    }
}
