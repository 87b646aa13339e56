package io.millrace.config;

import io.millrace.config.AccountOptions.JetStreamLimits;
import org.jspecify.annotations.Nullable;

/** The rules of an account's jetstream setting. */
final class AccountJetStreamReader {
    private AccountJetStreamReader() {}

    /** Null if the account may not use JetStream. */
    static @Nullable JetStreamLimits read(Settings account) {
        return null;
    }
}
