package io.millrace.jetstream.backup;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.StreamState;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;

/** Archives that no server would write. */
final class Archives {
    private Archives() {}

    static byte[] compressed(byte[] plain) {
        ByteSink out = S2Frames.begin(new ByteSink(0));
        new S2Frames().write(new ByteSink(0).put(plain), out);
        return out.toBytes();
    }

    static byte[] plain(byte[] compressed) throws IOException {
        return new S2InputStream(new ByteArrayInputStream(compressed)).readAllBytes();
    }

    static byte[] of(Consumer<ArchiveWriter> content) {
        ByteSink out = new ByteSink(0);
        ArchiveWriter writer = new ArchiveWriter(out, StreamState.EMPTY, 0);
        content.accept(writer);
        writer.end();
        writer.flush();
        return out.toBytes();
    }

    static byte[] ofMessages(int count, byte[] payload) {
        return of(writer -> {
            for (int sequence = 1; sequence <= count; sequence++) {
                writer.accept(sequence, sequence, Slice.of("s.a"), new Slice(), Slice.of(payload));
            }
        });
    }

    /** A tar's first header, which is as far as a bad one should be read. */
    static byte[] tarHeader(String name, long size) {
        TarArchiveEntry entry = new TarArchiveEntry(name, true);
        entry.setSize(size);
        byte[] header = new byte[512];
        entry.writeEntryHeader(header);
        return compressed(header);
    }

    /** With the files in reverse order of name. */
    static byte[] tarOf(Path folder) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes);
                Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile)
                    .sorted(Comparator.reverseOrder())
                    .toList()) {
                tar.putArchiveEntry(new TarArchiveEntry(file, "./" + folder.relativize(file)));
                Files.copy(file, tar);
                tar.closeArchiveEntry();
            }
        }
        return compressed(bytes.toByteArray());
    }
}
