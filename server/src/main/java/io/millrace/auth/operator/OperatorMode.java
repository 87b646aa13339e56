package io.millrace.auth.operator;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.auth.Authenticator;
import io.millrace.auth.Callouts;
import io.millrace.auth.Host;
import io.millrace.auth.Line;
import io.millrace.auth.Signatures;
import io.millrace.config.ConfigException;
import io.millrace.config.OperatorOptions;
import io.millrace.config.ResolverOptions;
import io.millrace.io.LocalDisk;
import io.millrace.io.Timer;
import io.millrace.jwt.AccountClaims;
import io.millrace.jwt.InvalidJwt;
import io.millrace.jwt.Jwt;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Puts the parts of operator mode together. */
public final class OperatorMode implements AutoCloseable {
    private static final long CLOSE_TIMEOUT_SECONDS = 5;

    /** Checks and stores the JWTs of accounts, in order of arrival. */
    private final ThreadPoolExecutor keeper = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            task -> new Thread(task, "millrace-resolver"),
            new ThreadPoolExecutor.DiscardPolicy());

    private final Host host;
    private final TrustedAccounts trusted;
    private final JwtUsers.Parts parts;
    private final Timer turningPoint;
    private final @Nullable WebSource web;
    private OperatorOptions options;
    /** The second up to which activations have been followed. The keeper's. */
    private long followedUntil;

    /** Defines the accounts of the preload and of the resolver's folder. */
    public OperatorMode(OperatorOptions options, Accounts accounts, Signatures signatures, Host host) {
        this.options = options;
        this.host = host;
        this.followedUntil = host.now().getEpochSecond();
        if (options.operators().stream().anyMatch(operator -> operator.hasExpired(host.now()))) {
            throw new ConfigException("the operator's JWT has expired");
        }
        trusted = load(options, accounts, host);
        turningPoint = host.shard().newTimer(() -> keeper.execute(this::followActivations));
        Line line = new Line(accounts.system(), host);
        new ClaimsService(options, trusted, line, keeper, host).start();
        web = options.resolver() instanceof ResolverOptions.Url url ? new WebSource(url) : null;
        Lookups.Source source = web != null ? web : key -> CompletableFuture.completedFuture(Optional.empty());
        if (options.resolver() instanceof ResolverOptions.Folder folder) {
            source = new PeerSource(folder, trusted, accounts.system(), line, keeper, host);
        }
        Lookups lookups = new Lookups(source, trusted, keeper, host);
        parts = new JwtUsers.Parts(accounts, trusted, lookups, signatures, new Callouts(host, signatures), host);
    }

    private static TrustedAccounts load(OperatorOptions options, Accounts accounts, Host host) {
        try {
            JwtFolder folder = options.resolver() instanceof ResolverOptions.Folder given
                    ? new JwtFolder(given, new LocalDisk())
                    : null;
            return new TrustedAccounts(options, accounts, folder, host);
        } catch (IOException e) {
            throw new ConfigException("cannot use the resolver's dir: " + e);
        }
    }

    /** {@code review} has all connections decided on anew. */
    public void start(Runnable review) {
        trusted.onChange(() -> {
            review.run();
            keeper.execute(this::followActivations);
        });
        keeper.execute(this::followActivations);
        var unused = parts.accounts().watch(this::lookUpIfUnknown);
    }

    /** A stream, an import or another server has named it. */
    private void lookUpIfUnknown(Account account) {
        if (!account.isDefined() || trusted.isSystem(account.name())) {
            keeper.execute(() -> {
                if (trusted.find(account.name()) == null) {
                    var unused = parts.lookups().fetch(account.name());
                }
            });
        }
    }

    private void followActivations() {
        long now = host.now().getEpochSecond();
        if (trusted.nextTurningPoint(followedUntil).filter(at -> at <= now).isPresent()) {
            trusted.reconsiderImports();
        }
        followedUntil = now;
        trusted.nextTurningPoint(now)
                .ifPresent(at -> host.shard()
                        .execute(() -> turningPoint.restart(TimeUnit.SECONDS.toNanos(at)
                                - host.shard().clock().epochNanos())));
    }

    /** Takes what has changed in the preload, and gives the rules of entry. */
    public Authenticator apply(OperatorOptions next, Duration timeout) {
        for (Jwt<AccountClaims> jwt : next.preload().values()) {
            if (!jwt.equals(options.preload().get(jwt.subject()))) {
                attempt(jwt.subject(), () -> trusted.preload(new TrustedAccount(jwt, next)));
            }
        }
        if (next.resolver() instanceof ResolverOptions.Memory) {
            options.preload().keySet().stream()
                    .filter(key -> !next.preload().containsKey(key))
                    .forEach(key -> attempt(key, () -> trusted.delete(key)));
        }
        options = next;
        return new JwtUsers(next, timeout, parts);
    }

    private interface Change {
        void make() throws IOException;
    }

    private static void attempt(String key, Change change) {
        try {
            change.make();
        } catch (IOException | InvalidJwt e) {
            TrustedAccounts.warnOf(key, e);
        }
    }

    /** Waits for a JWT that is being written, so that another server may use the folder. */
    @Override
    public void close() {
        keeper.shutdown();
        keeper.getQueue().clear();
        if (web != null) {
            web.close();
        }
        try {
            keeper.awaitTermination(CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
