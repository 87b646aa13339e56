package io.millrace.io;

import java.time.Duration;
import java.util.List;

/**
 * The objects below one prefix of a bucket. Keys are relative to that prefix. Every call blocks, ends within a bounded
 * time, and may come from any thread.
 */
public interface Bucket extends AutoCloseable {
    /** No request that a server has given up on is still at work after this long. */
    Duration LONGEST_REQUEST = Duration.ofMinutes(10);

    /** Names the service, the bucket and the prefix, for people. It holds no secret, and differs when they do. */
    String place();

    /** Stores an object whole, or not at all. Returns whether the service has shown a checksum that matches. */
    boolean put(String key, byte[] bytes, int length) throws BucketException;

    /** Begins to read part of an object. */
    Download get(String key, long position, int length) throws BucketException;

    /** A missing object is no error. */
    void delete(String key) throws BucketException;

    /** The next page of the keys that begin with {@code folder} and sort after {@code after}; empty only at the end. */
    List<String> list(String folder, String after) throws BucketException;

    /** Hears that calls which succeeded gave something wrong, for whoever watches the bucket. Returns the finding. */
    default BucketException blame(BucketException finding) {
        return finding;
    }

    /** Makes the calls that are under way fail, and all later ones. It does no harm to call this twice. */
    @Override
    void close();

    /** The bytes of an object as they arrive. */
    interface Download extends AutoCloseable {
        /** Gives fewer bytes than asked only if the object or the range ends. A broken connection is thrown. */
        int read(byte[] into, int from, int length) throws BucketException;

        @Override
        void close();
    }
}
