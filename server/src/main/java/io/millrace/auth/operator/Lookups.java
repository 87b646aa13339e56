package io.millrace.auth.operator;

import io.millrace.auth.Host;
import io.millrace.auth.Refusal;
import io.millrace.io.Futures;
import io.millrace.jwt.KeyKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Fetches the JWTs of accounts, once at a time for each. Any thread may use it. */
final class Lookups {
    /** Anyone can sign a JWT for an account of their own invention, so what clients may cause is bounded. */
    private static final int MOST_AT_ONCE = 64;

    private static final int MOST_MISSES_A_SECOND = 64;

    /** Where JWTs are fetched from. It gives up by itself, and does not wait on the caller's thread. */
    interface Source {
        CompletableFuture<Optional<String>> fetch(String key);
    }

    private final Source source;
    private final TrustedAccounts trusted;
    private final Executor keeper;
    private final Host host;
    private final Map<String, CompletableFuture<Void>> underWay = new HashMap<>();
    private long second;
    private int misses;

    Lookups(Source source, TrustedAccounts trusted, Executor keeper, Host host) {
        this.source = source;
        this.trusted = trusted;
        this.keeper = keeper;
        this.host = host;
    }

    /** Completes when the account, and those that it imports from, have been looked for. */
    CompletableFuture<Void> forClient(String key) {
        return forClientAlone(key).thenCompose(done -> {
            TrustedAccount account = trusted.find(key);
            return account == null
                    ? CompletableFuture.completedFuture(null)
                    : CompletableFuture.allOf(account.exporters().stream()
                            .filter(exporter -> trusted.find(exporter) == null)
                            .map(this::fetch)
                            .toArray(CompletableFuture<?>[]::new));
        });
    }

    private synchronized CompletableFuture<Void> forClientAlone(String key) {
        boolean isBusy = underWay.size() >= MOST_AT_ONCE || missesThisSecond() >= MOST_MISSES_A_SECOND;
        return isBusy && !underWay.containsKey(key)
                ? CompletableFuture.failedFuture(new Refusal("too many unknown accounts are being looked up"))
                : fetch(key);
    }

    /** For a key that no client has named. It never fails. */
    synchronized CompletableFuture<Void> fetch(String key) {
        CompletableFuture<Void> lookup = underWay.get(key);
        if (lookup != null) {
            return lookup;
        } else if (!KeyKind.ACCOUNT.isKey(key)) {
            return CompletableFuture.completedFuture(null);
        }
        CompletableFuture<Void> done = new CompletableFuture<>();
        underWay.put(key, done);
        var unused = source.fetch(key)
                .thenAcceptAsync(found -> found.ifPresent(text -> merge(key, text)), keeper)
                .whenCompleteAsync(
                        (any, failure) -> {
                            if (failure != null) {
                                TrustedAccounts.warnOf(key, Futures.causeOf(failure));
                            }
                            finished(key);
                            done.complete(null);
                        },
                        keeper);
        return done;
    }

    private void merge(String key, String text) {
        try {
            trusted.merge(key, text.strip());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private synchronized void finished(String key) {
        underWay.remove(key);
        misses = missesThisSecond() + (trusted.find(key) == null ? 1 : 0);
    }

    private int missesThisSecond() {
        long now = host.now().getEpochSecond();
        if (now != second) {
            second = now;
            misses = 0;
        }
        return misses;
    }
}
