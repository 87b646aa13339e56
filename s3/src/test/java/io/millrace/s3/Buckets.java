package io.millrace.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.millrace.config.ObjectStoreOptions;
import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import java.util.Arrays;
import java.util.List;
import org.assertj.core.api.AbstractStringAssert;
import org.junit.jupiter.api.function.Executable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;

/** What the tests of a bucket share. */
final class Buckets {
    private Buckets() {}

    static Bucket open(ObjectStoreOptions options) {
        return new S3BucketProvider().open(options);
    }

    static Bucket open(ObjectStoreOptions options, Timeouts timeouts) {
        return new S3Bucket(options, timeouts, () -> S3Session.open(options, timeouts));
    }

    static Bucket open(ObjectStoreOptions options, AwsCredentialsProvider source) {
        return open(options, UploadChecksum.MD5, chainOf(source));
    }

    static Bucket open(ObjectStoreOptions options, UploadChecksum checksum, CredentialChain credentials) {
        return new S3Bucket(
                options, Timeouts.STANDARD, () -> new S3Session(options, Timeouts.STANDARD, checksum, credentials));
    }

    static CredentialChain chainOf(AwsCredentialsProvider source) {
        return new CredentialChain(new CredentialChain.Source("test", source));
    }

    static byte[] read(Bucket bucket, String key, long position, int length) throws BucketException {
        try (Bucket.Download download = bucket.get(key, position, length)) {
            byte[] bytes = new byte[length + 1];
            return Arrays.copyOf(bytes, download.read(bytes, 0, bytes.length));
        }
    }

    static List<Executable> everyCall(Bucket bucket) {
        return List.of(
                () -> bucket.put("k", new byte[2 << 20], 2 << 20),
                () -> read(bucket, "k", 0, 10),
                () -> bucket.delete("k"),
                () -> bucket.list("f/", ""));
    }

    /** Goes on with the message. */
    static AbstractStringAssert<?> assertFails(Fault fault, Executable call) {
        BucketException failure = assertThrows(BucketException.class, call);
        assertThat(failure.fault()).as(failure.getMessage()).isEqualTo(fault);
        return assertThat(failure.getMessage()).doesNotContain("testsecret").doesNotContain("\n");
    }

    static void assertNoThreadIsLeft() throws InterruptedException {
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().matches("(millrace-|sdk-|idle-connection).*")) {
                thread.join(10_000);
                assertThat(thread.getStackTrace()).as(thread.getName()).isEmpty();
            }
        }
    }
}
