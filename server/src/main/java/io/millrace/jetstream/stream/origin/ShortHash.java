package io.millrace.jetstream.stream.origin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.io.Sha256;

/** Eight letters and digits that stand for a text. They are the ones nats-server shows, so imported streams resume. */
public final class ShortHash {
    private static final String DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    private static final int LENGTH = 8;

    private ShortHash() {}

    public static String of(String text) {
        byte[] digest = Sha256.newDigest().digest(text.getBytes(UTF_8));
        StringBuilder hash = new StringBuilder(LENGTH);
        for (int i = 0; i < LENGTH; i++) {
            hash.append(DIGITS.charAt(Byte.toUnsignedInt(digest[i]) % DIGITS.length()));
        }
        return hash.toString();
    }
}
