package io.millrace.s3;

import io.millrace.io.BucketException.Fault;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProviderChain;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider;
import software.amazon.awssdk.profiles.ProfileFileSupplier;

/** Credentials from the first source that has any. */
final class CredentialChain implements AwsCredentialsProvider, AutoCloseable {
    private final AwsCredentialsProviderChain chain;

    CredentialChain(AwsCredentialsProvider... sources) {
        chain = AwsCredentialsProviderChain.of(sources);
    }

    /** The SDK's own chain, but that would ask system properties before the environment. */
    static CredentialChain usual() {
        return new CredentialChain(
                EnvironmentVariableCredentialsProvider.create(),
                DefaultCredentialsProvider.builder()
                        .profileFile(ProfileFileSupplier.defaultSupplier())
                        .build());
    }

    @Override
    public AwsCredentials resolveCredentials() {
        try {
            return chain.resolveCredentials();
        } catch (RuntimeException e) {
            throw new SetupException(
                    Fault.DENIED,
                    "there are no credentials (" + e.getMessage() + ")",
                    "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the server an AWS profile or role");
        }
    }

    @Override
    public void close() {
        chain.close();
    }
}
