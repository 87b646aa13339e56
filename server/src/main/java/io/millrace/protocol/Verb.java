package io.millrace.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.Bytes;

/** The first word of a client's line, in any case. */
enum Verb {
    PUB("PUB "),
    HPUB("HPUB "),
    SUB("SUB "),
    UNSUB("UNSUB "),
    PING("PING"),
    PONG("PONG"),
    CONNECT("CONNECT"),
    INFO("INFO"),
    OK("+OK"),
    ERR("-ERR "),
    /** The bytes so far begin a verb. */
    INCOMPLETE(""),
    UNKNOWN("");

    static final int LONGEST = 7;

    private static final Verb[] ALL = values();
    private static final int USUAL_PUB = Bytes.getInt(PUB.spelling, 0);

    /** A last space stands for the space or tab that must follow. */
    @SuppressWarnings("ImmutableEnumChecker")
    private final byte[] spelling;

    Verb(String spelling) {
        this.spelling = spelling.getBytes(US_ASCII);
    }

    int length() {
        return spelling.length;
    }

    static Verb at(byte[] array, int from, int to) {
        return to - from >= Integer.BYTES && Bytes.getInt(array, from) == USUAL_PUB ? PUB : search(array, from, to);
    }

    private static Verb search(byte[] array, int from, int to) {
        for (int i = 0; ALL[i] != INCOMPLETE; i++) {
            byte[] spelling = ALL[i].spelling;
            int same = 0;
            while (same < spelling.length && from + same < to && normalize(array[from + same]) == spelling[same]) {
                same++;
            }
            if (same == spelling.length) {
                return ALL[i];
            }
            if (from + same == to) {
                return INCOMPLETE;
            }
        }
        return UNKNOWN;
    }

    private static int normalize(byte letter) {
        return letter >= 'a' && letter <= 'z' ? letter - ('a' - 'A') : letter == '\t' ? ' ' : letter;
    }
}
