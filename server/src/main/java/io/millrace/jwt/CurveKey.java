package io.millrace.jwt;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Optional;
import org.bouncycastle.crypto.engines.Salsa20Engine;
import org.bouncycastle.crypto.engines.XSalsa20Engine;
import org.bouncycastle.crypto.macs.Poly1305;
import org.bouncycastle.crypto.params.KeyParameter;
import org.bouncycastle.crypto.params.ParametersWithIV;
import org.bouncycastle.math.ec.rfc7748.X25519;

/** An xkey with its secret half. It seals as NaCl's box does, after a version and the nonce. Any thread may use it. */
public final class CurveKey {
    private static final byte[] VERSION = "xkv1".getBytes(US_ASCII);
    private static final int NONCE_BYTES = 24;
    private static final int TAG_AT = VERSION.length + NONCE_BYTES;
    private static final int TEXT_AT = TAG_AT + 16;

    private final SecureRandom random = new SecureRandom();
    private final byte[] secret = new byte[X25519.SCALAR_SIZE];
    private final String publicKey;

    /** A new, random one. */
    public CurveKey() {
        X25519.generatePrivateKey(random, secret);
        byte[] point = new byte[X25519.POINT_SIZE];
        X25519.generatePublicKey(secret, 0, point, 0);
        publicKey = KeyText.ofPublic(KeyKind.CURVE, point);
    }

    public String publicKey() {
        return publicKey;
    }

    public static boolean isSealed(byte[] bytes) {
        return bytes.length >= TEXT_AT && Arrays.equals(bytes, 0, VERSION.length, VERSION, 0, VERSION.length);
    }

    /** Too slow for a shard. Throws IllegalArgumentException for a key with which nothing would be secret. */
    public Box boxWith(String peer) {
        byte[] shared = new byte[X25519.POINT_SIZE];
        if (!KeyKind.CURVE.isKey(peer) || !X25519.calculateAgreement(secret, 0, KeyText.decode(peer), 0, shared, 0)) {
            throw new IllegalArgumentException("not a usable xkey");
        }
        return new Box(hsalsa20(shared));
    }

    /** HSalsa20 of a key and a zero nonce: eight words of Salsa20's core, without its final addition. */
    private static byte[] hsalsa20(byte[] key) {
        byte[] constants = "expand 32-byte k".getBytes(US_ASCII);
        ByteBuffer block = ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN);
        for (int word = 0; word < 4; word++) {
            block.put(word * 20, constants, word * 4, 4);
        }
        block.put(4, key, 0, 16).put(44, key, 16, 16);
        int[] in = new int[16];
        int[] out = new int[16];
        block.asIntBuffer().get(in);
        Salsa20Engine.salsaCore(20, in, out);
        ByteBuffer result = ByteBuffer.wrap(key).order(ByteOrder.LITTLE_ENDIAN);
        for (int word : new int[] {0, 5, 10, 15, 6, 7, 8, 9}) {
            result.putInt(out[word] - in[word]);
        }
        return key;
    }

    /** What two keys share. */
    public final class Box {
        private final byte[] key;

        private Box(byte[] key) {
            this.key = key;
        }

        public byte[] seal(byte[] plain) {
            byte[] nonce = new byte[NONCE_BYTES];
            random.nextBytes(nonce);
            byte[] sealed = Arrays.copyOf(VERSION, TEXT_AT + plain.length);
            System.arraycopy(nonce, 0, sealed, VERSION.length, NONCE_BYTES);
            XSalsa20Engine cipher = cipher(sealed);
            Poly1305 mac = mac(cipher);
            cipher.processBytes(plain, 0, plain.length, sealed, TEXT_AT);
            mac.update(sealed, TEXT_AT, plain.length);
            mac.doFinal(sealed, TAG_AT);
            return sealed;
        }

        /** Empty unless one of the two keys sealed it for the other. */
        public Optional<byte[]> open(byte[] sealed) {
            if (!isSealed(sealed)) {
                return Optional.empty();
            }
            XSalsa20Engine cipher = cipher(sealed);
            Poly1305 mac = mac(cipher);
            byte[] plain = new byte[sealed.length - TEXT_AT];
            byte[] tag = new byte[TEXT_AT - TAG_AT];
            mac.update(sealed, TEXT_AT, plain.length);
            mac.doFinal(tag, 0);
            if (!MessageDigest.isEqual(tag, Arrays.copyOfRange(sealed, TAG_AT, TEXT_AT))) {
                return Optional.empty();
            }
            cipher.processBytes(sealed, TEXT_AT, plain.length, plain, 0);
            return Optional.of(plain);
        }

        private XSalsa20Engine cipher(byte[] sealed) {
            XSalsa20Engine cipher = new XSalsa20Engine();
            cipher.init(true, new ParametersWithIV(new KeyParameter(key), sealed, VERSION.length, NONCE_BYTES));
            return cipher;
        }

        /** Its key is the first of the cipher's stream. */
        private static Poly1305 mac(XSalsa20Engine cipher) {
            byte[] once = new byte[32];
            cipher.processBytes(once, 0, once.length, once, 0);
            Poly1305 mac = new Poly1305();
            mac.init(new KeyParameter(once));
            return mac;
        }
    }
}
