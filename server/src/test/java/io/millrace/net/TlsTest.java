package io.millrace.net;

import static io.millrace.testing.TestAuthority.LOOPBACK;
import static io.millrace.testing.TestAuthority.pem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.millrace.cli.Main;
import io.millrace.testing.Await;
import io.millrace.testing.ChildJvm;
import io.millrace.testing.ManualClock;
import io.millrace.testing.Refusals;
import io.millrace.testing.TestAuthority;
import io.millrace.testing.TestAuthority.Identity;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.nats.client.Connection;
import io.nats.client.ErrorListener;
import io.nats.client.Nats;
import io.nats.client.Options;
import io.nats.client.Subscription;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSocket;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.DERSequence;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.util.io.pem.PemObject;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsTest {
    @TempDir
    Path folder;

    private final ManualClock clock = new ManualClock();
    private final List<AutoCloseable> opened = new ArrayList<>();
    private TestAuthority authority;
    private TestServer server;

    @BeforeEach
    void makeAnAuthority() throws Exception {
        authority = new TestAuthority(folder);
    }

    @AfterEach
    void closeAll() throws Exception {
        while (!opened.isEmpty()) {
            opened.remove(opened.size() - 1).close();
        }
    }

    @ParameterizedTest
    @CsvSource({"EC,true", "EC,false", "RSA,true", "RSA,false", "Ed25519,false"})
    void messagesPassWhateverTheFormOfTheKey(String algorithm, boolean traditional) throws Exception {
        TestAuthority between = authority.intermediate();
        Identity own = between.issue(algorithm, "CN=server", LOOPBACK);
        String key = traditional ? traditional(own.keys().getPrivate()) : own.pkcs8();
        Path all = authority.file(
                ("Bag Attributes\n" + key + pem(own.certificate()) + pem(between.certificate())).replace("\n", "\r\n"));
        start(authority.block(all, all, ""));

        assertCarriesMessages(connect(client(authority.client())));
    }

    @Test
    void aFileThatCannotBeUsedIsNamedWithTheCause() throws Exception {
        Identity own = authority.issue("EC", "CN=server");
        Path certificate = authority.file(pem(own.certificate()));
        Path key = authority.file(own.pkcs8());
        Path otherKey = authority.file(authority.issue("EC", "CN=other").pkcs8());
        Path cut = authority.file(own.pkcs8().substring(0, 60));
        Path missing = folder.resolve("missing.pem");

        assertRefused(missing, key, missing + ": no such file");
        assertRefused(key, key, key + " holds no certificate");
        assertRefused(certificate, certificate, certificate + " holds no private key");
        assertRefused(certificate, otherKey, otherKey + " does not match the certificate");
        assertRefused(certificate, cut, cut + " as PEM");
    }

    @Test
    void anRsaKeyThatIsForeignOrDamagedIsRefused() throws Exception {
        Identity own = authority.issue("RSA", "CN=server");
        Path certificate = authority.file(pem(own.certificate()));
        Path foreign = authority.file(authority.issue("RSA", "CN=other").pkcs8());
        assertRefused(certificate, foreign, foreign + " does not match the certificate");

        ASN1Sequence numbers = ASN1Sequence.getInstance(
                PrivateKeyInfo.getInstance(own.keys().getPrivate().getEncoded()).parsePrivateKey());
        // After the version: n, e, p, q, dP, dQ and qInv. Signing does not use d, at 3.
        for (int at : new int[] {1, 2, 4, 5, 6, 7, 8}) {
            ASN1Encodable[] changed = numbers.toArray();
            changed[at] = new ASN1Integer(
                    ASN1Integer.getInstance(changed[at]).getValue().flipBit(1));
            Path damaged = authority.file(pem(new PemObject("RSA PRIVATE KEY", new DERSequence(changed).getEncoded())));
            assertRefused(certificate, damaged, damaged + " does not match the certificate");
        }
    }

    @Test
    void aListenerThatAsksForNoCertificateDoesNotReadTheSystemsAuthorities() throws Exception {
        Identity own = authority.issue("EC", "CN=server", LOOPBACK);
        Path config = authority.file("listen: 127.0.0.1:-1, tls { cert_file: '%s', key_file: '%s' }"
                .formatted(authority.file(pem(own.certificate())), authority.file(own.pkcs8())));
        String unreadable = "-Djavax.net.ssl.trustStore=" + authority.file("not a trust store");

        try (ChildJvm child =
                new ChildJvm(Map.of("JAVA_TOOL_OPTIONS", unreadable), Main.class, "-c", config.toString())) {
            assertThat(child.awaitClientPort()).isPositive();
        }
    }

    @Test
    void whatIsSentInTheClearIsNeverActedOn() throws Exception {
        start(authority.block(""));
        Connection listener = connect(client(authority.client()));
        Subscription all = listener.subscribe(">");
        listener.flush(TestServer.PATIENCE);

        WireClient plain = wire().send("CONNECT {\"pass\":\"hunter2\"}\r\nPUB clear 0\r\n\r\nPING\r\n");

        assertThat(plain.info()).contains("\"tls_required\":true");
        assertThat(plain.linesUntilClosed()).containsExactly("-ERR 'Secure Connection - TLS Required'");
        listener.publish("secure", new byte[0]);
        assertThat(all.nextMessage(TestServer.PATIENCE).getSubject()).isEqualTo("secure");
        assertThat(server.log().lines()).noneMatch(line -> line.contains("hunter2"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "\026\003\001"})
    void aHandshakeThatStallsIsEnded(String sent) throws Exception {
        start(authority.block("timeout: 1000"));
        WireClient stalled = wire().send(sent);

        clock.advance(Duration.ofSeconds(1001));

        assertThat(stalled.linesUntilClosed()).isEmpty();
    }

    @Test
    void withAllowNonTlsBothKindsOfClientGetIn() throws Exception {
        start(authority.block("") + "allow_non_tls: true");

        assertThat(server.wire().info()).contains("\"tls_available\":true").doesNotContain("tls_required");
        assertCarriesMessages(connect(client(authority.client())));
    }

    @Test
    void withHandshakeFirstInfoComesInsideTlsOrAfterTheFallbackDelay() throws Exception {
        start(authority.block("handshake_first: 10s"));
        assertCarriesMessages(connect(client(authority.client()).tlsFirst()));

        Socket old = socket();
        Await.untilAsserted(() -> assertThat(old).satisfies(socket -> {
            clock.advance(Duration.ofSeconds(10));
            assertThat(socket.getInputStream().available()).isPositive();
        }));

        assertThat(new String(old.getInputStream().readNBytes(5), UTF_8)).isEqualTo("INFO ");
    }

    @Test
    void verifyAdmitsOnlyCertificatesOfTheAuthority() throws Exception {
        start(authority.block("verify: true"));
        Identity forged = new TestAuthority(folder).issue("EC", "CN=ann");

        assertCarriesMessages(connect(client(authority.client(authority.issue("EC", "CN=ann")))));
        for (SSLContext refused : List.of(authority.client(), authority.client(forged))) {
            SSLSocket socket =
                    (SSLSocket) refused.getSocketFactory().createSocket(greeted(), "127.0.0.1", server.port(), true);
            assertThatIOException().isThrownBy(() -> {
                socket.getOutputStream().write("PING\r\n".getBytes(UTF_8));
                socket.getInputStream().read();
            });
        }
    }

    @Test
    void verifyAndMapTakesTheUserFromTheCertificateAndNotFromConnect() throws Exception {
        start(authority.block("verify_and_map: true") + """
                allow_non_tls: true, no_auth_user: boss, https: "127.0.0.1:-1"
                authorization { users: [{user: "ann@example.com"}, {user: boss}] }""");
        Identity ann = authority.issue("EC", "CN=x", new GeneralName(GeneralName.rfc822Name, "ann@example.com"));
        SSLContext stranger = authority.client(authority.issue("EC", "CN=stranger"));

        connect(client(authority.client(ann)).userInfo("boss", ""));

        assertThat(https("/connz?auth=1").replace(" ", ""))
                .contains("\"authorized_user\":\"ann@example.com\"", "\"tls_version\":\"1.3\"", "\"TLS_AES_");
        assertThat(https("/varz").replace(" ", ""))
                .contains(
                        "\"tls_verify\":true",
                        "\"https_port\":" + server.millrace().monitorPort());
        assertThat(Refusals.of(client(stranger).userInfo("boss", ""))).isEqualTo("Authorization Violation");
        assertThat(wire().send("CONNECT {}\r\n").linesUntilClosed()).containsExactly("-ERR 'Authorization Violation'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.2", "1.3"})
    void aClientThatComesBackWithItsSessionIsMappedAgain(String version) throws Exception {
        start(authority.block("verify_and_map: true, first: true") + "authorization { users: [{user: \"CN=ann\"}] }");
        SSLContext ann = authority.client(authority.issue("EC", "CN=ann"));

        for (int visit = 0; visit < 3; visit++) {
            SSLSocket socket = handshake(ann, "TLSv" + version);
            socket.getOutputStream().write("CONNECT {\"verbose\":false}\r\nPING\r\n".getBytes(UTF_8));
            BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            assertThat(in.readLine()).startsWith("INFO ");
            assertThat(in.readLine()).isEqualTo("PONG");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void aClientThatComesBackMustShowItsCertificateAgain(String version) throws Exception {
        start(authority.block("verify: true, first: true"));
        SSLContext client = authority.client(authority.issue("EC", "CN=client"));
        SSLSocket first = handshake(client, version);
        // A session that is resumed keeps its values. Its ticket comes before INFO.
        first.getSession().putValue("verified", true);
        assertThat(first.getInputStream().read()).isEqualTo('I');

        assertThat(handshake(client, version).getSession().getValueNames()).isEmpty();
    }

    @Test
    void theJdksTlsChecksTheCertificateOfAResumedSession() throws Exception {
        RecheckingTrust trust = new RecheckingTrust(List.of(authority.certificate()));
        SSLEngine engine = authority.client().createSSLEngine();
        X509Certificate[] good = {authority.issue("Ed25519", "CN=good").certificate()};
        X509Certificate[] foreign = {
            new TestAuthority(folder).issue("Ed25519", "CN=foreign").certificate()
        };

        trust.resumeClientTrusted(good, engine);

        assertThatExceptionOfType(CertificateException.class)
                .isThrownBy(() -> trust.resumeClientTrusted(foreign, engine));
    }

    @Test
    void aClientTooManyIsToldSoInsideTls() throws Exception {
        start(authority.block("") + "max_connections: 1");
        connect(client(authority.client()));

        SSLSocket second = (SSLSocket)
                authority.client().getSocketFactory().createSocket(greeted(), "127.0.0.1", server.port(), true);

        assertThat(new String(second.getInputStream().readAllBytes(), UTF_8))
                .isEqualTo("-ERR 'maximum connections exceeded'\r\n");
    }

    @Test
    void theVersionAndTheSuitesCanBeNarrowed() throws Exception {
        String suite = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384";
        start(authority.block("first: true, curve_preferences: [CurveP256], cipher_suites: [" + suite + "]"));
        assertThat(handshake("TLSv1.2").getSession().getCipherSuite()).isEqualTo(suite);

        reload(authority.block("first: true, min_version: \"1.3\""));

        assertThatIOException().isThrownBy(() -> handshake("TLSv1.2"));
        assertThat(handshake("TLSv1.3").getSession().getProtocol()).isEqualTo("TLSv1.3");
    }

    @Test
    void aReloadReadsTheFilesAgainAndABadOneChangesNothing() throws Exception {
        Identity first = authority.issue("EC", "CN=first", LOOPBACK);
        Identity second = authority.issue("EC", "CN=second", LOOPBACK);
        Path file = authority.file(pem(first.certificate()) + first.pkcs8());
        String config = authority.block(file, file, "first: true");
        start(config);
        Connection earlier = connect(client(authority.client()).tlsFirst());

        Files.writeString(file, pem(second.certificate()) + first.pkcs8());
        assertThatIOException().isThrownBy(() -> reload(config)).withMessageContaining("does not match");
        assertThat(handshake("TLSv1.3").getSession().getPeerCertificates()).containsExactly(first.certificate());

        Files.writeString(file, pem(second.certificate()) + second.pkcs8());
        reload(config);
        assertThat(handshake("TLSv1.3").getSession().getPeerCertificates()).containsExactly(second.certificate());
        assertCarriesMessages(earlier);
    }

    /** PKCS#1, or SEC 1 with its curve, as OpenSSL writes it. */
    private static String traditional(PrivateKey key) throws IOException {
        return key instanceof java.security.interfaces.ECPrivateKey curved
                ? pem(new PemObject(
                        "EC PRIVATE KEY",
                        new ECPrivateKey(256, curved.getS(), X9ObjectIdentifiers.prime256v1).getEncoded()))
                : pem(key);
    }

    private void start(String config) throws IOException {
        server = TestServer.start(folder, 1, clock, "jetstream: false\n" + config);
        opened.add(server);
    }

    private void reload(String config) throws IOException {
        server.reload("jetstream: false\n" + config);
    }

    private void assertRefused(Path certificate, Path key, String words) {
        assertThatIOException()
                .isThrownBy(() -> start(authority.block(certificate, key, "")))
                .withMessageContaining(words);
    }

    private Options.Builder client(SSLContext tls) {
        return Options.builder()
                .server("tls://127.0.0.1:" + server.port())
                .sslContext(tls)
                .connectionTimeout(TestServer.PATIENCE)
                .noReconnect()
                .errorListener(new ErrorListener() {});
    }

    private Connection connect(Options.Builder options) throws Exception {
        return closedLater(Nats.connect(options.build()));
    }

    private WireClient wire() {
        return closedLater(WireClient.open(server.port()));
    }

    private Socket socket() throws IOException {
        return closedLater(new Socket(InetAddress.getLoopbackAddress(), server.port()));
    }

    private Socket greeted() throws IOException {
        Socket socket = socket();
        assertThat(new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine())
                .startsWith("INFO ");
        return socket;
    }

    private SSLSocket handshake(String version) throws Exception {
        return handshake(authority.client(), version);
    }

    private SSLSocket handshake(SSLContext client, String version) throws Exception {
        SSLSocket socket =
                (SSLSocket) client.getSocketFactory().createSocket(socket(), "127.0.0.1", server.port(), true);
        socket.setEnabledProtocols(new String[] {version});
        socket.startHandshake();
        return socket;
    }

    private String https(String path) throws Exception {
        URI uri = URI.create("https://127.0.0.1:" + server.millrace().monitorPort() + path);
        return HttpClient.newBuilder()
                .sslContext(authority.client())
                .build()
                .send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString())
                .body();
    }

    private <T extends AutoCloseable> T closedLater(T client) {
        opened.add(client);
        return client;
    }

    static void assertCarriesMessages(Connection client) throws InterruptedException {
        byte[] large = new byte[300_000];
        new Random(1).nextBytes(large);
        Subscription echo = client.subscribe("echo");
        client.publish("echo", large);
        assertThat(echo.nextMessage(TestServer.PATIENCE).getData()).isEqualTo(large);
    }
}
