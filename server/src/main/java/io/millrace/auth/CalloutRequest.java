package io.millrace.auth;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.config.ConnectionType;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Login;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The members of the JWT that asks a callout service about an applicant. */
record CalloutRequest(String sub, String aud, long iat, long exp, Claims nats) {
    record Claims(
            Server serverId,
            String userNkey,
            Client clientInfo,
            Connect connectOpts,
            @Nullable Tls clientTls,
            String type,
            int version) {}

    record Server(
            String name, String host, String id, String version, String cluster, List<String> tags, String xkey) {}

    record Client(String host, long id, String user, String name, String kind, String type, String nonce) {}

    record Connect(
            String jwt,
            String nkey,
            String sig,
            String authToken,
            String user,
            String pass,
            String name,
            String lang,
            String version,
            int protocol) {
        @Override
        public String toString() {
            return "hidden";
        }
    }

    record Tls(List<List<String>> verifiedChains) {}

    /** The answer must be about {@code userKey}. {@code xkey} is the server's, if the request is to be sealed. */
    static CalloutRequest of(
            Applicant applicant,
            String user,
            String userKey,
            String issuer,
            Host host,
            String xkey,
            Duration patience) {
        ClientIdentity client = applicant.client();
        Login login = applicant.login();
        ConnectionType type = applicant.type();
        boolean isLeaf = type == ConnectionType.LEAFNODE || type == ConnectionType.LEAFNODE_WS;
        List<String> chain =
                applicant.certificates().stream().map(CalloutRequest::pem).toList();
        Claims claims = new Claims(
                new Server(host.name(), host.address(), host.id(), host.version(), host.cluster(), host.tags(), xkey),
                userKey,
                new Client(
                        client.host(),
                        client.id(),
                        user,
                        client.name(),
                        isLeaf ? "Leafnode" : "Client",
                        isLeaf ? "" : type == ConnectionType.WEBSOCKET ? "websocket" : "nats",
                        applicant.nonce()),
                new Connect(
                        login.jwt(),
                        login.nkey(),
                        login.signature(),
                        login.token(),
                        login.user(),
                        login.password(),
                        client.name(),
                        client.language(),
                        client.version(),
                        1),
                chain.isEmpty() ? null : new Tls(List.of(chain)),
                "authorization_request",
                2);
        Instant now = host.now();
        // The expiry is in whole seconds, and must not come before the server stops waiting.
        long expires = now.plus(patience).getEpochSecond() + 1;
        return new CalloutRequest(issuer, "nats-authorization-request", now.getEpochSecond(), expires, claims);
    }

    private static String pem(X509Certificate certificate) {
        try {
            String lines = Base64.getMimeEncoder(64, "\n".getBytes(US_ASCII)).encodeToString(certificate.getEncoded());
            return "-----BEGIN CERTIFICATE-----\n" + lines + "\n-----END CERTIFICATE-----\n";
        } catch (CertificateEncodingException e) {
            throw new IllegalStateException("a certificate that was received cannot be encoded", e);
        }
    }
}
