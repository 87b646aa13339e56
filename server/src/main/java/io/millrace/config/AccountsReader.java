package io.millrace.config;

import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.config.AccountOptions.Limits;
import io.millrace.config.AccountOptions.MessageTrace;
import io.millrace.config.Node.Array;
import io.millrace.config.Node.Block;
import io.millrace.config.Node.Entry;
import io.millrace.subject.Subjects;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The rules of the accounts block. */
final class AccountsReader {
    private final Settings settings;
    private final UsersReader users;
    private final SharingReader sharing = new SharingReader();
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
        if (Objects.requireNonNull(byName.get(systemAccount())).jetStream() != null) {
            throw Objects.requireNonNull(given).position().error("the system account cannot have JetStream");
        }
        // JetStream is the global account's only while there are no others to share it with.
        JetStreamLimits global = byName.size() == 1 ? JetStreamLimits.NONE : null;
        byName.put(
                AccountOptions.GLOBAL,
                AccountOptions.plain(AccountOptions.GLOBAL, global)
                        .withMappings(MappingsReader.read(settings, Key.MAPPINGS)));
        sharing.check(byName);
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
        return new AccountOptions(
                entry.key(),
                limits(account),
                AccountJetStreamReader.read(account),
                sharing.exports(account),
                sharing.imports(account, entry.key()),
                MappingsReader.read(account, Key.ACCOUNT_MAPPINGS),
                messageTrace(account),
                null);
    }

    private static Limits limits(Settings account) {
        Setting block = account.get(Key.ACCOUNT_LIMITS);
        if (block == null) {
            return Limits.NONE;
        }
        Settings given = account.nested(Section.ACCOUNT_LIMITS, block);
        return new Limits(
                limit(given, Key.ACCOUNT_MAX_CONNECTIONS),
                limit(given, Key.ACCOUNT_MAX_SUBSCRIPTIONS),
                limit(given, Key.ACCOUNT_MAX_PAYLOAD),
                limit(given, Key.ACCOUNT_MAX_LEAF_NODES));
    }

    /** Zero allows none. */
    private static long limit(Settings limits, Key key) {
        Setting given = limits.get(key);
        return given == null
                ? AccountOptions.NO_LIMIT
                : Math.max(AccountOptions.NO_LIMIT, given.number(Integer.MIN_VALUE, Integer.MAX_VALUE));
    }

    private static @Nullable MessageTrace messageTrace(Settings account) {
        Setting trace = account.get(Key.MESSAGE_TRACE);
        if (trace == null) {
            return null;
        }
        Settings given = trace.node() instanceof Block ? account.nested(Section.MESSAGE_TRACE, trace) : null;
        Setting destination = given == null ? trace : given.get(Key.TRACE_DESTINATION);
        if (destination == null || !Subjects.isValidLiteral(destination.text())) {
            throw trace.mustBe("given a destination without wildcards");
        }
        Setting sampling = given == null ? null : given.get(Key.TRACE_SAMPLING);
        return new MessageTrace(destination.text(), sampling == null ? 100 : SharingReader.percent(sampling, 1));
    }
}
