package io.millrace.auth.operator;

import io.millrace.account.Accounts;
import io.millrace.auth.Host;
import io.millrace.config.OperatorOptions;
import io.millrace.jwt.AccountClaims;
import io.millrace.jwt.InvalidJwt;
import io.millrace.jwt.Jwt;
import java.io.IOException;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The JWTs of the accounts that this server knows, kept in step with its folder and its {@link Accounts}. Any thread may
 * read it. Changes wait for the disk, so no shard makes any.
 */
final class TrustedAccounts {
    private static final Logger LOG = LoggerFactory.getLogger(TrustedAccounts.class);

    private final Map<String, TrustedAccount> byKey = new ConcurrentHashMap<>();
    private final OperatorOptions operator;
    private final Accounts accounts;
    private final @Nullable JwtFolder folder;
    private final Host host;
    private Runnable onChange = () -> {};

    /** Defines all that are in the folder or the preload. One that is not to be trusted is left out, with a warning. */
    TrustedAccounts(OperatorOptions operator, Accounts accounts, @Nullable JwtFolder folder, Host host)
            throws IOException {
        this.operator = operator;
        this.accounts = accounts;
        this.folder = folder;
        this.host = host;
        if (folder != null) {
            for (String key : folder.keys()) {
                try {
                    byKey.put(key, read(key, folder.read(key)));
                } catch (InvalidJwt e) {
                    warnOf(key, e);
                }
            }
        }
        for (Jwt<AccountClaims> jwt : operator.preload().values()) {
            try {
                TrustedAccount account = new TrustedAccount(jwt, operator);
                if (isLaterSecond(account) && !wasDeleted(account)) {
                    store(account);
                }
            } catch (InvalidJwt e) {
                warnOf(jwt.subject(), e);
            }
        }
        byKey.values().forEach(this::define);
    }

    static void warnOf(String key, Throwable problem) {
        LOG.warn(
                "The JWT of account {} is not used: {}",
                key,
                String.valueOf(problem.getMessage()).replaceAll("\\p{Cc}", "?"));
    }

    /** The task must not wait. */
    synchronized void onChange(Runnable task) {
        onChange = task;
    }

    @Nullable
    TrustedAccount find(String key) {
        return byKey.get(key);
    }

    Collection<TrustedAccount> all() {
        return byKey.values();
    }

    /** Throws {@link InvalidJwt} unless it is a trusted JWT of that account. */
    TrustedAccount read(String key, String text) {
        Jwt<AccountClaims> jwt = Jwt.read(text, AccountClaims.TYPE);
        if (!jwt.subject().equals(key)) {
            throw new InvalidJwt("subject does not match jwt content");
        }
        return new TrustedAccount(jwt, operator);
    }

    /** Takes what was pushed. Of two from the same second, the one that is pushed last counts. */
    synchronized void push(TrustedAccount account) throws IOException {
        TrustedAccount held = byKey.get(account.key());
        if (held != null && held.jwt().issuedAt() > account.jwt().issuedAt()) {
            throw new InvalidJwt("the server has a JWT of that account that was issued later");
        } else if (held == null || !held.jwt().text().equals(account.jwt().text())) {
            put(account);
        }
    }

    /** Takes what another server holds, if that is newer. */
    synchronized void merge(String key, String text) throws IOException {
        TrustedAccount held = byKey.get(key);
        if (held == null || !held.jwt().text().equals(text)) {
            TrustedAccount account = read(key, text);
            if (held == null ? !wasDeleted(account) : supersedes(account.jwt(), held.jwt())) {
                put(account);
            }
        }
    }

    /** All servers must settle a tie alike. The longer one wins, since a revocation makes a JWT longer. */
    private static boolean supersedes(Jwt<?> next, Jwt<?> held) {
        if (next.issuedAt() != held.issuedAt()) {
            return next.issuedAt() > held.issuedAt();
        }
        int longer = next.text().length() - held.text().length();
        return longer != 0 ? longer > 0 : next.text().compareTo(held.text()) > 0;
    }

    /** Takes a JWT of the preload that has been edited. Without a folder, the config is the truth, even if older. */
    synchronized void preload(TrustedAccount account) throws IOException {
        if (folder == null) {
            put(account);
        } else {
            push(account);
        }
    }

    synchronized void delete(String key) throws IOException {
        if (folder != null) {
            folder.delete(key);
        }
        if (byKey.remove(key) != null) {
            if (!isSystem(key)) {
                accounts.undefine(key);
            }
            changed(key);
        }
    }

    /** An activation has begun or ended. */
    synchronized void reconsiderImports() {
        byKey.values().stream()
                .filter(account -> !account.exporters().isEmpty())
                .forEach(this::define);
    }

    /** When {@link #reconsiderImports} is next due, in seconds since 1970. */
    Optional<Long> nextTurningPoint(long after) {
        return byKey.values().stream()
                .flatMap(TrustedAccount::turningPoints)
                .filter(at -> at > after)
                .min(Long::compare);
    }

    boolean isSystem(String key) {
        return key.equals(accounts.system().name());
    }

    private boolean isLaterSecond(TrustedAccount account) {
        TrustedAccount held = byKey.get(account.key());
        return held == null || account.jwt().issuedAt() > held.jwt().issuedAt();
    }

    /** A server that missed a deletion must not undo it. */
    private boolean wasDeleted(TrustedAccount account) throws IOException {
        Optional<String> deleted = folder == null ? Optional.empty() : folder.readDeleted(account.key());
        return deleted.isPresent()
                && Jwt.read(deleted.get(), AccountClaims.TYPE).issuedAt()
                        >= account.jwt().issuedAt();
    }

    private void put(TrustedAccount account) throws IOException {
        write(account);
        // Whoever finds the JWT is let into the account at once, so that must be defined first.
        define(account);
        byKey.put(account.key(), account);
        changed(account.key());
    }

    private void store(TrustedAccount account) throws IOException {
        write(account);
        byKey.put(account.key(), account);
    }

    private void write(TrustedAccount account) throws IOException {
        if (folder != null) {
            folder.write(account.key(), account.jwt().text());
        }
    }

    private void changed(String key) {
        byKey.values().stream().filter(other -> other.exporters().contains(key)).forEach(this::define);
        onChange.run();
    }

    private void define(TrustedAccount account) {
        Instant now = host.now();
        accounts.define(AccountTerms.of(account, isSystem(account.key()), byKey, now));
    }
}
