package io.millrace.s3;

import io.millrace.io.BucketException.Fault;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.ContainerCredentialsProvider;
import software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider;
import software.amazon.awssdk.auth.credentials.InstanceProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.ProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.SystemPropertyCredentialsProvider;
import software.amazon.awssdk.auth.credentials.WebIdentityTokenFileCredentialsProvider;
import software.amazon.awssdk.profiles.ProfileFileSupplier;
import software.amazon.awssdk.utils.SdkAutoCloseable;

/**
 * Credentials from the first source that has any, and from then on from that one. The SDK's own chain asks system
 * properties before the environment, and buries why it has found nothing in pages of class names.
 */
final class CredentialChain implements AwsCredentialsProvider, AutoCloseable {
    record Source(String name, AwsCredentialsProvider provider) {}

    private final List<Source> sources;
    private volatile @Nullable Source chosen;

    CredentialChain(Source... sources) {
        this.sources = List.of(sources);
    }

    static CredentialChain usual() {
        return new CredentialChain(
                new Source("environment", EnvironmentVariableCredentialsProvider.create()),
                new Source("system properties", SystemPropertyCredentialsProvider.create()),
                new Source("web identity", WebIdentityTokenFileCredentialsProvider.create()),
                new Source(
                        "profile",
                        ProfileCredentialsProvider.builder()
                                .profileFile(ProfileFileSupplier.defaultSupplier())
                                .build()),
                new Source("container", ContainerCredentialsProvider.builder().build()),
                new Source("instance", InstanceProfileCredentialsProvider.create()));
    }

    @Override
    public AwsCredentials resolveCredentials() {
        Source known = chosen;
        StringJoiner reasons = new StringJoiner("; ");
        for (Source source : known == null ? sources : List.of(known)) {
            try {
                AwsCredentials credentials = source.provider().resolveCredentials();
                chosen = source;
                return credentials;
            } catch (RuntimeException e) {
                reasons.add(source.name() + ": " + gist(e));
            }
        }
        throw new SetupException(
                Fault.DENIED,
                "there are no credentials (" + reasons + ")",
                "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the server an AWS profile or role");
    }

    /** The first sentence, without the dump of the profile file that may follow it. */
    private static String gist(RuntimeException failure) {
        return String.valueOf(failure.getMessage()).split("\\.(\\s|$)|: ProfileFile", 2)[0];
    }

    @Override
    public void close() {
        for (Source source : sources) {
            if (source.provider() instanceof SdkAutoCloseable closeable) {
                closeable.close();
            }
        }
    }
}
