import io.millrace.config.ObjectStoreOptions;
import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.server.BucketProvider;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.ServiceLoader;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/** Prints the MB/s at which the server's S3 client downloads objects. Takes: endpoint, bucket, prefix, bytes, threads. */
public final class Download {
    public static void main(String[] args) throws Exception {
        var options = new ObjectStoreOptions(args[1], args[2], URI.create(args[0]), "us-east-1");
        long wanted = Long.parseLong(args[3]);
        int threads = Integer.parseInt(args[4]);
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try (Bucket bucket = ServiceLoader.load(BucketProvider.class).findFirst().orElseThrow().open(options)) {
            Queue<String> keys = new ConcurrentLinkedQueue<>(listAll(bucket));
            AtomicLong bytes = new AtomicLong();
            Callable<Void> downloader = () -> {
                byte[] piece = new byte[1 << 20];
                for (String key = keys.poll(); key != null && bytes.get() < wanted; key = keys.poll()) {
                    try (Bucket.Download download = bucket.get(key, 0, 1 << 30)) {
                        for (int read = piece.length; read == piece.length; bytes.addAndGet(read)) {
                            read = download.read(piece, 0, piece.length);
                        }
                    }
                }
                return null;
            };
            long began = System.nanoTime();
            for (Future<Void> done : pool.invokeAll(Collections.nCopies(threads, downloader))) {
                done.get();
            }
            System.out.println(bytes.get() * 1e3 / (System.nanoTime() - began));
        } finally {
            pool.shutdown();
        }
    }

    private static List<String> listAll(Bucket bucket) throws BucketException {
        List<String> keys = new ArrayList<>();
        for (List<String> page = bucket.list("", ""); !page.isEmpty(); ) {
            keys.addAll(page);
            page = bucket.list("", keys.get(keys.size() - 1));
        }
        return keys;
    }
}
