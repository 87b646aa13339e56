package io.millrace.s3;

import io.millrace.config.ObjectStoreOptions;
import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import java.io.ByteArrayInputStream;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.core.sync.ResponseTransformer;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.PutObjectResponse;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** The requests that a {@link Bucket}'s calls come down to. Any thread may make them. */
final class S3Session implements AutoCloseable {
    /** The second is for a pooled connection that the service has closed. Waiting out a fault is the store's job. */
    private static final int ATTEMPTS = 2;

    private final ObjectStoreOptions options;
    private final UploadChecksum checksum;
    private final CredentialChain credentials;
    private final WatchedHttpClient http;
    private final S3Client client;

    static S3Session open(ObjectStoreOptions options, Timeouts timeouts) {
        return new S3Session(options, timeouts, UploadChecksum.bestFor(options.endpoint()), CredentialChain.usual());
    }

    S3Session(ObjectStoreOptions options, Timeouts timeouts, UploadChecksum checksum, CredentialChain credentials) {
        this.options = options;
        this.checksum = checksum;
        this.credentials = credentials;
        http = new WatchedHttpClient(timeouts);
        try {
            client = buildClient();
        } catch (RuntimeException e) {
            http.close();
            credentials.close();
            throw e;
        }
    }

    private S3Client buildClient() {
        return S3Client.builder()
                .httpClient(http)
                .region(regionOf(options))
                .credentialsProvider(credentials)
                .endpointOverride(options.endpoint())
                .forcePathStyle(options.endpoint() != null)
                .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false))
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                // A range has no checksum of the service's, and the store checks its own.
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .overrideConfiguration(all -> all.retryStrategy(AwsRetryStrategy.standardRetryStrategy().toBuilder()
                        .maxAttempts(ATTEMPTS)
                        .build()))
                .build();
    }

    private static Region regionOf(ObjectStoreOptions options) {
        try {
            return options.region() == null
                    ? new DefaultAwsRegionProviderChain().getRegion()
                    : Region.of(options.region());
        } catch (SdkClientException e) {
            throw new SetupException(
                    Fault.REFUSED,
                    "no region is known",
                    "Set object_store's region or AWS_REGION. Services without regions mostly take us-east-1");
        }
    }

    boolean put(String key, byte[] bytes, int length) {
        PutObjectRequest.Builder request =
                PutObjectRequest.builder().bucket(options.bucket()).key(options.prefix() + key);
        Predicate<PutObjectResponse> showsChecksum = checksum.addTo(request, bytes, length);
        // RequestBody.fromBytes would copy them.
        RequestBody body = RequestBody.fromContentProvider(
                () -> new ByteArrayInputStream(bytes, 0, length), length, "application/octet-stream");
        return showsChecksum.test(client.putObject(request.build(), body));
    }

    Bucket.Download get(String key, long position, int length) throws BucketException {
        Attempt attempt = Action.GET.on(options.place(), key);
        if (length == 0) {
            return RangeDownload.empty(attempt);
        }
        GetObjectRequest request = GetObjectRequest.builder()
                .bucket(options.bucket())
                .key(options.prefix() + key)
                .range("bytes=" + position + "-" + (position + length - 1))
                .build();
        try {
            // Without a timeout of its own, for which the SDK would keep a thread.
            return RangeDownload.of(
                    attempt,
                    client.getObject(request, ResponseTransformer.toInputStream(Duration.ZERO)),
                    position,
                    length);
        } catch (S3Exception answer) {
            if (Failures.says(answer, 416, "InvalidRange")) {
                return RangeDownload.empty(attempt);
            } else if (Failures.says(answer, 404, "NoSuchKey")) {
                throw confirmMissing(attempt, key);
            }
            throw answer;
        }
    }

    /** Messages are given up on this word, so a listing must agree, which also shows that the bucket is there. */
    private BucketException confirmMissing(Attempt attempt, String key) {
        try {
            if (list(key, "").contains(key)) {
                return attempt.failed(
                        Fault.OUTAGE, "the service lists the object, but does not find it", "Check the service");
            }
        } catch (BucketException | RuntimeException e) {
            return Failures.of(Action.LIST.on(options.place(), key), e);
        }
        return attempt.failed(
                Fault.MISSING_OBJECT,
                "the object is missing (HTTP 404 NoSuchKey)",
                "Find out what deleted it, and keep lifecycle rules that expire objects away from the prefix");
    }

    void delete(String key) {
        try {
            client.deleteObject(request -> request.bucket(options.bucket()).key(options.prefix() + key));
        } catch (S3Exception answer) {
            // Amazon S3 does not mind, but other services do.
            if (!Failures.says(answer, 404, "NoSuchKey")) {
                throw answer;
            }
        }
    }

    /** A page may be empty and yet not the last. */
    List<String> list(String folder, String after) throws BucketException {
        String token = null;
        while (true) {
            ListObjectsV2Response page = page(folder, after, token);
            List<String> keys = page.contents().stream()
                    .map(object -> String.valueOf(object.key()))
                    .filter(key -> key.startsWith(options.prefix() + folder))
                    .map(key -> key.substring(options.prefix().length()))
                    // Services that keep objects as files list their folders too.
                    .filter(key -> key.compareTo(after) > 0 && !key.endsWith("/"))
                    .toList();
            if (!keys.isEmpty() || Boolean.FALSE.equals(page.isTruncated())) {
                return keys;
            }
            String next = page.nextContinuationToken();
            if (next == null || next.equals(token)) {
                throw Failures.notS3(Action.LIST.on(options.place(), folder), "a list that neither ends nor goes on");
            }
            token = next;
        }
    }

    private ListObjectsV2Response page(String folder, String after, @Nullable String token) {
        return client.listObjectsV2(ListObjectsV2Request.builder()
                .bucket(options.bucket())
                .prefix(options.prefix() + folder)
                .startAfter(after.isEmpty() || token != null ? null : options.prefix() + after)
                .continuationToken(token)
                .build());
    }

    /** Ends the requests under way. */
    @Override
    public void close() {
        http.close();
        client.close();
        credentials.close();
    }
}
