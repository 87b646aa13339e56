package io.millrace.auth;

import io.millrace.account.Account;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a connection has been admitted as.
 *
 * @param user as monitoring shows it; never a secret
 * @param expiry when the connection is to be closed
 */
public record Grant(
        Account account,
        String user,
        Rulebook rules,
        @Nullable Instant expiry) {}
