package io.millrace.s3;

import static io.millrace.s3.Buckets.assertFails;
import static io.millrace.s3.Buckets.everyCall;
import static io.millrace.s3.Buckets.open;
import static io.millrace.s3.Buckets.read;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;

/** Services that hang or crawl. These are real sockets, so the tests shrink the timeouts instead of moving a clock. */
@Timeout(60)
class SilenceTest {
    private static final Timeouts IMPATIENT = new Timeouts(ofSeconds(3), ofMillis(150), ofSeconds(50));
    private static final Timeouts PATIENT = new Timeouts(ofSeconds(3), ofSeconds(1), ofSeconds(50));
    private static final byte[] MORE_THAN_SOCKETS_HOLD = new byte[32 << 20];

    @AutoClose
    private final ScriptedService service = new ScriptedService();

    private static void trickle(ScriptedService.Request request, int count) throws IOException, InterruptedException {
        request.begin(206, "Content-Range: bytes 0-" + (count - 1) + "/" + count, "Content-Length: " + count);
        for (int i = 0; i < count; i++) {
            request.send("x");
            Thread.sleep(10);
        }
    }

    private static CompletableFuture<?> failsAside(Executable call) {
        return CompletableFuture.runAsync(() -> assertFails(Fault.OUTAGE, call), task -> new Thread(task).start());
    }

    @Test
    void aRefusedConnectionIsAnOutage() throws Exception {
        service.close();
        try (Bucket bucket = open(service.options())) {
            everyCall(bucket).forEach(call -> assertFails(Fault.OUTAGE, call).contains("unreachable"));
        }
    }

    @Test
    void aServiceThatNeverAnswersIsAnOutage() {
        try (Bucket bucket = open(service.options(), IMPATIENT)) {
            everyCall(bucket).forEach(call -> assertFails(Fault.OUTAGE, call).contains("it was silent"));
        }
        assertThat(service.requests).hasSizeLessThanOrEqualTo(4);
    }

    @Test
    void aTransferThatStopsHalfwayIsAnOutage() {
        service.plays(request -> {
            request.invite();
            if (request.line().startsWith("GET")) {
                request.begin(206, "Content-Range: bytes 0-3/4", "Content-Length: 4");
            }
            request.fallSilent();
        });
        try (Bucket bucket = open(service.options(), IMPATIENT)) {
            assertFails(Fault.OUTAGE, () -> bucket.put("k", MORE_THAN_SOCKETS_HOLD, MORE_THAN_SOCKETS_HOLD.length))
                    .contains("it was silent");
            assertFails(Fault.OUTAGE, () -> read(bucket, "k", 0, 4)).contains("it was silent");
        }
    }

    @Test
    void slowTransfersAndASlowReaderGoOn() throws Exception {
        service.plays(request -> {
            if (request.line().startsWith("GET")) {
                trickle(request, 130);
                return;
            }
            request.invite();
            for (int i = 0; i < 128; i++) {
                request.in().skipNBytes(MORE_THAN_SOCKETS_HOLD.length / 128);
                Thread.sleep(10);
            }
            request.answer(200, "");
        });
        try (Bucket bucket = open(service.options(), PATIENT);
                Bucket.Download neglected = bucket.get("k", 0, 130)) {
            assertThat(bucket.put("k", MORE_THAN_SOCKETS_HOLD, MORE_THAN_SOCKETS_HOLD.length))
                    .isFalse();
            assertThat(neglected.read(new byte[130], 0, 130)).isEqualTo(130);
            assertThat(read(bucket, "k", 0, 130)).hasSize(130);
        }
    }

    @Test
    void aServiceThatIsAlwaysLateIsWaitedForInTheEnd() throws Exception {
        service.plays(request -> {
            Thread.sleep(450);
            request.list(null, "p/k");
        });
        int failures = 0;
        List<String> keys = null;
        try (Bucket bucket = open(service.options(), IMPATIENT)) {
            while (keys == null && failures < 6) {
                try {
                    keys = bucket.list("", "");
                } catch (BucketException e) {
                    failures++;
                }
            }
        }
        assertThat(keys).containsExactly("k");
        assertThat(failures).isPositive();
    }

    @Test
    void evenAMovingTransferEndsAndHangsUp() throws Exception {
        CountDownLatch hungUp = new CountDownLatch(1);
        service.plays(request -> {
            try {
                trickle(request, 100_000);
            } finally {
                hungUp.countDown();
            }
        });
        try (Bucket bucket = open(service.options(), new Timeouts(ofSeconds(3), ofSeconds(2), ofSeconds(1)))) {
            assertFails(Fault.OUTAGE, () -> read(bucket, "k", 0, 100_000)).contains("not done after 1 s");
            if (!service.requests.isEmpty()) {
                hungUp.await();
            }
        }
    }

    @Test
    void closingEndsEveryCallAndLeavesNoThread() throws Exception {
        Bucket bucket = open(service.options(), new Timeouts(ofSeconds(3), ofSeconds(600), ofSeconds(600)));
        service.plays(request -> request.begin(206, "Content-Range: bytes 0-3/4", "Content-Length: 4"));
        Bucket.Download download = bucket.get("k", 0, 4);
        CompletableFuture<?> reading = failsAside(() -> download.read(new byte[4], 0, 4));
        service.plays(ScriptedService.Request::fallSilent);
        List<CompletableFuture<?>> calls = everyCall(bucket).stream()
                .<CompletableFuture<?>>map(SilenceTest::failsAside)
                .toList();
        for (int i = 0; i < 5; i++) {
            service.requests.take();
        }
        bucket.close();
        reading.get();
        calls.forEach(CompletableFuture::join);
        assertFails(Fault.OUTAGE, () -> bucket.delete("k")).contains("the server is stopping");
        bucket.close();
        Buckets.assertNoThreadIsLeft();
    }

    @Test
    void closingLeavesBehindASearchForCredentialsThatCannotBeEnded() throws Exception {
        CountDownLatch searching = new CountDownLatch(1);
        CompletableFuture<AwsCredentials> found = new CompletableFuture<>();
        Bucket bucket = open(service.options(), () -> {
            searching.countDown();
            return found.join();
        });
        CompletableFuture<?> call = failsAside(() -> bucket.delete("k"));
        searching.await();
        bucket.close();
        call.get();
        found.complete(AwsBasicCredentials.create("test", "testsecret"));
        Buckets.assertNoThreadIsLeft();
        assertThat(service.requests).isEmpty();
    }
}
