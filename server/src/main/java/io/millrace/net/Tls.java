package io.millrace.net;

import io.millrace.config.ClusterOptions;
import io.millrace.config.ServerOptions;
import io.millrace.config.TlsOptions;
import io.millrace.config.WebSocketOptions;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.OpenSslContextOption;
import io.netty.handler.ssl.OpenSslSessionContext;
import io.netty.handler.ssl.ReferenceCountedOpenSslEngine;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.netty.internal.tcnative.SSL;
import java.io.IOException;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.security.interfaces.EdECPublicKey;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Makes the handlers for one {@code tls} block, on any thread. Each fails its handshake, and closes its channel, after
 * the block's timeout.
 */
public final class Tls {
    /** The first byte of every handshake. */
    public static final byte HANDSHAKE_RECORD = 0x16;

    private static final List<String> TLS_13_SUITES =
            List.of("TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256");

    /** Netty passes the key through a store in memory. The default type would spend 0.1 s and more on encrypting it. */
    private static final String KEY_STORE_TYPE = "JKS";

    private record Loaded(
            TlsOptions options,
            @Nullable SslContext server,
            @Nullable SslContext client) {}

    private final boolean dials;
    private volatile Loaded loaded;

    /** Reads the files, so never call it on a shard. A failure names the file and the cause. */
    public Tls(TlsOptions options) throws IOException {
        this(options, true);
    }

    private Tls(TlsOptions options, boolean dials) throws IOException {
        this.dials = dials;
        loaded = load(options, dials);
    }

    /** As the constructor, but it cannot dial, and so need not read the system's authorities for that. */
    public static Tls forListener(TlsOptions options) throws IOException {
        return new Tls(options, false);
    }

    /** Reads the files again and changes nothing. The result makes the change, for the handshakes that follow it. */
    public Runnable prepareReload(TlsOptions next) throws IOException {
        Loaded fresh = load(next, dials);
        return () -> loaded = fresh;
    }

    /** Fails as a start would on the certificates and keys of the listeners. */
    public static void checkFiles(ServerOptions options) throws IOException {
        ClusterOptions cluster = options.cluster();
        WebSocketOptions webSocket = options.webSocket();
        if (options.leaf() != null) {
            for (TlsOptions block : options.leaf().tlsBlocks()) {
                var unused = load(block, true);
            }
        }
        for (TlsOptions block : Arrays.asList(
                options.tls(), cluster == null ? null : cluster.tls(), webSocket == null ? null : webSocket.tls())) {
            if (block != null) {
                var unused = load(block, true);
            }
        }
    }

    public TlsOptions options() {
        return loaded.options;
    }

    /** For a connection that was accepted. The block must name a certificate. */
    public SslHandler serverHandler(ByteBufAllocator allocator) {
        Loaded now = loaded;
        if (now.server == null) {
            throw new IllegalStateException("a tls block without a certificate can only dial");
        }
        SslHandler handler = now.server.newHandler(allocator);
        if (now.options.verify() && handler.engine() instanceof ReferenceCountedOpenSslEngine engine) {
            // A ticket would let a client back in after its certificate has expired. Netty turns them on in each
            // engine.
            SSL.setOptions(engine.sslPointer(), SSL.SSL_OP_NO_TICKET);
        }
        return bounded(handler, now.options);
    }

    /** For a connection that was dialled. The peer's certificate must be for that name or address. */
    public SslHandler clientHandler(ByteBufAllocator allocator, String host, int port) {
        Loaded now = loaded;
        if (now.client == null) {
            throw new IllegalStateException("a listener's tls block cannot dial");
        }
        return bounded(now.client.newHandler(allocator, host, port), now.options);
    }

    /** Why a handshake failed, for the log. It leaves out what a peer sent in the clear, which may be a password. */
    public static String describe(Throwable failure) {
        Throwable cause = failure;
        for (; cause.getCause() != null; cause = cause.getCause()) {
            if (cause instanceof CertificateException) {
                break;
            }
        }
        return cause instanceof NotSslRecordException
                ? "the peer does not speak TLS"
                : String.valueOf(cause.getMessage()).replaceAll("\\p{Cc}", "?");
    }

