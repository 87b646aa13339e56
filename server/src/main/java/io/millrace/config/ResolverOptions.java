package io.millrace.config;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;

/** Where the JWTs of accounts come from, besides the preload. */
public sealed interface ResolverOptions {
    Duration DEFAULT_TIMEOUT = Duration.ofMillis(1900);

    /** How long a lookup may take. */
    default Duration timeout() {
        return DEFAULT_TIMEOUT;
    }

    /** From nowhere else. */
    record Memory() implements ResolverOptions {}

    /** From a web server. An account's key is added to {@code base}, which ends in a slash and may hold a password. */
    record Url(URI base) implements ResolverOptions {
        @Override
        public String toString() {
            return "Url[host=" + base.getHost() + "]";
        }
    }

    /**
     * From pushes and from other servers, and kept in a folder.
     *
     * @param isFull it holds every account; a cache holds those that it has needed
     * @param limit the most JWTs in the folder
     * @param interval how often it compares what it holds with other servers
     */
    record Folder(
            boolean isFull,
            Path path,
            boolean allowDelete,
            boolean hardDelete,
            long limit,
            Duration interval,
            Duration timeout)
            implements ResolverOptions {}
}
