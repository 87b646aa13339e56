package io.millrace.testing;

import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A certificate authority that lives for one test, with its files in a folder. */
public final class TestAuthority {
    public static final GeneralName LOOPBACK = new GeneralName(GeneralName.iPAddress, "127.0.0.1");

    /** A key and its certificate. */
    public record Identity(KeyPair keys, X509Certificate certificate) {
        public String pkcs8() throws IOException {
            return pem(new JcaPKCS8Generator(keys.getPrivate(), null));
        }
    }

    private final Path folder;
    private final Identity own;
    private long serial;

    public TestAuthority(Path folder) throws Exception {
        this.folder = folder;
        KeyPair keys = newKeys("EC");
        String name = "CN=authority " + System.identityHashCode(keys);
        own = new Identity(keys, sign(keys, new X500Principal(name), keys, name, true));
    }

    private TestAuthority(Path folder, Identity own) {
        this.folder = folder;
        this.own = own;
    }

    public static String pem(Object item) throws IOException {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
            writer.writeObject(item);
        }
        return text.toString();
    }

    public X509Certificate certificate() {
        return own.certificate;
    }

    public TestAuthority intermediate() throws Exception {
        KeyPair keys = newKeys("EC");
        X500Principal issuer = own.certificate.getSubjectX500Principal();
        return new TestAuthority(folder, new Identity(keys, sign(own.keys, issuer, keys, "CN=between", true)));
    }

    /** The algorithm is EC, RSA or Ed25519. */
    public Identity issue(String algorithm, String subject, GeneralName... names) throws Exception {
        KeyPair keys = newKeys(algorithm);
        return new Identity(
                keys, sign(own.keys, own.certificate.getSubjectX500Principal(), keys, subject, false, names));
    }

    /** A tls block for a new server on loopback, with any further settings. */
    public String block(String more) throws Exception {
        return block(issue("EC", "CN=server", LOOPBACK), more);
    }

    public String block(Identity server, String more) throws Exception {
        return block(file(pem(server.certificate)), file(server.pkcs8()), more);
    }

    public String block(Path certificate, Path key, String more) throws Exception {
        return "tls { cert_file: '%s', key_file: '%s', ca_file: '%s', timeout: 30\n%s }\n"
                .formatted(certificate, key, file(pem(own.certificate)), more);
    }

    public Path file(String text) throws IOException {
        return Files.writeString(Files.createTempFile(folder, "tls", ".pem"), text);
    }

    /** For a client that trusts this authority alone, and shows those certificates if it is asked. */
    public SSLContext client(Identity... shown) throws Exception {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setCertificateEntry("authority", own.certificate);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        for (Identity each : shown) {
            store.setKeyEntry("own", each.keys.getPrivate(), new char[0], new Certificate[] {each.certificate});
        }
        KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
        keys.init(store, new char[0]);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    private static KeyPair newKeys(String algorithm) throws Exception {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
        if (!algorithm.equals("Ed25519")) {
            generator.initialize(algorithm.equals("EC") ? 256 : 2048);
        }
        return generator.generateKeyPair();
    }

    private X509Certificate sign(
            KeyPair signer, X500Principal issuer, KeyPair keys, String subject, boolean signs, GeneralName... names)
            throws Exception {
        Instant now = Instant.now();
        X509v3CertificateBuilder builder = new JcaX509v3CertificateBuilder(
                        issuer,
                        BigInteger.valueOf(++serial),
                        Date.from(now.minus(Duration.ofDays(1))),
                        Date.from(now.plus(Duration.ofDays(1))),
                        new X500Principal(subject),
                        keys.getPublic())
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(signs));
        if (names.length > 0) {
            builder.addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names));
        }
        return new JcaX509CertificateConverter()
                .getCertificate(
                        builder.build(new JcaContentSignerBuilder("SHA256withECDSA").build(signer.getPrivate())));
    }
}
