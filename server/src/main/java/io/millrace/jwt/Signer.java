package io.millrace.jwt;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;
import org.bouncycastle.math.ec.rfc8032.Ed25519;

/** An NKey with its secret half. Any thread may use it. */
public final class Signer {
    private final KeyKind kind;
    private final byte[] seed;
    private final byte[] publicBytes = new byte[KeyText.KEY_BYTES];
    private final String publicKey;

    private Signer(KeyKind kind, byte[] seed) {
        this.kind = kind;
        this.seed = seed;
        Ed25519.generatePublicKey(seed, 0, publicBytes, 0);
        this.publicKey = KeyText.ofPublic(kind, publicBytes);
    }

    public static Signer random(KeyKind kind) {
        byte[] seed = new byte[KeyText.KEY_BYTES];
        new SecureRandom().nextBytes(seed);
        return new Signer(kind, seed);
    }

    /** Throws IllegalArgumentException unless it is a seed of that kind; the message does not show it */
    public static Signer ofSeed(KeyKind kind, String text) {
        byte[] seed = KeyText.decode(text);
        if (seed.length == 0
                || !MessageDigest.isEqual(KeyText.ofSeed(kind, seed).getBytes(UTF_8), text.getBytes(UTF_8))) {
            throw new IllegalArgumentException("not the seed of an NKey of kind " + kind);
        }
        return new Signer(kind, seed);
    }

    public String publicKey() {
        return publicKey;
    }

    /** The secret. */
    public String seed() {
        return KeyText.ofSeed(kind, seed);
    }

    /** The signature, as CONNECT and a JWT carry it. */
    public String sign(String text) {
        byte[] message = text.getBytes(UTF_8);
        byte[] signature = new byte[Ed25519.SIGNATURE_SIZE];
        Ed25519.sign(seed, 0, publicBytes, 0, message, 0, message.length, signature, 0);
        return Base64.getUrlEncoder().withoutPadding().encodeToString(signature);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Signer signer && publicKey.equals(signer.publicKey);
    }

    @Override
    public int hashCode() {
        return publicKey.hashCode();
    }

    @Override
    public String toString() {
        return publicKey;
    }
}
