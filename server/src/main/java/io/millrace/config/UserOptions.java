package io.millrace.config;

import java.util.Set;

/**
 * A user that the config names.
 *
 * @param name the public key, for one that {@code signs}
 * @param signs it proves itself with an NKey
 * @param password plain, a bcrypt hash, or empty for a user that has none
 * @param connectionTypes empty for any
 */
public record UserOptions(
        String name,
        boolean signs,
        String password,
        String account,
        Permissions permissions,
        Set<ConnectionType> connectionTypes) {
    public UserOptions(
            String name,
            String password,
            String account,
            Permissions permissions,
            Set<ConnectionType> connectionTypes) {
        this(name, false, password, account, permissions, connectionTypes);
    }

    /** Whether its name alone is not enough to log in as it. */
    boolean hasSecret() {
        return signs || !password.isEmpty();
    }

    @Override
    public String toString() {
        return "UserOptions[name=" + name + ", account=" + account + ", hidden]";
    }
}
