package io.millrace.store.tier;

/** How much of a stream stays on disk. A segment goes to the bucket once it is past either limit. */
public record LocalLimits(long bytes, long ageNanos) {
    public static final long UNLIMITED = Long.MAX_VALUE;
    public static final LocalLimits NONE = new LocalLimits(UNLIMITED, UNLIMITED);
}
