package io.millrace.s3;

import io.millrace.config.ObjectStoreOptions;
import io.millrace.io.Bucket;
import io.millrace.server.BucketProvider;

/** Opens buckets of Amazon S3, and of services that speak its protocol. */
public final class S3BucketProvider implements BucketProvider {
    /** For the {@link java.util.ServiceLoader}. */
    public S3BucketProvider() {}

    @Override
    public Bucket open(ObjectStoreOptions options) {
        return new S3Bucket(options, Timeouts.STANDARD, () -> S3Session.open(options, Timeouts.STANDARD));
    }
}
