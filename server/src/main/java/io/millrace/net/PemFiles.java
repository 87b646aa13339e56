package io.millrace.net;

import static java.math.BigInteger.ONE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.StringReader;
import java.math.BigInteger;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAPrivateCrtKey;
import java.security.interfaces.RSAPublicKey;
import java.util.ArrayList;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;

/** Reads certificates and keys. Every error names the file and the cause, and repeats nothing that is in it. */
public final class PemFiles {
    private PemFiles() {}

    /** At least one, in the order of the file. */
    public static List<X509Certificate> certificates(Path file) throws IOException {
        List<X509Certificate> certificates = new ArrayList<>();
        for (Object item : read(file)) {
            if (item instanceof X509CertificateHolder holder) {
                try {
                    certificates.add(new JcaX509CertificateConverter().getCertificate(holder));
                } catch (CertificateException e) {
                    throw new IOException(file + " holds a certificate that cannot be used: " + e.getMessage(), e);
                }
            }
        }
        if (certificates.isEmpty()) {
            throw new IOException(file + " holds no certificate in PEM form");
        }
        return certificates;
    }

    public static PrivateKey keyOf(X509Certificate certificate, Path file) throws IOException {
        PrivateKeyInfo encoded = firstKey(file);
        try {
            PrivateKey key = new JcaPEMKeyConverter()
                    .setAlgorithmMapping(X9ObjectIdentifiers.id_ecPublicKey, "EC")
                    .getPrivateKey(encoded);
            if (signsFor(key, certificate)) {
                return key;
            }
        } catch (IOException | GeneralSecurityException e) {
            throw new IOException(file + " holds a private key that cannot be used: " + e.getMessage(), e);
        }
        throw new IOException(
                "the private key in " + file + " does not match the certificate, which must come first in its file");
    }

    private static PrivateKeyInfo firstKey(Path file) throws IOException {
        for (Object item : read(file)) {
            if (item instanceof PrivateKeyInfo key) {
                return key;
            } else if (item instanceof PEMKeyPair pair) {
                return pair.getPrivateKeyInfo();
            } else if (item instanceof PEMEncryptedKeyPair || item instanceof PKCS8EncryptedPrivateKeyInfo) {
                throw new IOException(file + " holds an encrypted private key; decrypt it with `openssl pkey`");
            }
        }
        throw new IOException(file + " holds no private key in PEM form");
    }

    private static boolean signsFor(PrivateKey key, X509Certificate certificate) throws GeneralSecurityException {
        if (!key.getAlgorithm().equals(certificate.getPublicKey().getAlgorithm())) {
            return false;
        }
        if (key instanceof RSAPrivateCrtKey own && certificate.getPublicKey() instanceof RSAPublicKey certified) {
            return isPair(own, certified);
        }
        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> key.getAlgorithm();
                });
        byte[] message = certificate.getEncoded();
        signature.initSign(key);
        signature.update(message);
        byte[] signed = signature.sign();
        signature.initVerify(certificate.getPublicKey());
        signature.update(message);
        return signature.verify(signed);
    }

    /** By the relations of RFC 8017, section 3.2. An RSA signature takes a fresh JVM a tenth of a second and more. */
    private static boolean isPair(RSAPrivateCrtKey key, RSAPublicKey certified) {
        BigInteger p = key.getPrimeP();
        BigInteger q = key.getPrimeQ();
        BigInteger e = certified.getPublicExponent();
        return key.getModulus().equals(certified.getModulus())
                && key.getPublicExponent().equals(e)
                && p.multiply(q).equals(key.getModulus())
                && areInverse(e, key.getPrimeExponentP(), p.subtract(ONE))
                && areInverse(e, key.getPrimeExponentQ(), q.subtract(ONE))
                && areInverse(q, key.getCrtCoefficient(), p);
    }

    private static boolean areInverse(BigInteger a, BigInteger b, BigInteger modulus) {
        return modulus.signum() > 0 && a.multiply(b).mod(modulus).equals(ONE);
    }

    private static List<Object> read(Path file) throws IOException {
        List<Object> items = new ArrayList<>();
        try (PEMParser parser = new PEMParser(new StringReader(Files.readString(file, ISO_8859_1)))) {
            for (Object item = parser.readObject(); item != null; item = parser.readObject()) {
                items.add(item);
            }
        } catch (NoSuchFileException e) {
            throw new IOException("cannot read " + file + ": no such file", e);
        } catch (AccessDeniedException e) {
            throw new IOException("cannot read " + file + ": permission denied", e);
        } catch (IOException | IllegalArgumentException | IllegalStateException e) {
            throw new IOException("cannot read " + file + " as PEM: " + e.getMessage(), e);
        }
        return items;
    }
}
