package io.millrace.doctor;

import io.millrace.io.GoDuration;
import io.millrace.jetstream.model.StreamName;
import java.util.List;
import java.util.Locale;

/** How findings write names and figures. */
final class Words {
    private static final List<String> UNITS = List.of("KiB", "MiB", "GiB", "TiB", "PiB", "EiB");
    private static final long SECOND_NANOS = 1_000_000_000;

    private Words() {}

    static String bytes(long count) {
        int unit = (Long.SIZE - 1 - Long.numberOfLeadingZeros(Math.max(1, count))) / 10;
        return unit == 0
                ? count + " B"
                : String.format(Locale.ROOT, "%.1f %s", count / (double) (1L << (10 * unit)), UNITS.get(unit - 1));
    }

    static String duration(long nanos) {
        return GoDuration.format(nanos < SECOND_NANOS ? nanos : nanos - nanos % SECOND_NANOS);
    }

    static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    static String stream(StreamName stream) {
        return "stream " + stream.name() + (stream.isGlobal() ? "" : " of account " + stream.account());
    }

    /** As one word of a command that may be pasted into a shell. */
    static String shell(String word) {
        return word.matches("[\\w/][\\w/.:@-]*") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
