package io.millrace.store.tier;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.store.segment.Segment;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Names an object within its stream's folder in the bucket. It has no message outside its range.
 *
 * @param id random, so that no name is ever given two contents
 */
public record ObjectName(long first, long last, long id) {
    private static final Pattern KEY = Pattern.compile("[0-9a-f]{16}/([0-8]\\d{18})-([0-8]\\d{18})-([0-9a-f]{16})");

    /** What the keys of a stream's objects begin with. */
    public static String folderKey(long folder) {
        return HexFormat.of().toHexDigits(folder) + "/";
    }

    /** Null for a key that is no object of a stream's. */
    public static @Nullable ObjectName parse(String key) {
        Matcher parts = KEY.matcher(key);
        return parts.matches()
                ? new ObjectName(
                        Long.parseLong(parts.group(1)),
                        Long.parseLong(parts.group(2)),
                        HexFormat.fromHexDigitsToLong(parts.group(3)))
                : null;
    }

    public String keyIn(long folder) {
        return folderKey(folder) + Segment.digitsOf(first) + "-" + Segment.nameOf(last, id);
    }

    public boolean spans(long sequence) {
        return sequence >= first && sequence <= last;
    }

    public ByteSink writeTo(ByteSink out) {
        return out.putVarint(first).putVarint(last - first).putLong(id);
    }

    public static ObjectName read(ByteSource in) {
        long first = in.getVarint();
        return new ObjectName(first, first + in.getVarint(), in.getLong());
    }
}
