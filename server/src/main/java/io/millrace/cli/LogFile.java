package io.millrace.cli;

import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A log file that is renamed to {@code <name>.<UTC time>} when it is full. {@link Log} serializes the calls. */
final class LogFile implements Closeable {
    private static final String BACKUP_TIME = "uuuu.MM.dd.HH.mm.ss.SSSSSSSSS";
    private static final String ANY_BACKUP_TIME = "\\d{4}(\\.\\d{2}){5}\\.\\d{9}";

    private final Path path;
    private final long sizeLimit;
    private final int maxFiles;
    private FileOutputStream out;
    private long size;

    LogFile(Path path, long sizeLimit, int maxFiles) throws IOException {
        this.path = path;
        this.out = new FileOutputStream(path.toFile(), true);
        this.size = path.toFile().length();
        this.sizeLimit = Files.isRegularFile(path) && !path.startsWith("/dev") ? sizeLimit : 0;
        this.maxFiles = maxFiles;
    }

    void write(byte[] line, long epochNanos) throws IOException {
        if (sizeLimit > 0 && size > 0 && size + line.length > sizeLimit) {
            rotate(epochNanos);
        }
        out.write(line);
        size += line.length;
    }

    /** The old file stays in use if the new one cannot be opened. */
    void reopen() throws IOException {
        FileOutputStream old = out;
        out = new FileOutputStream(path.toFile(), true);
        size = path.toFile().length();
        old.close();
    }

    @Override
    public void close() throws IOException {
        out.close();
    }

    private void rotate(long epochNanos) throws IOException {
        size = 0; // a rotation that fails is tried again after another file's worth, not at every line
        String time = DateTimeFormatter.ofPattern(BACKUP_TIME)
                .format(Instant.ofEpochSecond(0, epochNanos).atOffset(ZoneOffset.UTC));
        if (Files.exists(path)) {
            Files.move(path, path.resolveSibling(path.getFileName() + "." + time));
        }
        reopen();
        if (maxFiles > 0) {
            deleteOldestBackups();
        }
    }

    private void deleteOldestBackups() throws IOException {
        Pattern backupName = Pattern.compile(Pattern.quote(path + ".") + ANY_BACKUP_TIME);
        List<Path> backups;
        try (Stream<Path> siblings = Files.list(path.getParent())) {
            backups = siblings.filter(
                            file -> backupName.matcher(file.toString()).matches())
                    .sorted()
                    .toList();
        }
        for (Path backup : backups.subList(0, Math.max(0, backups.size() - (maxFiles - 1)))) {
            Files.deleteIfExists(backup);
        }
    }
}
