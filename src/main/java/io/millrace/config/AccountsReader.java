package io.millrace.config;

import io.millrace.config.Node.Block;
import io.millrace.config.Node.Entry;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The rules of the accounts block, which may hold only the system account. */
final class AccountsReader {
    private static final String GLOBAL = "$G";

    private final Settings settings;

    AccountsReader(Settings settings) {
        this.settings = settings;
    }

    SystemAccount read() {
        Setting named = settings.nonEmpty(Key.SYSTEM_ACCOUNT);
        String name = named == null ? SystemAccount.DEFAULT.name() : named.text();
        Setting given = settings.get(Key.ACCOUNTS);
        Block accounts = given == null || given.isFalse() ? Block.empty() : given.block();
        for (Entry account : accounts.entries().values()) {
            if (account.key().equals(GLOBAL)
                    || !(account.key().equals(name) || accounts.variables().contains(account.key()))) {
                throw account.keyAt()
                        .error("account \"" + account.key() + "\" is not supported yet; only the system account is");
            }
        }
        Entry system = accounts.entries().get(name);
        if (system != null) {
            return new SystemAccount(name, users(settings.nested(Section.ACCOUNT, Setting.of(system))));
        } else if (named != null) {
            throw named.mustBe("the name of an account in the accounts block");
        }
        return SystemAccount.DEFAULT;
    }

    private static List<Credentials> users(Settings account) {
        Setting given = account.get(Key.USERS);
        Map<String, Credentials> byName = new LinkedHashMap<>();
        for (Setting item : given == null ? List.<Setting>of() : given.items()) {
            Settings user = account.nested(Section.USER, item);
            Setting name = user.get(Key.USER);
            if (name == null) {
                throw item.mustBe("a block with user and password");
            } else if (byName.put(name.text(), name.withPassword(user.get(Key.PASSWORD))) != null) {
                throw name.mustBe("different for each user");
            }
        }
        return List.copyOf(byName.values());
    }
}
