package io.millrace.io;

import io.millrace.io.BucketException.Fault;
import java.util.List;

/** For a look at a store, whose objects a running server may be using. */
public final class ReadOnlyBucket implements Bucket {
    private final Bucket bucket;

    public ReadOnlyBucket(Bucket bucket) {
        this.bucket = bucket;
    }

    @Override
    public String place() {
        return bucket.place();
    }

    @Override
    public boolean put(String key, byte[] bytes, int length) throws BucketException {
        throw refusal();
    }

    @Override
    public Download get(String key, long position, int length) throws BucketException {
        return bucket.get(key, position, length);
    }

    @Override
    public void delete(String key) throws BucketException {
        throw refusal();
    }

    @Override
    public List<String> list(String folder, String after) throws BucketException {
        return bucket.list(folder, after);
    }

    @Override
    public void close() {
        bucket.close();
    }

    private BucketException refusal() {
        return new BucketException(Fault.REFUSED, place() + " is open only for reading");
    }
}
