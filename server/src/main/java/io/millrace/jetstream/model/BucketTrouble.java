package io.millrace.jetstream.model;

import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import java.util.Locale;

/**
 * Something that is wrong with the object store, or with a stream's part of it.
 *
 * @param operation the kind of request that fails; empty if the trouble is a stream's
 * @param problem the cause and the remedy, as last seen
 * @param age nanoseconds since it began
 */
public record BucketTrouble(String fault, @OmitEmpty String operation, String problem, long age) {
    public static BucketTrouble of(BucketException cause, String operation, long age) {
        return new BucketTrouble(nameOf(cause.fault()), operation, String.valueOf(cause.getMessage()), age);
    }

    /** As reports and metrics write a fault or an operation. */
    public static String nameOf(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    public boolean is(Fault kind) {
        return fault.equals(nameOf(kind));
    }

    public BucketTrouble withProblem(String text) {
        return new BucketTrouble(fault, operation, text, age);
    }

    /** Such as "missing bucket: cannot list …". */
    public String describe() {
        return fault.replace('_', ' ') + ": " + problem;
    }
}
