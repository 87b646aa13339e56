package io.millrace.config;

import java.util.Set;

/**
 * A user that the config names.
 *
 * @param password plain, a bcrypt hash, or empty for a user that has none
 * @param connectionTypes empty for any
 */
public record UserOptions(
        String name, String password, String account, Permissions permissions, Set<ConnectionType> connectionTypes) {
    @Override
    public String toString() {
        return "UserOptions[name=" + name + ", account=" + account + ", hidden]";
    }
}