    private static SslHandler bounded(SslHandler handler, TlsOptions options) {
        handler.setHandshakeTimeoutMillis(Math.max(1, options.timeout().toMillis()));
        return handler;
    }

    private static Loaded load(TlsOptions options, boolean dials) throws IOException {
        Path certFile = options.certFile();
        Path keyFile = options.keyFile();
        Path caFile = options.caFile();
        List<X509Certificate> chain = certFile == null ? List.of() : PemFiles.certificates(certFile);
        List<X509Certificate> authorities = caFile == null ? List.of() : PemFiles.certificates(caFile);
        SslProvider engine = engineFor(chain, authorities);
        if (engine == SslProvider.JDK && !options.curves().isEmpty()) {
            LoggerFactory.getLogger(Tls.class).warn("curve_preferences has no effect, as the JDK's TLS is in use");
        }
        SslContextBuilder client = configure(SslContextBuilder.forClient(), engine, options, authorities)
                .endpointIdentificationAlgorithm(options.insecure() ? null : "HTTPS");
        if (options.insecure()) {
            client.trustManager(InsecureTrustManagerFactory.INSTANCE);
        }
        if (keyFile == null) {
            return new Loaded(options, null, build(client, options));
        }
        PrivateKey key = PemFiles.keyOf(chain.get(0), keyFile);
        SslContextBuilder server = configure(SslContextBuilder.forServer(key, chain), engine, options, authorities)
                .clientAuth(options.verify() ? ClientAuth.REQUIRE : ClientAuth.NONE);
        if (!options.verify()) {
            // It asks for no certificate. Without this, Netty would read all the system's authorities.
            server.trustManager(List.<X509Certificate>of());
        } else if (engine == SslProvider.JDK) {
            // The JDK's tickets can only be turned off for the whole JVM.
            server.trustManager(new RecheckingTrust(authorities));
        }
        return new Loaded(
                options, build(server, options), dials ? build(client.keyManager(key, chain), options) : null);
    }

    /** BoringSSL is much the faster, but as Netty drives it, it takes no Ed25519 certificates. */
    private static SslProvider engineFor(List<X509Certificate> chain, List<X509Certificate> authorities) {
        boolean edwards = Stream.concat(chain.stream(), authorities.stream())
                .anyMatch(certificate -> certificate.getPublicKey() instanceof EdECPublicKey);
        return !edwards && OpenSsl.isAvailable() ? SslProvider.OPENSSL : SslProvider.JDK;
    }

    private static SslContextBuilder configure(
            SslContextBuilder builder, SslProvider engine, TlsOptions options, List<X509Certificate> authorities) {
        Set<String> suites = new LinkedHashSet<>(TLS_13_SUITES);
        suites.addAll(options.cipherSuites());
        boolean onlyTls13 = options.onlyTls13() || suites.size() == TLS_13_SUITES.size();
        builder.sslProvider(engine)
                .keyStoreType(KEY_STORE_TYPE)
                .protocols(onlyTls13 ? List.of("TLSv1.3") : List.of("TLSv1.3", "TLSv1.2"))
                .ciphers(suites)
                .option(OpenSslContextOption.USE_TASKS, false);
        if (!options.curves().isEmpty()) {
            builder.option(OpenSslContextOption.GROUPS, options.curves().toArray(String[]::new));
        }
        return authorities.isEmpty() ? builder : builder.trustManager(authorities);
    }

    private static SslContext build(SslContextBuilder builder, TlsOptions options) throws IOException {
        try {
            SslContext context = builder.build();
            if (context.sessionContext() instanceof OpenSslSessionContext sessions) {
                // Connections live long, so keeping sessions to resume would only cost memory and time.
                sessions.setSessionCacheEnabled(false);
            }
            return context;
        } catch (SSLException e) {
            throw new IOException("cannot set up TLS with " + options.certFile() + ": " + e.getMessage(), e);
        }
    }
}
