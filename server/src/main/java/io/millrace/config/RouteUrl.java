package io.millrace.config;

import org.jspecify.annotations.Nullable;

/**
 * Where another server listens for routes.
 *
 * @param host a name or an address, without brackets
 */
public record RouteUrl(String host, int port, @Nullable Credentials credentials) {
    /** As host:port, without the credentials. */
    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
