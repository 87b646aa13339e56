package io.millrace.jwt;

import java.util.Arrays;
import org.bouncycastle.util.encoders.Base32;

/** Keys as text: a prefix, 32 bytes and their checksum, in base 32 without padding. */
final class KeyText {
    static final int KEY_BYTES = 32;
    static final int PUBLIC_LENGTH = 56;
    static final int SEED_LENGTH = 58;
    private static final int CHECKSUM_BYTES = 2;

    private KeyText() {}

    static String ofPublic(KeyKind kind, byte[] key) {
        return encode(new byte[] {(byte) (kind.code() << 3)}, key);
    }

    static String ofSeed(KeyKind kind, byte[] seed) {
        return encode(new byte[] {(byte) (('S' - 'A') << 3 | kind.code() >> 2), (byte) (kind.code() << 6)}, seed);
    }

    /** The 32 bytes of a public key or a seed, or none if it is neither. */
    static byte[] decode(String text) {
        if ((text.length() != PUBLIC_LENGTH && text.length() != SEED_LENGTH) || !isBase32(text)) {
            return new byte[0];
        }
        // Zeros fill the last group of eight letters.
        byte[] all = Base32.decode(text + "A".repeat(-text.length() & 7));
        int end = text.length() * 5 / Byte.SIZE - CHECKSUM_BYTES;
        int checksum = (all[end] & 0xff) | (all[end + 1] & 0xff) << 8;
        return checksum == crc16(all, end) ? Arrays.copyOfRange(all, end - KEY_BYTES, end) : new byte[0];
    }

    static String base32(byte[] bytes) {
        return Base32.toBase32String(bytes).replace("=", "");
    }

    private static boolean isBase32(String text) {
        return text.chars().allMatch(letter -> (letter >= 'A' && letter <= 'Z') || (letter >= '2' && letter <= '7'));
    }

    private static String encode(byte[] prefix, byte[] key) {
        int end = prefix.length + KEY_BYTES;
        byte[] all = Arrays.copyOf(prefix, end + CHECKSUM_BYTES);
        System.arraycopy(key, 0, all, prefix.length, KEY_BYTES);
        int checksum = crc16(all, end);
        all[end] = (byte) checksum;
        all[end + 1] = (byte) (checksum >> 8);
        return base32(all);
    }

    /** CRC-16/XMODEM. */
    private static int crc16(byte[] bytes, int length) {
        int crc = 0;
        for (int i = 0; i < length; i++) {
            crc ^= (bytes[i] & 0xff) << 8;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                crc = ((crc << 1) ^ ((crc & 0x8000) != 0 ? 0x1021 : 0)) & 0xffff;
            }
        }
        return crc;
    }
}
