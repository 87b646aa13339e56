package io.millrace.auth.operator;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.config.ResolverOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.util.Base64;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Fetches the JWTs of accounts from the web server that the config names. */
final class WebSource implements Lookups.Source, AutoCloseable {
    private static final int THREADS = 16;
    private static final int MOST_BYTES = 8 << 20;

    private final ResolverOptions.Url options;
    private final int timeoutMillis;
    private final ThreadPoolExecutor threads =
            new ThreadPoolExecutor(THREADS, THREADS, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
                // A read from a socket cannot be interrupted.
                Thread thread = new Thread(task, "millrace-resolver-http");
                thread.setDaemon(true);
                return thread;
            });

    WebSource(ResolverOptions.Url options) {
        this.options = options;
        this.timeoutMillis = (int) options.timeout().toMillis();
        threads.allowCoreThreadTimeOut(true);
    }

    @Override
    public CompletableFuture<Optional<String>> fetch(String key) {
        return CompletableFuture.supplyAsync(() -> get(key), threads);
    }

    private Optional<String> get(String key) {
        try {
            HttpURLConnection http =
                    (HttpURLConnection) options.base().resolve(key).toURL().openConnection();
            http.setConnectTimeout(timeoutMillis);
            http.setReadTimeout(timeoutMillis);
            http.setInstanceFollowRedirects(false);
            String login = options.base().getUserInfo();
            if (login != null) {
                http.setRequestProperty(
                        "Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
            }
            try {
                return read(http);
            } finally {
                http.disconnect();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Optional<String> read(HttpURLConnection http) throws IOException {
        int status = http.getResponseCode();
        if (status == HttpURLConnection.HTTP_NOT_FOUND) {
            return Optional.empty();
        } else if (status != HttpURLConnection.HTTP_OK) {
            throw new IOException("the resolver answered with status " + status);
        }
        try (InputStream body = http.getInputStream()) {
            return Optional.of(new String(body.readNBytes(MOST_BYTES), UTF_8));
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
