package io.millrace.net;

import io.netty.handler.ssl.SslHandler;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;

/**
 * What a finished handshake agreed on.
 *
 * @param version 1.2 or 1.3
 * @param cipherSuite its IANA name
 * @param certificates the peer's, its own first; empty unless they were asked for
 */
public record TlsSession(String version, String cipherSuite, List<X509Certificate> certificates) {
    public static TlsSession of(SslHandler handler) {
        SSLSession session = handler.engine().getSession();
        boolean asked = handler.engine().getUseClientMode() || handler.engine().getNeedClientAuth();
        return new TlsSession(
                session.getProtocol().replace("TLSv", ""),
                session.getCipherSuite(),
                asked ? certificatesOf(session) : List.of());
    }

    private static List<X509Certificate> certificatesOf(SSLSession session) {
        try {
            return Arrays.stream(session.getPeerCertificates())
                    .map(X509Certificate.class::cast)
                    .toList();
        } catch (SSLPeerUnverifiedException none) {
            return List.of();
        }
    }
}
