package io.millrace.net;

import java.math.BigInteger;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * How the server introduces itself to clients.
 *
 * @param id see {@link #newId}
 * @param name the id, if the server has no name
 * @param apiLevel of the JetStream API
 */
public record ServerInfo(
        String id, String name, boolean jetStream, @Nullable String domain, int apiLevel) {

    /** The nats-server release that clients may take this server for. */
    public static final String COMPATIBLE_VERSION = "2.15.3";

    private static final String BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
    private static final int NKEY_BYTES = 35;

    /** A random id in the form of a server's public NKey: a type byte, 32 bytes and their checksum, in base 32. */
    public static String newId() {
        byte[] key = new byte[NKEY_BYTES];
        ThreadLocalRandom.current().nextBytes(key);
        key[0] = (byte) (BASE32.indexOf('N') << 3);
        int checksum = crc16(key, NKEY_BYTES - 2);
        key[NKEY_BYTES - 2] = (byte) checksum;
        key[NKEY_BYTES - 1] = (byte) (checksum >> 8);
        StringBuilder id = new StringBuilder();
        new BigInteger(1, key)
                .toString(32)
                .chars()
                .forEach(digit -> id.append(BASE32.charAt(Character.digit(digit, 32))));
        return id.toString();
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
