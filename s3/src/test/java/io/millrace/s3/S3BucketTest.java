package io.millrace.s3;

import static io.millrace.s3.Buckets.assertFails;
import static io.millrace.s3.Buckets.everyCall;
import static io.millrace.s3.Buckets.open;
import static io.millrace.s3.Buckets.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.ObjectStoreOptions;
import io.millrace.io.Bucket;
import io.millrace.io.BucketException.Fault;
import io.millrace.io.ReadOnlyBucket;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.SystemPropertyCredentialsProvider;

/** Against a real implementation of S3. */
@Timeout(60)
class S3BucketTest {
    @AutoClose
    private static final LocalS3 S3 = new LocalS3();

    private static final byte[] BYTES = new byte[(2 << 20) + 100];

    static {
        new Random(1).nextBytes(BYTES);
    }

    @AutoClose
    private final Bucket bucket = open(S3.options("a b+é/"));

    @ParameterizedTest
    @EnumSource
    void anUploadIsProvedByItsChecksumAndReadsBackInPieces(UploadChecksum checksum) throws Exception {
        try (Bucket checked = open(S3.options("a b+é/"), checksum, CredentialChain.usual())) {
            assertThat(checked.put("whole", BYTES, BYTES.length - 50)).isTrue();
        }
        byte[] back = new byte[BYTES.length];
        try (Bucket.Download download = bucket.get("whole", 0, BYTES.length)) {
            assertThat(download.read(back, 0, 1 << 20)).isEqualTo(1 << 20);
            assertThat(download.read(back, 1 << 20, 1 << 20)).isEqualTo(1 << 20);
            assertThat(download.read(back, 2 << 20, 100)).isEqualTo(50);
            assertThat(download.read(back, 0, 1)).isZero();
        }
        assertThat(Arrays.mismatch(back, BYTES)).isEqualTo(BYTES.length - 50);
    }

    @ParameterizedTest
    @EnumSource
    void theServiceRefusesBytesThatDifferFromTheirChecksum(UploadChecksum checksum) throws Exception {
        byte[] bytes = {1, 2, 3};
        AwsCredentialsProvider betweenSumAndSending = () -> {
            bytes[0] = 9;
            return AwsBasicCredentials.create("test", "testsecret");
        };
        try (Bucket spoiling = open(S3.options("spoilt/"), checksum, Buckets.chainOf(betweenSumAndSending))) {
            assertFails(Fault.OUTAGE, () -> spoiling.put("k", bytes, 3)).contains("BadDigest");
            assertThat(spoiling.list("", "")).isEmpty();
        }
    }

    @Test
    void onlyAmazonIsTrustedWithTheCheapChecksum() {
        assertThat(UploadChecksum.bestFor(null)).isEqualTo(UploadChecksum.CRC32C);
        assertThat(UploadChecksum.bestFor(URI.create("https://s3-fips.us-east-1.amazonaws.com")))
                .isEqualTo(UploadChecksum.CRC32C);
        assertThat(UploadChecksum.bestFor(S3.endpoint())).isEqualTo(UploadChecksum.MD5);
    }

    @Test
    void aRangeEndsWithTheObject() throws Exception {
        bucket.put("short", BYTES, 100);
        bucket.put("empty", BYTES, 0);
        assertThat(read(bucket, "short", 10, 20)).isEqualTo(Arrays.copyOfRange(BYTES, 10, 30));
        assertThat(read(bucket, "short", 90, 20)).isEqualTo(Arrays.copyOfRange(BYTES, 90, 100));
        assertThat(read(bucket, "short", 100, 20)).isEmpty();
        assertThat(read(bucket, "short", 10, 0)).isEmpty();
        assertThat(read(bucket, "empty", 0, 20)).isEmpty();
    }

