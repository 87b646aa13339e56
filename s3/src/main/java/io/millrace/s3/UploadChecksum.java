package io.millrace.s3;

import java.net.URI;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.PutObjectResponse;

/** What the service checks an upload against. Both go in a plain header, since many services know no trailers. */
enum UploadChecksum {
    /** Costs next to nothing. But some services refuse its header, and some take a wrong one without a word. */
    CRC32C {
        @Override
        Predicate<PutObjectResponse> addTo(PutObjectRequest.Builder request, byte[] bytes, int length) {
            var crc = new java.util.zip.CRC32C();
            crc.update(bytes, 0, length);
            byte[] sum = ByteBuffer.allocate(Integer.BYTES)
                    .putInt((int) crc.getValue())
                    .array();
            String text = Base64.getEncoder().encodeToString(sum);
            request.checksumCRC32C(text);
            return response -> text.equals(response.checksumCRC32C());
        }
    },
    /** As old as S3. The ETag shows it, unless the service encrypts with managed keys. */
    MD5 {
        @Override
        Predicate<PutObjectResponse> addTo(PutObjectRequest.Builder request, byte[] bytes, int length) {
            MessageDigest md5;
            try {
                md5 = MessageDigest.getInstance("MD5");
            } catch (NoSuchAlgorithmException e) {
                throw new IllegalStateException(e);
            }
            md5.update(bytes, 0, length);
            byte[] sum = md5.digest();
            request.contentMD5(Base64.getEncoder().encodeToString(sum));
            String hex = HexFormat.of().formatHex(sum);
            return response ->
                    hex.equalsIgnoreCase(String.valueOf(response.eTag()).replace("\"", ""));
        }
    };

    /** The result tells whether an answer shows the same checksum. */
    abstract Predicate<PutObjectResponse> addTo(PutObjectRequest.Builder request, byte[] bytes, int length);

    static UploadChecksum bestFor(@Nullable URI endpoint) {
        return endpoint == null || endpoint.getHost().matches(".*\\.amazonaws\\.com(\\.cn)?") ? CRC32C : MD5;
    }
}
