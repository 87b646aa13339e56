package io.millrace.account;

import io.millrace.config.AccountOptions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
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
    private final Map<Account, Seats> seats = new ConcurrentHashMap<>();
    private String serverName = "";
    private String clusterName = "";

    /** Null until an account imports or maps something. */
    private @Nullable Sharing sharing;

    /** With {@code sharesInterest}, each keeps count of its subscriptions for other servers. */
    public Accounts(Mailboxes mailboxes, String systemAccount, boolean sharesInterest) {
        this.mailboxes = mailboxes;
        this.sharesInterest = sharesInterest;
        this.global = open(Account.GLOBAL);
        this.system = open(systemAccount);
    }

    /** Says where this is, for mappings and for what services are told. Call it before any account is defined. */
    public synchronized void locate(String server, String cluster) {
        serverName = server;
        clusterName = cluster;
    }

    /** The connections of an account that limits their number. */
    public Seats seatsOf(Account account) {
        return seats.computeIfAbsent(account, limited -> new Seats(limited, sharesInterest ? system : null));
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
        change(Map.of(account, Optional.of(options)));
        return account;
    }

    public synchronized void undefine(String name) {
        Account account = byName.get(name);
        if (account != null) {
            change(Map.of(account, Optional.empty()));
        }
    }

    /** Defines those, and undefines all others. */
    public synchronized void defineOnly(Collection<AccountOptions> all) {
        Map<Account, Optional<AccountOptions>> next = new LinkedHashMap<>();
        all.forEach(options -> next.put(open(options.name()), Optional.of(options)));
        defined().forEach(account -> next.putIfAbsent(account, Optional.empty()));
        change(next);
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

    /** Imports are settled once all have their options, so that none lapses halfway through a reload. */
    private void change(Map<Account, Optional<AccountOptions>> next) {
        List<Account> changed = new ArrayList<>();
        next.forEach((account, given) -> {
            AccountOptions options = given.orElse(null);
            if (account.setOptions(options)) {
                changed.add(account);
            }
            if (sharing == null
                    && options != null
                    && !(options.imports().isEmpty() && options.mappings().isEmpty())) {
                sharing = new Sharing(this, mailboxes, serverName, clusterName);
            }
        });
        if (sharing != null) {
            sharing.follow(changed);
        }
        changed.forEach(this::tell);
    }

    private void tell(Account account) {
        watchers.forEach(watcher -> watcher.accept(account));
    }
}
