package io.millrace.net;

import io.millrace.account.Account;
import io.millrace.account.Mailboxes;
import io.millrace.config.Credentials;
import io.millrace.config.SystemAccount;
import io.millrace.protocol.Login;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A server's accounts, and who belongs in which. Any thread may use it. */
public final class Accounts {
    private record User(Credentials credentials, Account account) {}

    private final Account global;
    private final Account system;
    private final List<User> users;

    public Accounts(SystemAccount options, Mailboxes mailboxes) {
        global = new Account(Account.GLOBAL, mailboxes);
        system = new Account(options.name(), mailboxes);
        users = options.users().stream()
                .map(credentials -> new User(credentials, system))
                .toList();
    }

    /** For clients without credentials. */
    public Account global() {
        return global;
    }

    public Account system() {
        return system;
    }

    public List<Account> all() {
        return List.of(global, system);
    }

    /** Without any, credentials are ignored. */
    public boolean hasUsers() {
        return !users.isEmpty();
    }

    /** Null if the credentials are wrong. Every user is tried, so that the time taken does not tell which exist. */
    @Nullable
    Account admit(Login login) {
        if (users.isEmpty() || login.equals(Login.NONE)) {
            return global;
        }
        Credentials presented = new Credentials(login.user(), login.password());
        Account admitted = null;
        for (User user : users) {
            if (user.credentials.matches(presented)) {
                admitted = user.account;
            }
        }
        return admitted;
    }
}
