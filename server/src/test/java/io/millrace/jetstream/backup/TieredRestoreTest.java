package io.millrace.jetstream.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.account.Accounts;
import io.millrace.config.AccountOptions;
import io.millrace.config.JetStreamOptions;
import io.millrace.config.ServerOptions;
import io.millrace.io.Bucket;
import io.millrace.io.BucketException.Fault;
import io.millrace.io.Clock;
import io.millrace.io.LocalDisk;
import io.millrace.io.Slice;
import io.millrace.io.ThreadWorker;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.api.StreamLoad;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.net.Shards;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimServer;
import io.millrace.store.StoreSettings;
import io.millrace.store.tier.Tiering;
import io.millrace.testing.Await;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A load blocks its caller's thread, so this runs on real ones. The stream is three times {@code max_file_store}. */
@Timeout(60)
class TieredRestoreTest {
    private static final int MESSAGES = 1200;
    private static final StreamConfig TIERED = StreamConfig.EMPTY.with(c -> {
        c.name = "S";
        c.metadata = Map.of("millrace.local_bytes", "256KB");
    });

    private final SimBucket bucket = new SimBucket();
    private final Shards shards = new Shards(1, Clock.SYSTEM);
    private final List<ThreadWorker> workers = new ArrayList<>();
    private JetStream jetStream;

    @BeforeEach
    void start(@TempDir Path folder) {
        JetStreamOptions options = ServerOptions.parse(
                        "jetstream { max_file_store: 4MB, store_dir: '" + folder + "' }", Map.of())
                .jetStream();
        Accounts accounts = new Accounts(shards.mailboxes(), "no.system", false);
        accounts.define(AccountOptions.plain("A", AccountOptions.JetStreamLimits.NONE));
        StoreSettings settings = new StoreSettings(
                options,
                new LocalDisk(),
                shards.all(),
                worker(),
                worker(),
                worker(),
                worker(),
                new SecureRandom()::nextLong,
                SimServer.sizes(256 << 10, 1 << 20, 4 << 20),
                new Tiering(lockedBucket(), worker()));
        jetStream = new JetStream(settings, accounts, "test", "");
        Await.result(jetStream.start());
    }

    @AfterEach
    void stop() {
        Await.result(jetStream.close());
        workers.forEach(ThreadWorker::close);
        shards.close();
    }

    private ThreadWorker worker() {
        ThreadWorker worker = new ThreadWorker("test-worker");
        workers.add(worker);
        return worker;
    }

    private Bucket lockedBucket() {
        return (Bucket) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Bucket.class}, (proxy, method, arguments) -> {
                    synchronized (bucket) {
                        try {
                            return method.invoke(bucket, arguments);
                        } catch (InvocationTargetException e) {
                            throw e.getCause();
                        }
                    }
                });
    }

    private int objects() {
        synchronized (bucket) {
            return bucket.objects().size();
        }
    }

    private static String payloadOf(int sequence) {
        return "%10d".formatted(sequence).repeat(1000);
    }

    private StreamLoad begin() {
        return Await.result(jetStream.load("A", TIERED));
    }

    private static void fill(StreamLoad load) {
        for (int sequence = 1; sequence <= MESSAGES; sequence++) {
            load.accept(sequence, sequence, Slice.of("S"), new Slice(), Slice.of(payloadOf(sequence)));
        }
        load.complete(new Remainder(MESSAGES, MESSAGES, Map.of(), null));
    }

    @Test
    void aStreamLargerThanTheStoreIsUploadedAsItIsLoaded() {
        List<String> read = new ArrayList<>();
        try (StreamLoad load = begin()) {
            fill(load);
            load.readBack((sequence, timeNanos, subject, headers, payload) -> read.add(payload.toString()));

            assertThat(load.finish(null, true).state().messages()).isEqualTo(MESSAGES);
        }
        assertThat(read)
                .isEqualTo(IntStream.rangeClosed(1, MESSAGES)
                        .mapToObj(TieredRestoreTest::payloadOf)
                        .toList());
    }

    @Test
    void aLoadThatIsGivenUpLeavesNoObject() {
        try (StreamLoad load = begin()) {
            fill(load);
            assertThat(objects()).isGreaterThan(20);
        }

        Await.untilAsserted(() -> assertThat(objects()).isZero());
    }

    @Test
    void aLoadThatNeedsTheBucketFailsWithItsFault() {
        synchronized (bucket) {
            bucket.fail(Fault.DENIED, SimBucket.Call.PUT);
        }
        try (StreamLoad load = begin()) {
            assertThatThrownBy(() -> fill(load)).hasMessageContaining("the object store denies access");
        }
    }
}
