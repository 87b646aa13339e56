package io.millrace.config;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who may connect, and the accounts that there are.
 *
 * @param accounts the global and the system account among them
 * @param token plain or a bcrypt hash
 * @param noAuthUser the name of the user that a client without credentials becomes
 * @param timeout how long a client has to authenticate
 */
public record AccessOptions(
        List<AccountOptions> accounts,
        String systemAccount,
        List<UserOptions> users,
        @Nullable String token,
        @Nullable String noAuthUser,
        Duration timeout,
        @Nullable OperatorOptions operator,
        @Nullable CalloutOptions callout) {

    /** Whether the server needs a key of its own, to speak with resolvers or callout services. */
    public boolean usesJwts() {
        return operator != null || callout != null;
    }

    /** Users in the system account alone do not close the server to others. */
    public boolean isOpen() {
        return token == null
                && !usesJwts()
                && (users.isEmpty()
                        || (accounts.size() == 2
                                && users.stream()
                                        .allMatch(user -> user.account().equals(systemAccount))));
    }

    /** Whether nobody gets in without a secret. */
    public boolean isGuarded() {
        return !isOpen()
                && noAuthUser == null
                && (operator == null || operator.sentinel().isEmpty())
                && users.stream()
                        .noneMatch(user -> !user.signs() && user.password().isEmpty());
    }

    @Override
    public String toString() {
        return "AccessOptions[accounts=" + accounts + ", users=" + users + "]";
    }
}
