package io.millrace.s3;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.http.AbortableInputStream;
import software.amazon.awssdk.http.SdkHttpResponse;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

/**
 * The body of a ranged GET. The store takes wrong or missing bytes for damage, so the headers must show where the body
 * lies in the object, and it may be short only where they show the object's end.
 */
final class RangeDownload implements Bucket.Download {
    private static final Pattern CONTENT_RANGE = Pattern.compile("bytes (\\d{1,18})-(\\d{1,18})/(\\d{1,18}|\\*)");

    private final Attempt attempt;
    private final AbortableInputStream body;
    /** Offsets in the body. */
    private final long start;

    private final long end;
    private final long size;
    private long at;

    private RangeDownload(Attempt attempt, AbortableInputStream body, long start, int length, long size) {
        this.attempt = attempt;
        this.body = body;
        this.start = Math.min(start, size);
        this.end = Math.min(start + length, size);
        this.size = size;
    }

    static RangeDownload empty(Attempt attempt) {
        return new RangeDownload(attempt, AbortableInputStream.create(InputStream.nullInputStream()), 0, 0, 0);
    }

    static RangeDownload of(Attempt attempt, ResponseInputStream<GetObjectResponse> answer, long position, int length)
            throws BucketException {
        GetObjectResponse response = answer.response();
        SdkHttpResponse http = response.sdkHttpResponse();
        AbortableInputStream body = AbortableInputStream.create(answer, answer);
        Long size = response.contentLength();
        String range = response.contentRange();
        String encoding = Objects.requireNonNullElse(response.contentEncoding(), "");
        Matcher span = CONTENT_RANGE.matcher(Objects.requireNonNullElse(range, ""));
        // Copying an object with other tools can leave it marked as aws-chunked, which it is not.
        boolean isPlain = encoding.matches("|identity|aws-chunked");
        if (isPlain && span.matches()) {
            long last = Long.parseLong(span.group(2));
            long count = last + 1 - position;
            boolean endsTheObject = span.group(3).equals(Long.toString(last + 1));
            if (Long.parseLong(span.group(1)) == position
                    && (count == length || (count >= 0 && count < length && endsTheObject))
                    && (size == null || size == count)) {
                return new RangeDownload(attempt, body, 0, length, count);
            }
        } else if (isPlain && range == null && size != null && isWholeObject(http)) {
            return new RangeDownload(attempt, body, position, length, size);
        }
        answer.abort();
        throw Failures.notS3(
                attempt,
                "HTTP " + http.statusCode() + " with the range " + Objects.requireNonNullElse(range, "missing")
                        + (isPlain ? "" : " and the encoding " + encoding) + ", for " + length + " bytes from "
                        + position);
    }

    /** HTTP lets a service ignore a range. A web server's page, which has no request id, must not pass for that. */
    private static boolean isWholeObject(SdkHttpResponse http) {
        return http.statusCode() == 200
                && http.firstMatchingHeader("x-amz-request-id").isPresent();
    }

    @Override
    public int read(byte[] into, int from, int length) throws BucketException {
        Objects.checkFromIndexSize(from, length, into.length);
        try {
            if (at < start) {
                body.skipNBytes(start - at);
                at = start;
            }
            int count = (int) Math.min(length, end - at);
            if (body.readNBytes(into, from, count) < count) {
                throw new EOFException("the connection ended within the object");
            }
            at += count;
            return count;
        } catch (IOException | RuntimeException e) {
            body.abort();
            throw Failures.of(attempt, e);
        }
    }

    /** Closing alone would read the rest, to use the connection again. */
    @Override
    public void close() {
        if (at < size) {
            body.abort();
            return;
        }
        try {
            body.close();
        } catch (IOException | RuntimeException e) {
            body.abort();
        }
    }
}
