package io.millrace.s3;

import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import java.io.IOException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.SSLPeerUnverifiedException;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Names what the SDK throws as what it is. Nothing here says that an object is lost: that takes proof. */
final class Failures {
    private static final int MAX_CAUSES = 16;
    private static final String CHECK_THE_WAY = "Check the service, the network and object_store's endpoint";

    private static final Set<String> BAD_CREDENTIALS = Set.of(
            "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "TokenRefreshRequired");
    private static final Set<String> WRONG_REGION = Set.of(
            "PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion");
    private static final Set<String> SPOILT_ON_THE_WAY =
            Set.of("BadDigest", "XAmzContentSHA256Mismatch", "IncompleteBody", "RequestTimeout");

    private Failures() {}

    /** Whether the service itself answered so, and not a proxy that knows only statuses. */
    static boolean says(S3Exception answer, int status, String code) {
        return answer.statusCode() == status && codeOf(answer).equals(code);
    }

    static BucketException of(Attempt attempt, Throwable thrown) {
        Optional<BucketException> named = cause(thrown, BucketException.class);
        if (named.isPresent()) {
            return named.get();
        }
        BucketException failure = cause(thrown, SetupException.class)
                .map(setup -> attempt.failed(setup.fault, setup.problem, setup.remedy))
                .or(() -> cause(thrown, S3Exception.class).map(answer -> ofAnswer(attempt, answer)))
                .orElseGet(() -> withoutAnswer(attempt, thrown));
        failure.addSuppressed(thrown);
        return failure;
    }

    private static BucketException ofAnswer(Attempt attempt, S3Exception answer) {
        int status = answer.statusCode();
        String code = codeOf(answer);
        String said = " (" + quote(answer) + ")";
        if (code.equals("NoSuchBucket")) {
            return attempt.failed(
                    Fault.MISSING_BUCKET,
                    "the bucket does not exist" + said,
                    "Create it, or correct object_store's bucket and endpoint");
        } else if (answer.isThrottlingException() || code.startsWith("SlowDown")) {
            return attempt.failed(
                    Fault.THROTTLED,
                    "the service is throttling requests" + said,
                    "If it lasts, raise the service's limit, or use another prefix or bucket");
        } else if (BAD_CREDENTIALS.contains(code)) {
            return attempt.failed(
                    Fault.DENIED,
                    "access is denied, since the credentials are wrong or expired" + said,
                    "Correct them. They need " + attempt.action().permission);
        } else if (code.equals("RequestTimeTooSkewed")) {
            return attempt.failed(Fault.REFUSED, "the clocks differ too much" + said, "Set this machine's clock");
        } else if (code.equals("InvalidObjectState")) {
            return attempt.failed(
                    Fault.REFUSED,
                    "the object is archived" + said,
                    "Restore it, and keep lifecycle rules that archive away from the prefix");
        } else if (status == 401 || status == 403) {
            return attempt.failed(Fault.DENIED, "access is denied" + said, "Allow " + attempt.action().permission);
        } else if (WRONG_REGION.contains(code) || status == 301) {
            String region = Optional.ofNullable(answer.awsErrorDetails())
                    .map(AwsErrorDetails::sdkHttpResponse)
                    .flatMap(response -> response.firstMatchingHeader("x-amz-bucket-region"))
                    .map(name -> "region " + name)
                    .orElse("another region or at another endpoint");
            return attempt.failed(
                    Fault.REFUSED, "the bucket is in " + region + said, "Correct object_store's region or endpoint");
        } else if (SPOILT_ON_THE_WAY.contains(code) || status == 408) {
            return attempt.failed(Fault.OUTAGE, "the request did not arrive as it was sent" + said, CHECK_THE_WAY);
        } else if (status >= 500 && status != 501 && status != 507) {
            return attempt.failed(Fault.OUTAGE, "the service is failing" + said, CHECK_THE_WAY);
        } else if (code.isEmpty()) {
            return notS3(attempt, quote(answer));
        }
        return attempt.failed(
                Fault.REFUSED,
                "the service refuses the request" + said,
                "Check object_store, and the bucket's settings and quota");
    }

    static BucketException notS3(Attempt attempt, String answer) {
        return attempt.failed(
                Fault.REFUSED,
                "the answer is not that of an S3 service (" + answer + ")",
                "Check object_store's endpoint, and any proxy before it");
    }

    private static BucketException withoutAnswer(Attempt attempt, Throwable thrown) {
        Throwable root = causes(thrown).reduce(thrown, (outer, inner) -> inner);
        String reason = Objects.requireNonNullElse(root.getMessage(), root.toString());
        if (root instanceof WatchedHttpClient.GivenUpException) {
            return attempt.failed(Fault.OUTAGE, "the service is unreachable (" + reason + ")", CHECK_THE_WAY);
        } else if (causes(thrown)
                .anyMatch(each -> each instanceof CertificateException || each instanceof SSLPeerUnverifiedException)) {
            return attempt.failed(
                    Fault.REFUSED,
                    "the service's certificate is not trusted (" + reason + ")",
                    "Check object_store's endpoint, or add its authority to the JVM's trust store");
        } else if (root instanceof ClassNotFoundException) {
            return attempt.failed(
                    Fault.REFUSED,
                    "the S3 client lacks a class (" + reason + ")",
                    "Use a full JRE, or add the module that has the class to this one");
        } else if (root instanceof UnknownHostException) {
            return attempt.failed(Fault.OUTAGE, "the service's name is not found (" + reason + ")", CHECK_THE_WAY);
        } else if (causes(thrown).anyMatch(each -> each instanceof IOException)) {
            return attempt.failed(Fault.OUTAGE, "the service is unreachable (" + reason + ")", CHECK_THE_WAY);
        }
        return attempt.failed(
                Fault.REFUSED,
                "the S3 client failed (" + root + ")",
                "Check object_store's endpoint, and the AWS settings of the environment");
    }

    private static String codeOf(S3Exception answer) {
        AwsErrorDetails details = answer.awsErrorDetails();
        return details == null || details.errorCode() == null ? "" : details.errorCode();
    }

    private static String quote(S3Exception answer) {
        String code = codeOf(answer);
        String message = code.isEmpty() ? null : answer.awsErrorDetails().errorMessage();
        return ("HTTP " + answer.statusCode() + " " + code).strip() + (message == null ? "" : ": " + message);
    }

    private static Stream<Throwable> causes(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
    }

    private static <T> Optional<T> cause(Throwable thrown, Class<T> type) {
        return causes(thrown).filter(type::isInstance).map(type::cast).findFirst();
    }
}
