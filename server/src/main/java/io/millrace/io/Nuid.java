package io.millrace.io;

import java.util.random.RandomGenerator;

/** Random ids of letters and digits, as NATS uses for events, pins and unnamed consumers. */
public final class Nuid {
    private static final String DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    private static final int LENGTH = 22;

    private Nuid() {}

    public static String next(RandomGenerator random) {
        return next(random, LENGTH);
    }

    public static String next(RandomGenerator random, int length) {
        char[] id = new char[length];
        for (int i = 0; i < length; i++) {
            id[i] = DIGITS.charAt(random.nextInt(DIGITS.length()));
        }
        return new String(id);
    }
}
