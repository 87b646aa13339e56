package io.millrace.config;

import java.util.Set;

/**
 * A service decides who comes in.
 *
 * @param issuer the key that signs its answers
 * @param account where it listens
 * @param authUsers the users that it is not asked about, such as its own
 * @param xkey the key that requests are sealed for, or empty
 * @param allowedAccounts the accounts whose configured users it is asked about; empty for all
 */
public record CalloutOptions(
        String issuer, String account, Set<String> authUsers, String xkey, Set<String> allowedAccounts) {

    /** Whether the server checks that configured user itself. */
    public boolean exempts(UserOptions user) {
        return authUsers.contains(user.name())
                || !(allowedAccounts.isEmpty()
                        || allowedAccounts.contains(user.account())
                        || user.account().equals(AccountOptions.GLOBAL));
    }
}
