package io.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.config.ServerOptions;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The pid file and the ports file, by which scripts and test harnesses find a running server. */
final class ProcessFiles implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProcessFiles.class);

    private final Map<Path, String> written = new HashMap<>();

    /** The listeners' URLs are keyed as tools expect: {@code nats}, {@code cluster} and {@code monitoring}. */
    void write(ServerOptions options, Map<String, String> urls) throws IOException {
        long pid = ProcessHandle.current().pid();
        if (options.pidFile() != null) {
            write(options.pidFile(), Long.toString(pid));
        }
        if (options.portsFileDir() != null) {
            List<String> fields = urls.entrySet().stream()
                    .map(url -> "\"" + url.getKey() + "\":[\"" + url.getValue() + "\"]")
                    .toList();
            write(
                    options.portsFileDir().resolve("nats-server_" + pid + ".ports"),
                    "{" + String.join(",", fields) + "}");
        }
    }

    /** A listener on every address is reached through loopback. */
    static String url(String scheme, InetSocketAddress bound) {
        String host = bound.getAddress().isAnyLocalAddress()
                ? "127.0.0.1"
                : bound.getAddress().getHostAddress();
        return scheme + "://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + bound.getPort();
    }

    private void write(Path file, String content) throws IOException {
        try (OutputStream out = new FileOutputStream(file.toFile())) {
            out.write(content.getBytes(UTF_8));
        } catch (IOException e) {
            throw new IOException("cannot write " + e.getMessage(), e);
        }
        written.put(file, content);
    }

    /** A file that a newer server has taken over is left alone. */
    @Override
    public void close() {
        written.forEach((file, content) -> {
            try {
                if (Files.isRegularFile(file) && Files.readString(file).equals(content)) {
                    Files.delete(file);
                }
            } catch (IOException e) {
                LOG.warn("Cannot remove {}: {}", file, e.toString());
            }
        });
    }
}
