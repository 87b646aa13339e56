package io.millrace.config;

import java.time.Duration;
import java.util.List;
import java.util.Set;

/** The rules of the authorization block, and those that tie it to the accounts. */
final class AccessOptionsReader {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(2);

    private final Settings settings;

    AccessOptionsReader(Settings settings) {
        this.settings = settings;
    }

    AccessOptions read() {
        Duration timeout = settings.duration(Key.AUTH_TIMEOUT, DEFAULT_TIMEOUT);
        if (settings.get(Key.OPERATOR) != null || settings.get(Key.TRUSTED_KEYS) != null) {
            return new OperatorOptionsReader(settings).read(timeout);
        }
        for (Key key :
                List.of(Key.RESOLVER, Key.RESOLVER_PRELOAD, Key.RESOLVER_PINNED_ACCOUNTS, Key.DEFAULT_SENTINEL)) {
            Setting given = settings.get(key);
            if (given != null) {
                throw given.mustBe("given together with an operator");
            }
        }
        UsersReader users = new UsersReader();
        AccountsReader accounts = new AccountsReader(settings, users);
        List<AccountOptions> defined = accounts.read();
        users.readList(settings, Key.AUTH_USERS, Key.AUTH_DEFAULT_PERMISSIONS, AccountOptions.GLOBAL);
        Setting noAuthUser = settings.nonEmpty(Key.NO_AUTH_USER);
        if (noAuthUser != null
                && users.all().stream().noneMatch(user -> user.name().equals(noAuthUser.text()))) {
            throw noAuthUser.mustBe("the name of one of the users");
        }
        Setting token = settings.get(Key.AUTH_TOKEN);
        readSingleUser(users);
        if (token != null && !users.all().isEmpty()) {
            throw token.position().error("a token cannot be given together with users");
        }
        return new AccessOptions(
                defined,
                accounts.systemAccount(),
                users.all(),
                token == null ? null : token.secret(),
                settings.text(Key.NO_AUTH_USER),
                timeout,
                null,
                CalloutOptionsReader.read(settings, defined));
    }

    private void readSingleUser(UsersReader users) {
        Setting name = settings.get(Key.AUTH_USER);
        Setting password = settings.get(Key.AUTH_PASSWORD);
        if (name == null && password != null) {
            throw password.mustBe("given together with a user");
        } else if (name != null && !users.all().isEmpty()) {
            throw name.position().error("a single user cannot be given together with a list of users");
        } else if (name != null) {
            users.add(name, password, AccountOptions.GLOBAL, Permissions.ALL, Set.of());
        }
    }
}
