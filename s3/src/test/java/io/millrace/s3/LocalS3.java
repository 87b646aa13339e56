package io.millrace.s3;

import io.millrace.config.ObjectStoreOptions;
import java.io.InputStream;
import java.net.URI;
import java.util.List;
import org.gaul.s3proxy.S3Proxy;
import org.gaul.s3proxy.auth.AuthenticationType;
import org.gaul.s3proxy.blobstore.BlobStore;
import org.gaul.s3proxy.nio2blob.TransientNio2BlobStore;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Object;

/** S3Proxy on loopback, with one bucket in memory. It checks signatures against the credentials that the pom sets. */
final class LocalS3 implements AutoCloseable {
    static final String BUCKET = "test";

    private final BlobStore objects = new TransientNio2BlobStore();
    private final S3Proxy proxy;

    LocalS3() {
        objects.createContainer(BUCKET);
        proxy = S3Proxy.builder()
                .blobStore(objects)
                .awsAuthentication(AuthenticationType.AWS_V4, "test", "testsecret")
                .endpoint(URI.create("http://127.0.0.1:0"))
                .stopTimeout(0)
                .build();
        try {
            proxy.start();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    URI endpoint() {
        return URI.create("http://127.0.0.1:" + proxy.getPort());
    }

    ObjectStoreOptions options(String prefix) {
        return new ObjectStoreOptions(BUCKET, prefix, endpoint(), "us-east-1");
    }

    /** Quicker than a request. */
    void addEmpty(String key) {
        objects.putBlob(
                PutObjectRequest.builder()
                        .bucket(BUCKET)
                        .key(key)
                        .contentLength(0L)
                        .build(),
                InputStream.nullInputStream());
    }

    /** At most a page. */
    List<String> keys() {
        return objects.list(BUCKET).contents().stream().map(S3Object::key).toList();
    }

    @Override
    public void close() throws Exception {
        proxy.stop();
        objects.close();
    }
}
