package io.millrace.server;

import io.millrace.config.JetStreamOptions;
import io.millrace.config.ObjectStoreOptions;
import io.millrace.io.Bucket;
import java.io.IOException;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** What {@code io.millrace:millrace-s3} offers to the {@link ServiceLoader}. Internal. */
public interface BucketProvider {
    /** Returns at once and cannot fail: what is wrong with the options shows in the bucket's calls. */
    Bucket open(ObjectStoreOptions options);

    /** Looks for a provider only if the options name a bucket. */
    static @Nullable Bucket bucketOf(JetStreamOptions options) throws IOException {
        ObjectStoreOptions objectStore = options.objectStore();
        if (objectStore == null) {
            return null;
        }
        return ServiceLoader.load(BucketProvider.class, BucketProvider.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new IOException("object_store needs the S3 client; add the dependency"
                        + " io.millrace:millrace-s3, in the version of io.millrace:millrace"))
                .open(objectStore);
    }
}