    @Test
    void downloadsThatAreLeftHalfReadGiveTheirConnectionsBack() throws Exception {
        bucket.put("left", BYTES, 100);
        for (int i = 0; i < S3Bucket.MAX_CALLS; i++) {
            bucket.get("left", 0, 100).close();
        }
        assertThat(read(bucket, "left", 0, 100)).hasSize(100);
    }

    @Test
    void aDeletedObjectIsMissingAndMayBeDeletedAgain() throws Exception {
        bucket.put("gone", BYTES, 1);
        bucket.put("gone2", BYTES, 1);
        bucket.delete("gone");
        bucket.delete("gone");
        assertFails(Fault.MISSING_OBJECT, () -> read(bucket, "gone", 0, 1))
                .contains(S3.endpoint() + "/test/a b+é/gone: the object is missing");
    }

    @Test
    void aLookAtAStoppedStoreCanChangeNoObject() throws Exception {
        bucket.put("kept", BYTES, 1);
        Bucket look = new ReadOnlyBucket(bucket);
        assertFails(Fault.REFUSED, () -> look.put("kept", BYTES, 2));
        assertFails(Fault.REFUSED, () -> look.delete("kept"));
        assertThat(read(look, "kept", 0, 2)).containsExactly(BYTES[0]);
    }

    @Test
    void aFolderOfOverAThousandObjectsComesInPages() throws Exception {
        List<String> keys =
                IntStream.range(1000, 2005).mapToObj(n -> "many/" + n).toList();
        keys.forEach(key -> S3.addEmpty("a b+é/" + key));
        S3.addEmpty("a b+é/manyfold/1");
        S3.addEmpty("a b+é2/many/1");
        List<String> listed = new ArrayList<>(bucket.list("many/", ""));
        assertThat(listed).hasSize(1000);
        listed.addAll(bucket.list("many/", listed.get(999)));
        assertThat(listed).isEqualTo(keys);
        assertThat(bucket.list("many/", "many/2004")).isEmpty();
    }

    @Test
    void aMissingBucketIsNoMissingObject() {
        try (Bucket absent = open(new ObjectStoreOptions("absent", "", S3.endpoint(), "us-east-1"))) {
            everyCall(absent)
                    .forEach(call -> assertFails(Fault.MISSING_BUCKET, call).contains("/absent/", "Create it"));
        }
    }

    @Test
    void aWrongSecretIsDenied() {
        try (Bucket wrong = open(S3.options(""), () -> AwsBasicCredentials.create("test", "testsecret2"))) {
            everyCall(wrong).forEach(call -> assertFails(Fault.DENIED, call).contains("credentials are wrong"));
        }
    }

    @Test
    void missingCredentialsAreNamedAndFoundOnceTheyAreThere() throws Exception {
        try (Bucket late = open(S3.options("late/"), SystemPropertyCredentialsProvider.create())) {
            assertFails(Fault.DENIED, () -> late.list("", "")).contains("no credentials", "Set AWS_ACCESS_KEY_ID");
            withProperties("testsecret", () -> assertThat(late.list("", "")).isEmpty());
        }
    }

    @Test
    void theEnvironmentComesBeforeSystemProperties() throws Exception {
        withProperties("wrong", () -> assertThat(bucket.list("none/", "")).isEmpty());
    }

    @Test
    void aMissingRegionIsNamed() {
        try (Bucket nowhere = open(new ObjectStoreOptions(LocalS3.BUCKET, "", S3.endpoint(), null))) {
            assertFails(Fault.REFUSED, () -> nowhere.list("", "")).contains("no region", "AWS_REGION");
        }
    }

    private interface Check {
        void run() throws Exception;
    }

    private static void withProperties(String secret, Check check) throws Exception {
        System.setProperty("aws.accessKeyId", "test");
        System.setProperty("aws.secretAccessKey", secret);
        try {
            check.run();
        } finally {
            System.clearProperty("aws.accessKeyId");
            System.clearProperty("aws.secretAccessKey");
        }
    }
}
