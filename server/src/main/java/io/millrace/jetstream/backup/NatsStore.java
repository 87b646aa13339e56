package io.millrace.jetstream.backup;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The store folder of a stopped nats-server. It is only ever read. */
public final class NatsStore {
    private static final String STREAMS = "streams";
    private static final int DEEPEST_FILE = 3;

    private final Path root;

    /** Takes the {@code store_dir}, or the {@code jetstream} folder in it. */
    public NatsStore(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            throw new IOException(folder + " is not a folder");
        }
        Path inner = folder.resolve("jetstream");
        this.root = Files.isDirectory(inner) && !Files.isDirectory(inner.resolve(STREAMS)) ? inner : folder;
    }

    /** The folders of the streams of each account that has some. */
    public SortedMap<String, List<Path>> accounts() throws IOException {
        SortedMap<String, List<Path>> accounts = new TreeMap<>();
        for (Path account : foldersIn(root)) {
            List<Path> streams = foldersIn(account.resolve(STREAMS));
            if (!streams.isEmpty()) {
                accounts.put(account.getFileName().toString(), streams);
            }
        }
        return accounts;
    }

    /** No account or stream has a name with a dot, so what begins with one is a leftover. */
    private static List<Path> foldersIn(Path folder) throws IOException {
        if (Files.notExists(folder) || Files.isRegularFile(folder)) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.filter(Files::isDirectory)
                    .filter(entry -> !entry.getFileName().toString().startsWith("."))
                    .filter(entry -> !entry.endsWith("lost+found"))
                    .sorted()
                    .toList();
        }
    }

    /** For a folder that {@link #accounts} gave. */
    public static String accountOf(Path streamFolder) {
        return streamFolder.getName(streamFolder.getNameCount() - 3).toString();
    }

    public static StoredStream open(Path streamFolder) throws IOException {
        return new StoredStream(new Folder(streamFolder, sizesIn(streamFolder)));
    }

    /** The size of each file that matters. A change shows that the server is running after all. */
    public static Map<String, Long> sizesIn(Path streamFolder) throws IOException {
        Map<String, Long> sizes = new HashMap<>();
        try (Stream<Path> files = Files.walk(streamFolder, DEEPEST_FILE, FileVisitOption.FOLLOW_LINKS)) {
            for (Path file : files.toList()) {
                String name = streamFolder.relativize(file).toString().replace(File.separatorChar, '/');
                if (StreamFiles.KNOWN.matcher(name).matches()) {
                    sizes.put(name, Files.size(file));
                }
            }
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        return sizes;
    }

    private record Folder(Path path, Map<String, Long> sizes) implements StreamFiles {
        @Override
        public InputStream open(String name) throws IOException {
            return Files.newInputStream(path.resolve(name));
        }
    }
}
