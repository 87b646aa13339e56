package io.millrace.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@code tls} block. It names files and has not read them.
 *
 * @param certFile null, as is the key, for a side that only dials and shows no certificate
 * @param caFile null to trust the authorities that the JVM trusts
 * @param verify a peer that connects must show a certificate
 * @param verifyAndMap that certificate also names the user
 * @param insecure a server that is dialled is believed whatever certificate it shows
 * @param handshakeFirst nothing is sent before the handshake, not even INFO
 * @param fallbackDelay how long to wait for such a handshake before sending INFO after all; zero for never
 * @param cipherSuites for TLS 1.2, by IANA name
 * @param curves by OpenSSL name, most wanted first; empty for the default
 */
public record TlsOptions(
        @Nullable Path certFile,
        @Nullable Path keyFile,
        @Nullable Path caFile,
        boolean verify,
        boolean verifyAndMap,
        boolean insecure,
        Duration timeout,
        boolean handshakeFirst,
        Duration fallbackDelay,
        boolean onlyTls13,
        List<String> cipherSuites,
        List<String> curves) {
    /** What an empty block gives: enough to dial a server whose certificate is from a public authority. */
    public static TlsOptions defaults() {
        return TlsOptionsReader.defaults();
    }

    /** Whether only those get in whom the operator's own authority vouches for. */
    boolean isGuarded() {
        return verify && caFile != null;
    }

    /** For a listener whose peers need or need not show a certificate, whatever the block says. */
    public TlsOptions verifying(boolean required) {
        return new TlsOptions(
                certFile,
                keyFile,
                caFile,
                required,
                required && verifyAndMap,
                insecure,
                timeout,
                handshakeFirst,
                fallbackDelay,
                onlyTls13,
                cipherSuites,
                curves);
    }
}
