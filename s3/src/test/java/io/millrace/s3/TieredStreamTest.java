package io.millrace.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Millrace;
import io.millrace.config.ObjectStoreOptions;
import io.nats.client.Connection;
import io.nats.client.ErrorListener;
import io.nats.client.JetStreamSubscription;
import io.nats.client.Message;
import io.nats.client.Nats;
import io.nats.client.Options;
import io.nats.client.PurgeOptions;
import io.nats.client.PushSubscribeOptions;
import io.nats.client.api.StreamConfiguration;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A whole server, the official client and a real implementation of S3. */
@Timeout(90)
class TieredStreamTest {
    /** Two segments and a little. */
    private static final int MESSAGES = 70;

    @TempDir
    Path store;

    private Millrace start(ObjectStoreOptions bucket) {
        return Millrace.builder()
                .storeDir(store)
                .config("jetstream { object_store { bucket: test, prefix: nats, region: us-east-1, endpoint: '%s' } }"
                        .formatted(bucket.endpoint()))
                .start();
    }

    private static Connection connect(Millrace server) throws Exception {
        return Nats.connect(Options.builder()
                .server(server.clientUrl())
                .connectionTimeout(Duration.ofSeconds(30))
                .errorListener(new ErrorListener() {})
                .build());
    }

    private static byte[] payload(int sequence) {
        byte[] bytes = new byte[512 << 10];
        new Random(sequence).nextBytes(bytes);
        return bytes;
    }

    private static void fill(Connection client) throws Exception {
        client.jetStreamManagement()
                .addStream(StreamConfiguration.builder()
                        .name("LOG")
                        .metadata(Map.of("millrace.local_bytes", "1MB"))
                        .build());
        for (int sequence = 1; sequence <= MESSAGES; sequence++) {
            client.jetStream().publish("LOG", payload(sequence));
        }
    }

    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(20);
        }
    }

    @Test
    void oldMessagesLeaveTheDiskComeBackAfterARestartAndGoWithTheirStream() throws Exception {
        try (LocalS3 s3 = new LocalS3()) {
            try (Millrace server = start(s3.options(""));
                    Connection client = connect(server)) {
                fill(client);
                await(() -> s3.keys().size() >= 2 && segmentsOnDisk() <= 1);
            }
            List<String> objects = s3.keys();
            assertThat(objects).allMatch(key -> key.startsWith("nats/"));

            try (Millrace server = start(s3.options(""));
                    Connection client = connect(server)) {
                JetStreamSubscription replay = client.jetStream()
                        .subscribe(
                                "LOG",
                                PushSubscribeOptions.builder().ordered(true).build());
                for (int sequence = 1; sequence <= MESSAGES; sequence++) {
                    Message message = replay.nextMessage(Duration.ofSeconds(60));
                    assertThat(Arrays.mismatch(message.getData(), payload(sequence)))
                            .isEqualTo(-1);
                }

                client.jetStreamManagement()
                        .purgeStream("LOG", PurgeOptions.builder().sequence(36).build());
                await(() -> !s3.keys().contains(objects.get(0)));
                assertThat(client.jetStreamManagement().getMessage("LOG", 36).getData())
                        .isEqualTo(payload(36));

                client.jetStreamManagement().deleteStream("LOG");
                await(() -> s3.keys().isEmpty());
            }
        }
        Buckets.assertNoThreadIsLeft();
    }

    @Test
    void aBucketThatHangsHoldsUpNeitherAcksNorAStopAndLosesNothing() throws Exception {
        try (ScriptedService silent = new ScriptedService()) {
            try (Millrace server = start(silent.options());
                    Connection client = connect(server)) {
                fill(client);
                silent.requests.take();
            }
            Buckets.assertNoThreadIsLeft();
            try (Millrace server = start(silent.options());
                    Connection client = connect(server)) {
                assertThat(client.jetStreamManagement().getMessage("LOG", 1).getData())
                        .isEqualTo(payload(1));
            }
        }
    }

    private long segmentsOnDisk() {
        return count(store.toFile());
    }

    /** Unlike a walk, this does not mind files that go meanwhile. */
    private static long count(File file) {
        File[] inside = file.listFiles();
        return inside != null
                ? Arrays.stream(inside).mapToLong(TieredStreamTest::count).sum()
                : file.getName().endsWith(".seg") ? 1 : 0;
    }
}
