package io.millrace.config;

import java.net.URI;
import org.jspecify.annotations.Nullable;

/**
 * Where in an S3-compatible service old messages go. It holds no secret.
 *
 * @param prefix empty, or a folder with a slash at its end and none at its start
 * @param endpoint without a slash at its end; absent for Amazon S3
 * @param region absent leaves it to the environment
 */
public record ObjectStoreOptions(
        String bucket,
        String prefix,
        @Nullable URI endpoint,
        @Nullable String region) {

    /** The URL of the folder. The region is no part of it, since correcting that moves no object. */
    public String place() {
        return (endpoint == null ? "s3:/" : endpoint.toString()) + "/" + bucket + "/" + prefix;
    }
}
