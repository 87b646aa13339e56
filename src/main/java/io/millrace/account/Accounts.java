package io.millrace.account;

import io.millrace.config.AccountOptions;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A server's accounts, by name. An {@link Account} is never replaced; it may be undefined, as when only another server
 * knows of it or a reload has dropped it, and then nobody can join it. Any thread may use this.
 */
public final class Accounts {
    private final Mailboxes mailboxes;
    private final boolean sharesInterest;
    private final Map<String, Account> byName = new ConcurrentSkipListMap<>();
    private final List<Consumer<Account>> watchers = new CopyOnWriteArrayList<>();
    private final Account global;
    private final Account system;

    /** With {@code sharesInterest}, each keeps count of its subscriptions for other servers. */
    public Accounts(Mailboxes mailboxes, String systemAccount, boolean sharesInterest) {
        this.mailboxes = mailboxes;
        this.sharesInterest = sharesInterest;
        this.global = open(Account.GLOBAL);
        this.system = open(systemAccount);
    }

    public Account global() {
        return global;
    }

    public Account system() {
        return system;
    }

    /** In order of name. */
    public List<Account> defined() {
        return byName.values().stream().filter(Account::isDefined).toList();
    }

    /** Null unless it is defined. */
    public @Nullable Account find(String name) {
        Account account = byName.get(name);
        return account != null && account.isDefined() ? account : null;
    }

    /** Makes it, undefined, if need be. The name must not come from a client. */
    public synchronized Account open(String name) {
        Account account = byName.get(name);
        if (account == null) {
            account = new Account(name, mailboxes, sharesInterest);
            byName.put(name, account);
            tell(account);
        }
        return account;
    }

    public synchronized Account define(AccountOptions options) {
        Account account = open(options.name());
        setOptions(account, options);
        return account;
    }

    public synchronized void undefine(String name) {
        Account account = byName.get(name);
        if (account != null) {
            setOptions(account, null);
        }
    }

    /** Defines those, and undefines all others. */
    public synchronized void defineOnly(Collection<AccountOptions> all) {
        List<Account> kept = all.stream().map(this::define).toList();
        defined().stream().filter(account -> !kept.contains(account)).forEach(account -> setOptions(account, null));
    }

    /**
     * The watcher is shown every account at once, and again each time that one is made or its options change. It runs
     * under a lock, on whichever thread made the change, so it must not wait. The result ends the watch.
     */
    public synchronized Runnable watch(Consumer<Account> watcher) {
        watchers.add(watcher);
        byName.values().forEach(watcher);
        return () -> unwatch(watcher);
    }

    private synchronized void unwatch(Consumer<Account> watcher) {
        watchers.remove(watcher);
    }

    private void setOptions(Account account, @Nullable AccountOptions options) {
        if (account.setOptions(options)) {
            tell(account);
        }
    }

    private void tell(Account account) {
        watchers.forEach(watcher -> watcher.accept(account));
    }
}
