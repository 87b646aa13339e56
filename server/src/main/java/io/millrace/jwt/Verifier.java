package io.millrace.jwt;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import org.bouncycastle.math.ec.rfc8032.Ed25519;
import org.jspecify.annotations.Nullable;

/** Checks the signatures of one public NKey. Making one is too slow for a shard. */
public final class Verifier {
    private final Ed25519.@Nullable PublicPoint point;

    /** Text that is no key has signed nothing. */
    public Verifier(String publicKey) {
        byte[] key = KeyText.decode(publicKey);
        this.point = key.length == 0 ? null : Ed25519.validatePublicKeyPartialExport(key, 0);
    }

    /** Clients write a signature in either alphabet of base 64. */
    public boolean hasSigned(String text, String signature) {
        byte[] bytes;
        try {
            bytes = Base64.getUrlDecoder().decode(signature.replace('+', '-').replace('/', '_'));
        } catch (IllegalArgumentException notBase64) {
            return false;
        }
        byte[] message = text.getBytes(UTF_8);
        return point != null
                && bytes.length == Ed25519.SIGNATURE_SIZE
                && Ed25519.verify(bytes, 0, point, message, 0, message.length);
    }
}
