package io.millrace.store.record;

/** A message's length and whether it has headers, in one int: all that an index needs to account for its removal. */
public final class RecordSize {
    private static final int FILE_HEADERS_SURCHARGE = 4;
    private static final int MEMORY_OVERHEAD = 16;

    private RecordSize() {}

    public static int of(int recordLength, boolean hasHeaders) {
        return (recordLength << 1) | (hasHeaders ? 1 : 0);
    }

    public static int length(int size) {
        return size >>> 1;
    }

    public static boolean hasHeaders(int size) {
        return (size & 1) != 0;
    }

    /** The bytes that count against a stream's limits, which are those that nats-server counts. */
    public static int accounted(int size, boolean inMemory) {
        return inMemory
                ? length(size) - RecordView.HEADER_BYTES + MEMORY_OVERHEAD
                : length(size) + (size & 1) * FILE_HEADERS_SURCHARGE;
    }
}
