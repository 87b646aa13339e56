package io.millrace.sim;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A bucket in memory, which outlives the simulated servers that use it. */
public final class SimBucket implements Bucket {
    private final NavigableMap<String, byte[]> objects = new TreeMap<>();

    public NavigableMap<String, byte[]> objects() {
        return objects;
    }

    @Override
    public String place() {
        return "the simulated bucket";
    }

    @Override
    public boolean put(String key, byte[] bytes, int length) {
        objects.put(key, Arrays.copyOf(bytes, length));
        return true;
    }

    @Override
    public Download get(String key, long position, int length) throws BucketException {
        byte[] object = objects.get(key);
        if (object == null) {
            throw new BucketException(Fault.MISSING_OBJECT, key + " is missing");
        }
        int end = (int) Math.min(object.length, position + length);
        return new Download() {
            private int at = (int) Math.min(position, end);

            @Override
            public int read(byte[] into, int from, int wanted) {
                int count = Math.min(wanted, end - at);
                System.arraycopy(object, at, into, from, count);
                at += count;
                return count;
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public void delete(String key) {
        objects.remove(key);
    }

    @Override
    public List<String> list(String folder, String after) {
        return objects.tailMap(after, false).keySet().stream()
                .filter(key -> key.startsWith(folder))
                .limit(7)
                .toList();
    }

    @Override
    public void close() {}
}
