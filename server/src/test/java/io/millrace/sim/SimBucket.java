package io.millrace.sim;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;

/** A bucket in memory, which outlives the simulated servers that use it, and fails as it is told to. */
public final class SimBucket implements Bucket {
    private static final int KEYS_PER_PAGE = 7;

    public enum Call {
        PUT,
        GET,
        DELETE,
        LIST
    }

    /** What can befall a single request. */
    public enum Mishap {
        BODY_CUT_MIDWAY,
        CORRUPTED_IN_TRANSIT,
        PUT_FAILS_YET_LANDS,
        /** At any time within {@link Bucket#LONGEST_REQUEST}. Only for a bucket that was given a simulation. */
        PUT_FAILS_AND_LANDS_LATE,
        PUT_STORES_WRONG_BYTES_UNPROVED,
        DELETE_FAILS_YET_LANDS
    }

    /** Hears of each request before it is looked at, and again if it has had its effect. */
    public interface Observer {
        void at(Call call, String key, boolean hasHadEffect);
    }

    private final NavigableMap<String, byte[]> objects = new TreeMap<>();
    private final Map<Call, Fault> faults = new EnumMap<>(Call.class);
    private final Map<Call, Integer> requests = new EnumMap<>(Call.class);
    private final List<Mishap> dueMishaps = new ArrayList<>();
    private final Set<Mishap> pastMishaps = EnumSet.noneOf(Mishap.class);
    private final Simulation simulation;
    private final SplittableRandom random;
    private Observer observer = (call, key, hasHadEffect) -> {};
    private String place = "the simulated bucket";

    public SimBucket() {
        this.simulation = null;
        this.random = new SplittableRandom(1);
    }

    public SimBucket(Simulation simulation) {
        this.simulation = simulation;
        this.random = simulation.newRandom();
    }

    /** One with the objects as they are now, and no faults. */
    public SimBucket copy() {
        SimBucket copy = new SimBucket().at(place);
        copy.objects.putAll(objects);
        return copy;
    }

    public SimBucket at(String otherPlace) {
        place = otherPlace;
        return this;
    }

    public NavigableMap<String, byte[]> objects() {
        return objects;
    }

    public boolean holds(String text) {
        return objects.values().stream().anyMatch(bytes -> new String(bytes, ISO_8859_1).contains(text));
    }

    /** Those calls, or all if none is named, fail that way until {@link #mend}. */
    public void fail(Fault fault, Call... calls) {
        for (Call call : calls.length == 0 ? Call.values() : calls) {
            faults.put(call, fault);
        }
    }

    /** It befalls the next request that it can. */
    public void once(Mishap mishap) {
        dueMishaps.add(mishap);
    }

    public Set<Mishap> pastMishaps() {
        return pastMishaps;
    }

    /** Ends faults, and calls off the mishaps that are yet to happen. */
    public void mend() {
        faults.clear();
        dueMishaps.clear();
    }

    public void flipBit(String key, int position) {
        objects.put(key, flipped(objects.get(key), position));
    }

    public void truncate(String key, int length) {
        objects.put(key, Arrays.copyOf(objects.get(key), length));
    }

    public void observe(Observer next) {
        observer = next;
    }

    /** Failed ones count too. */
    public int requests(Call call) {
        return requests.getOrDefault(call, 0);
    }

    @Override
    public String place() {
        return place;
    }

    @Override
    public boolean put(String key, byte[] bytes, int length) throws BucketException {
        begin(Call.PUT, key);
        byte[] object = Arrays.copyOf(bytes, length);
        if (befalls(Mishap.PUT_FAILS_AND_LANDS_LATE)) {
            // Short delays are favoured, but any may come.
            long delayNanos = random.nextLong(LONGEST_REQUEST.toNanos()) >> random.nextInt(8);
            simulation.after(delayNanos, () -> objects.put(key, object));
            throw brokenConnection();
        }
        boolean isWrong = befalls(Mishap.PUT_STORES_WRONG_BYTES_UNPROVED);
        objects.put(key, isWrong ? flipped(object, random.nextInt(length)) : object);
        observer.at(Call.PUT, key, true);
        if (befalls(Mishap.PUT_FAILS_YET_LANDS)) {
            throw brokenConnection();
        }
        return !isWrong;
    }

    @Override
    public Download get(String key, long position, int length) throws BucketException {
        begin(Call.GET, key);
        byte[] object = objects.get(key);
        if (object == null) {
            throw new BucketException(Fault.MISSING_OBJECT, key + " is missing");
        }
        int end = (int) Math.min(object.length, position + length);
        byte[] body = Arrays.copyOfRange(object, (int) Math.min(position, end), end);
        observer.at(Call.GET, key, true);
        if (body.length > 0 && befalls(Mishap.BODY_CUT_MIDWAY)) {
            return new Body(body, random.nextInt(body.length));
        }
        boolean isCorrupted = body.length > 0 && befalls(Mishap.CORRUPTED_IN_TRANSIT);
        return new Body(isCorrupted ? flipped(body, random.nextInt(body.length)) : body, body.length);
    }

    @Override
    public void delete(String key) throws BucketException {
        begin(Call.DELETE, key);
        objects.remove(key);
        observer.at(Call.DELETE, key, true);
        if (befalls(Mishap.DELETE_FAILS_YET_LANDS)) {
            throw brokenConnection();
        }
    }

    @Override
    public List<String> list(String folder, String after) throws BucketException {
        begin(Call.LIST, folder);
        return objects.tailMap(after, false).keySet().stream()
                .filter(key -> key.startsWith(folder))
                .limit(KEYS_PER_PAGE)
                .toList();
    }

    @Override
    public void close() {}

    private void begin(Call call, String key) throws BucketException {
        requests.merge(call, 1, Integer::sum);
        observer.at(call, key, false);
        Fault fault = faults.get(call);
        if (fault != null) {
            throw new BucketException(fault, place + " answers a " + call + " with " + fault);
        }
    }

    private boolean befalls(Mishap mishap) {
        boolean isDue = dueMishaps.remove(mishap);
        if (isDue) {
            pastMishaps.add(mishap);
        }
        return isDue;
    }

    private byte[] flipped(byte[] bytes, int position) {
        byte[] changed = bytes.clone();
        changed[position] ^= (byte) (1 << random.nextInt(Byte.SIZE));
        return changed;
    }

    private BucketException brokenConnection() {
        return new BucketException(Fault.OUTAGE, "the connection to " + place + " broke");
    }

    private final class Body implements Download {
        private final byte[] bytes;
        private final int breaksAt;
        private int at;

        Body(byte[] bytes, int breaksAt) {
            this.bytes = bytes;
            this.breaksAt = breaksAt;
        }

        @Override
        public int read(byte[] into, int from, int wanted) throws BucketException {
            int count = Math.min(wanted, bytes.length - at);
            if (at + count > breaksAt) {
                throw brokenConnection();
            }
            System.arraycopy(bytes, at, into, from, count);
            at += count;
            return count;
        }

        @Override
        public void close() {}
    }
}
