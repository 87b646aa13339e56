package io.millrace.config;

import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.config.AccountOptions.Tier;
import org.jspecify.annotations.Nullable;

/** The rules of an account's jetstream setting. */
final class AccountJetStreamReader {
    private AccountJetStreamReader() {}

    /** Null if the account may not use JetStream. */
    static @Nullable JetStreamLimits read(Settings account) {
        Setting given = account.get(Key.ACCOUNT_JETSTREAM);
        if (given == null) {
            return null;
        } else if (!(given.node() instanceof Node.Block)) {
            return given.bool() ? JetStreamLimits.NONE : null;
        }
        Settings limits = account.nested(Section.ACCOUNT_JETSTREAM, given);
        return JetStreamLimits.of(new Tier(
                limit(limits, Key.ACCOUNT_MAX_MEMORY),
                limit(limits, Key.ACCOUNT_MAX_STORE),
                limit(limits, Key.ACCOUNT_MAX_STREAMS),
                limit(limits, Key.ACCOUNT_MAX_CONSUMERS),
                limit(limits, Key.ACCOUNT_MAX_ACK_PENDING),
                limit(limits, Key.ACCOUNT_MEMORY_PER_STREAM),
                limit(limits, Key.ACCOUNT_STORE_PER_STREAM),
                limits.bool(Key.ACCOUNT_MAX_BYTES_REQUIRED, false)));
    }

    private static long limit(Settings limits, Key key) {
        Setting given = limits.get(key);
        return given == null ? AccountOptions.NO_LIMIT : given.number(AccountOptions.NO_LIMIT, Long.MAX_VALUE);
    }
}
