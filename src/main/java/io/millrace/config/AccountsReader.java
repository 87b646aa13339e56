package io.millrace.config;

import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.config.Node.Array;
import io.millrace.config.Node.Block;
import io.millrace.config.Node.Entry;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The rules of the accounts block. */
final class AccountsReader {
    private final Settings settings;
    private final UsersReader users;
    private final Map<String, AccountOptions> byName = new LinkedHashMap<>();

    AccountsReader(Settings settings, UsersReader users) {
        this.settings = settings;
        this.users = users;
    }

    String systemAccount() {
        Setting named = settings.nonEmpty(Key.SYSTEM_ACCOUNT);
        return named == null ? AccountOptions.SYSTEM : named.text();
    }

    List<AccountOptions> read() {
        Setting given = settings.get(Key.ACCOUNTS);
        if (given != null && given.node() instanceof Array) {
            given.items().forEach(name -> add(name.text(), name.position(), AccountOptions.plain(name.text(), null)));
        } else if (given != null && !given.isFalse()) {
            Block accounts = given.block();
            for (Entry entry : accounts.entries().values()) {
                if (!accounts.variables().contains(entry.key())) {
                    add(entry.key(), entry.keyAt(), account(entry));
                }
            }
        }
        Setting named = settings.nonEmpty(Key.SYSTEM_ACCOUNT);
        if (named != null && !byName.containsKey(named.text())) {
            throw named.mustBe("the name of an account in the accounts block");
        }
        byName.putIfAbsent(systemAccount(), AccountOptions.plain(systemAccount(), null));
        // JetStream is the global account's only while there are no others to share it with.
        JetStreamLimits global = byName.size() == 1 ? JetStreamLimits.NONE : null;
        byName.put(AccountOptions.GLOBAL, AccountOptions.plain(AccountOptions.GLOBAL, global));
        return List.copyOf(byName.values());
    }

    private void add(String name, Position at, AccountOptions account) {
        if (name.equals(AccountOptions.GLOBAL)) {
            throw at.error("\"$G\" is a reserved account");
        } else if (name.isEmpty() || name.matches(".*[\\s.*>].*")) {
            throw at.error("an account's name must be one token of a subject, without spaces, dots or wildcards");
        }
        byName.put(name, account);
    }

    private AccountOptions account(Entry entry) {
        Settings account = settings.nested(Section.ACCOUNT, Setting.of(entry));
        users.readList(account, Key.USERS, Key.DEFAULT_PERMISSIONS, entry.key());
        return new AccountOptions(entry.key(), AccountOptions.Limits.NONE, AccountJetStreamReader.read(account));
    }
}
