package io.millrace.client;

import io.nats.client.Connection;
import io.nats.client.ErrorListener;
import io.nats.client.Nats;
import io.nats.client.Options;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a server.
 *
 * @param url may hold {@code user:password@} or {@code token@}
 * @param user without a password, a token; it overrides what the URL holds
 * @param nkey a file with a user's seed
 */
public record Endpoint(
        String url,
        @Nullable String user,
        @Nullable String password,
        @Nullable Path creds,
        @Nullable Path nkey,
        @Nullable Path tlsCa,
        @Nullable Path tlsCert,
        @Nullable Path tlsKey,
        boolean tlsFirst) {
    private static final int DEFAULT_PORT = 4222;

    public static Endpoint of(String url) {
        return new Endpoint(url, null, null, null, null, null, null, null, false);
    }

    /**
     * The client library repeats its URL in errors, so it is given one without secrets.
     *
     * @param command names the connection
     * @param role what errors call the server
     */
    public Api connect(String command, String role) {
        return connect(command, role, true);
    }

    private Api connect(String command, String role, boolean mayRepeat) {
        URI uri = parse(role);
        String address = uri.getHost() + ":" + (uri.getPort() < 0 ? DEFAULT_PORT : uri.getPort());
        AtomicReference<String> trouble = new AtomicReference<>("");
        Supplier<String> lastTrouble = () -> String.valueOf(trouble.get());
        AtomicBoolean tlsFailed = new AtomicBoolean();
        Options.Builder options = Options.builder()
                .server("nats://" + address)
                .connectionName("millrace " + command)
                .connectionTimeout(Duration.ofSeconds(10))
                // In this mode TLS is given the name, and not an address found for it.
                .hostnameResolveMode(Options.HostnameResolveMode.HappyEyeballs)
                // A request that was kept for a reconnection could take effect long after it was given up.
                .noReconnect();
        FutureTask<Connection> connecting = new FutureTask<>(() -> Nats.connect(options.build()));
        options.errorListener(new ErrorListener() {
            @Override
            public void errorOccurred(Connection connection, String error) {
                trouble.set(error);
                // The library would wait out its timeout, although the server has refused it.
                connecting.cancel(true);
            }

            @Override
            public void exceptionOccurred(Connection connection, Exception exception) {
                if (exception instanceof SSLException || exception.getCause() instanceof SSLException) {
                    tlsFailed.set(true);
                }
                trouble.compareAndSet("", String.valueOf(exception.getMessage()));
            }
        });
        try {
            authenticate(options, uri.getUserInfo());
            if (uri.getScheme().equals("tls") || tlsCa != null || tlsCert != null || tlsKey != null || tlsFirst) {
                options.sslContext(ClientTls.context(tlsCa, tlsCert, tlsKey));
            }
            if (tlsFirst) {
                options.tlsFirst();
            }
            Thread connector = new Thread(connecting, "millrace-connect");
            connector.setDaemon(true);
            connector.start();
            return new Api(role, connecting.get(), lastTrouble);
        } catch (IOException | GeneralSecurityException | ExecutionException | CancellationException e) {
            // On a busy machine, a JVM's first handshake loads classes for longer than a server waits.
            if (mayRepeat && tlsFailed.get()) {
                return connect(command, role, false);
            }
            Throwable cause = e instanceof ExecutionException ? Objects.requireNonNullElse(e.getCause(), e) : e;
            throw new ClientException("cannot connect to %s at %s: %s"
                    .formatted(role, address, lastTrouble.get().isEmpty() ? cause.getMessage() : lastTrouble.get()));
        } catch (InterruptedException e) {
            connecting.cancel(true);
            Thread.currentThread().interrupt();
            throw new ClientException("interrupted");
        }
    }

    private URI parse(String role) {
        try {
            URI uri = new URI(url.contains("://") ? url : "nats://" + url);
            if (uri.getHost() != null && ("nats".equals(uri.getScheme()) || "tls".equals(uri.getScheme()))) {
                return uri;
            }
        } catch (URISyntaxException repeatsTheUrl) {
            // The message below says enough.
        }
        throw new ClientException("the URL of " + role
                + " must be like nats://host:port or tls://user:password@host:port, with special characters %-escaped");
    }

    private void authenticate(Options.Builder options, @Nullable String userInfo) throws IOException {
        int colon = userInfo == null ? -1 : userInfo.indexOf(':');
        if (user != null && password != null) {
            options.userInfo(user, password);
        } else if (user != null) {
            options.token(user.toCharArray());
        } else if (userInfo != null && colon >= 0) {
            options.userInfo(userInfo.substring(0, colon), userInfo.substring(colon + 1));
        } else if (userInfo != null) {
            options.token(userInfo.toCharArray());
        }
        if (creds != null) {
            options.authHandler(Nats.credentials(readable(creds)));
        } else if (nkey != null) {
            options.authHandler(Nats.credentials(null, readable(nkey)));
        }
    }

    private static String readable(Path file) throws IOException {
        if (!Files.isReadable(file)) {
            throw new IOException("cannot read " + file);
        }
        return file.toString();
    }

    @Override
    public String toString() {
        return "Endpoint";
    }
}
