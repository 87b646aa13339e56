package io.millrace.monitor;

import io.millrace.auth.Grant;
import io.millrace.config.AccountOptions;
import io.millrace.config.Permissions;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a client is told of itself. {@code expires} is the nanoseconds that its credentials have left. */
record UserInfo(
        String user,
        String account,
        String accountName,
        @OmitEmpty String userName,
        @OmitEmpty @Nullable Rights permissions,
        @OmitEmpty long expires) {
    record Rights(
            @Nullable Rules publish,
            @Nullable Rules subscribe,
            @OmitEmpty @Nullable Responses responses) {}

    record Rules(@OmitEmpty List<String> allow, @OmitEmpty List<String> deny) {}

    record Responses(int max, long ttl) {}

    static UserInfo of(Grant grant, Timestamp now) {
        Permissions given = grant.rules().permissions();
        Permissions.Responses responses = given.responses();
        Rights rights = new Rights(
                describe(given.publish()),
                describe(given.subscribe()),
                responses == null
                        ? null
                        : new Responses(responses.most(), responses.expiry().toNanos()));
        Instant expiry = grant.expiry();
        AccountOptions account = grant.account().options();
        return new UserInfo(
                grant.user(),
                grant.account().name(),
                account == null ? grant.account().name() : account.nameTag(),
                grant.terms().name(),
                given.equals(Permissions.ALL) ? null : rights,
                expiry == null
                        ? 0
                        : TimeUnit.NANOSECONDS.convert(
                                Duration.between(Instant.ofEpochSecond(0, now.epochNanos()), expiry)));
    }

    private static @Nullable Rules describe(Permissions.Rules rules) {
        return rules.equals(Permissions.Rules.ALL)
                ? null
                : new Rules(Objects.requireNonNullElse(rules.allow(), List.of()), rules.deny());
    }
}
