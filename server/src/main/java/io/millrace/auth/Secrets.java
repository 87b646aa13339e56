package io.millrace.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import at.favre.lib.crypto.bcrypt.BCrypt;
import at.favre.lib.crypto.bcrypt.LongPasswordStrategies;
import io.millrace.config.Credentials;
import io.millrace.io.ByteSink;
import io.millrace.io.Sha256;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Compares passwords and tokens in constant time. Bcrypt runs on threads of its own, and the right password is
 * remembered as a salted digest, so that a flood of wrong ones holds up no user who has connected before. Any thread
 * may use it.
 */
public final class Secrets implements AutoCloseable {
    private static final int MOST_WAITING = 64;
    private static final int MOST_REMEMBERED = 100_000;
    private static final BCrypt.Verifyer VERIFIER =
            BCrypt.verifyer(BCrypt.Version.VERSION_2A, LongPasswordStrategies.none());

    private record Attempt(String hash, String digestOfGiven) {}

    private final byte[] salt = new byte[16];
    private final Map<String, byte[]> provedByHash = new ConcurrentHashMap<>();

    /** Clients that come at once with one password, as after a restart, share one check. */
    private final Map<Attempt, CompletableFuture<Boolean>> underWay = new ConcurrentHashMap<>();

    private final ThreadPoolExecutor hashing;

    public Secrets() {
        new SecureRandom().nextBytes(salt);
        int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
        hashing = new ThreadPoolExecutor(
                threads,
                threads,
                10,
                TimeUnit.SECONDS,
                new ArrayBlockingQueue<>(MOST_WAITING * threads),
                task -> new Thread(task, "millrace-bcrypt"));
        hashing.allowCoreThreadTimeOut(true);
    }

    /** {@code expected} is plain or a bcrypt hash. It fails with a {@link Refusal} while too many are waiting. */
    public CompletableFuture<Boolean> matches(String expected, String given) {
        if (!Credentials.isBcrypt(expected)) {
            return completedFuture(MessageDigest.isEqual(digest(expected), digest(given)));
        }
        if (isProved(expected, given)) {
            return completedFuture(true);
        }
        Attempt attempt = new Attempt(expected, HexFormat.of().formatHex(digest(given)));
        try {
            CompletableFuture<Boolean> result = underWay.computeIfAbsent(
                    attempt,
                    any -> CompletableFuture.supplyAsync(
                            () -> isProved(expected, given) || prove(expected, given), hashing));
            return result.whenComplete((any, failure) -> underWay.remove(attempt, result));
        } catch (RejectedExecutionException e) {
            return CompletableFuture.failedFuture(new Refusal(null, "too many passwords are waiting to be checked"));
        }
    }

    private boolean isProved(String hash, String given) {
        return MessageDigest.isEqual(provedByHash.get(hash), digest(given));
    }

    private boolean prove(String hash, String given) {
        boolean matches = VERIFIER.verify(given.getBytes(UTF_8), hash.getBytes(UTF_8)).verified;
        if (matches && provedByHash.size() < MOST_REMEMBERED) {
            provedByHash.put(hash, digest(given));
        }
        return matches;
    }

    private byte[] digest(String secret) {
        return Sha256.newDigest().digest(new ByteSink(64).put(salt).put(secret).toBytes());
    }

    @Override
    public void close() {
        hashing.shutdownNow();
    }
}
