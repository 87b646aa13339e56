package io.millrace.s3;

import static io.millrace.s3.Buckets.assertFails;
import static io.millrace.s3.Buckets.everyCall;
import static io.millrace.s3.Buckets.open;
import static io.millrace.s3.Buckets.read;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException.Fault;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a service in trouble says, or a proxy before it, or a server that is no S3 at all. */
@Timeout(60)
class OddAnswersTest {
    @AutoClose
    private final ScriptedService service = new ScriptedService();

    @AutoClose
    private final Bucket bucket = open(service.options());

    private String text(long position, int length) throws Exception {
        return new String(read(bucket, "k", position, length), UTF_8);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            503 | SlowDown                     | THROTTLED | throttling requests (HTTP 503 SlowDown: As scripted)
            429 |                              | THROTTLED | throttling requests (HTTP 429)
            503 |                              | OUTAGE    | the service is failing (HTTP 503)
            500 | InternalError                | OUTAGE    | the service is failing
            500 | NoSuchKey                    | OUTAGE    | the service is failing
            400 | ExpiredToken                 | DENIED    | wrong or expired
            403 |                              | DENIED    | Allow s3:GetObject
            403 | RequestTimeTooSkewed         | REFUSED   | clock
            403 | InvalidObjectState           | REFUSED   | archived
            400 | AuthorizationHeaderMalformed | REFUSED   | region
            404 |                              | REFUSED   | not that of an S3 service (HTTP 404)
            416 |                              | REFUSED   | not that of an S3 service (HTTP 416)
            307 |                              | REFUSED   | not that of an S3 service (HTTP 307)
            501 | NotImplemented               | REFUSED   | refuses the request (HTTP 501 NotImplemented
            """)
    void anErrorIsNamedAfterAtMostOneRetry(int status, String code, Fault fault, String words) {
        service.plays(request -> request.refuse(status, code));
        assertFails(fault, () -> text(0, 4)).contains("cannot read " + bucket.place() + "k: ", words);
        assertThat(service.requests).hasSizeBetween(1, 2);
    }

    @Test
    void aDenialNamesThePermission() {
        service.plays(request -> request.refuse(403, "AccessDenied", "Connection: close"));
        List<Executable> calls = everyCall(bucket);
        assertFails(Fault.DENIED, calls.get(0)).endsWith("Allow s3:PutObject");
        assertFails(Fault.DENIED, calls.get(1)).contains("Allow s3:GetObject, and s3:ListBucket");
        assertFails(Fault.DENIED, calls.get(2)).endsWith("Allow s3:DeleteObject");
        assertFails(Fault.DENIED, calls.get(3)).contains("Allow s3:ListBucket");
    }

    @Test
    void theRightRegionIsNamed() {
        service.plays(request -> request.refuse(301, "PermanentRedirect", "x-amz-bucket-region: eu-west-1"));
        assertFails(Fault.REFUSED, () -> text(0, 4)).contains("the bucket is in region eu-west-1");
    }

    @Test
    void anObjectIsNotMissingUntilAListingAgrees() {
        Map<Fault, ScriptedService.Script> listings = Map.of(
                Fault.MISSING_OBJECT, request -> request.list(null, "p/k2"),
                Fault.OUTAGE, request -> request.list(null, "p/k"),
                Fault.MISSING_BUCKET, request -> request.refuse(404, "NoSuchBucket"),
                Fault.REFUSED, request -> request.refuse(404, "NoSuchKey"));
        listings.forEach((fault, listing) -> {
            service.plays(request -> {
                if (request.isList()) {
                    listing.play(request);
                } else {
                    request.refuse(404, "NoSuchKey");
                }
            });
            assertFails(fault, () -> text(0, 4));
        });
    }

    @Test
    void onlyTheServiceCanSayThatThereIsNothingToDelete() throws Exception {
        service.plays(request -> request.refuse(404, "NoSuchKey"));
        bucket.delete("k");
        service.plays(request -> request.refuse(404, null));
        assertFails(Fault.REFUSED, () -> bucket.delete("k"));
    }

    @Test
    void anUploadIsPlainAndUnprovedIfTheAnswerShowsAnotherSum() throws Exception {
        service.plays(request -> {
            request.body();
            request.answer(200, "", "ETag: \"" + "0".repeat(32) + "\"");
        });
        assertThat(bucket.put("k", "hello!".getBytes(UTF_8), 5)).isFalse();
        ScriptedService.Request upload = service.requests.remove();
        assertThat(upload.line()).startsWith("PUT /test/p/k ");
        assertThat(upload.headers())
                .containsEntry("content-length", "5")
                .containsEntry("content-md5", "XUFAKrxLKna5cZ2REBfFkg==");
        assertThat(upload.headers().keySet()).noneMatch(name -> name.matches(".*(checksum|trailer|encoding).*"));
    }

    @Test
    void aServiceThatIgnoresTheRangeStillGivesTheRightBytes() throws Exception {
        service.plays(request -> request.answer(200, "0123456789", "x-amz-request-id: 1"));
        assertThat(text(0, 4)).isEqualTo("0123");
        assertThat(text(3, 4)).isEqualTo("3456");
        assertThat(text(8, 4)).isEqualTo("89");
        assertThat(text(12, 4)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"<html>Sign in first</html>", ""})
    void aWebPageIsNeitherAnObjectNorAnEmptyFolder(String page) {
        service.plays(request -> request.answer(200, page));
        assertFails(Fault.REFUSED, () -> text(0, 4)).contains("endpoint");
        assertFails(Fault.REFUSED, () -> bucket.list("", "")).contains("endpoint");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0123  | Content-Range: bytes 0-3/10 | X: another start
            23    | Content-Range: bytes 2-3/10 | X: short of the end
            23    | Content-Range: bytes 2-3/*  | X: short of an unknown end
            23456 | Content-Range: bytes 2-6/10 | X: too long
            23    | Content-Range: bytes 2-5/10 | X: a shorter body
            2345  | X: no range                 | x-amz-request-id: 1
            2345  | Content-Range: bytes 2-5/10 | Content-Encoding: gzip
            """)
    void anotherRangeThanWasAskedForIsRefused(String body, String range, String other) {
        service.plays(request -> request.answer(206, body, range, other));
        assertFails(Fault.REFUSED, () -> text(2, 4)).contains("for 4 bytes from 2");
    }

    @ParameterizedTest
    @CsvSource({"Content-Length: 4, ''", "Connection: close, ''", "Transfer-Encoding: chunked, 4"})
    void aBodyThatIsCutIsAnOutageAndNoShortObject(String framing, String chunk) {
        service.plays(request -> {
            request.begin(206, "Content-Range: bytes 0-3/4", framing);
            request.send((chunk.isEmpty() ? "" : chunk + "\r\n") + "01");
            request.socket().close();
        });
        assertFails(Fault.OUTAGE, () -> text(0, 4));
    }

    @Test
    void anEmptyPageIsNotTheEndIfItSaysSo() throws Exception {
        service.plays(request -> {
            if (request.line().contains("continuation-token=next")) {
                request.list(null, "p/f/2");
            } else {
                request.list("next");
            }
        });
        assertThat(bucket.list("f/", "f/1")).containsExactly("f/2");
    }

    @Test
    void aConnectionIsUsedAgainAndReplacedIfTheServiceHasClosedIt() throws Exception {
        service.plays(request -> request.answer(206, "01", "Content-Range: bytes 0-1/2"));
        assertThat(text(0, 2) + text(0, 2)).isEqualTo("0101");
        assertThat(service.connections).hasSize(1);
        service.connections.get(0).close();
        assertThat(text(0, 2)).isEqualTo("01");
    }
}
