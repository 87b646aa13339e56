package io.millrace.client;

import io.millrace.net.PemFiles;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/** TLS for the command's connections. The client library does not check a server's name, so that is added here. */
final class ClientTls extends X509ExtendedTrustManager {
    private final X509ExtendedTrustManager authorities;

    private ClientTls(X509ExtendedTrustManager authorities) {
        this.authorities = authorities;
    }

    static SSLContext context(@Nullable Path ca, @Nullable Path cert, @Nullable Path key)
            throws IOException, GeneralSecurityException {
        if ((cert == null) != (key == null)) {
            throw new IOException("a client certificate and its key must be given together");
        }
        KeyStore own = emptyStore();
        if (cert != null && key != null) {
            List<X509Certificate> chain = PemFiles.certificates(cert);
            own.setKeyEntry(
                    "own", PemFiles.keyOf(chain.get(0), key), new char[0], chain.toArray(X509Certificate[]::new));
        }
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(own, new char[0]);
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(ca == null ? null : storeOf(PemFiles.certificates(ca)));
        SSLContext context = SSLContext.getInstance("TLS");
        TrustManager checker = new ClientTls((X509ExtendedTrustManager) trust.getTrustManagers()[0]);
        context.init(keys.getKeyManagers(), new TrustManager[] {checker}, null);
        return context;
    }

    private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        return store;
    }

    private static KeyStore storeOf(List<X509Certificate> certificates) throws IOException, GeneralSecurityException {
        KeyStore store = emptyStore();
        for (X509Certificate certificate : certificates) {
            store.setCertificateEntry("authority-" + store.size(), certificate);
        }
        return store;
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        SSLParameters parameters = ((SSLSocket) socket).getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        ((SSLSocket) socket).setSSLParameters(parameters);
        authorities.checkServerTrusted(chain, type, socket);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return authorities.getAcceptedIssuers();
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        throw otherUse();
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
        throw otherUse();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        throw otherUse();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        throw otherUse();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
        throw otherUse();
    }

    private static CertificateException otherUse() {
        return new CertificateException("only a server at the end of a socket is checked");
    }
}
