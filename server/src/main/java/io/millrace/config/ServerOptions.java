package io.millrace.config;

import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Everything a server is told at its start, checked and with defaults filled in.
 *
 * @param serverName null when the server goes by its id
 * @param tls for clients and for HTTPS; null when there is none
 * @param allowNonTls clients need not take it up
 * @param webSocket null when there is no WebSocket listener
 * @param monitor null when there is no HTTP listener
 * @param cluster null when there is no route listener
 * @param leaf null without a leafnodes block
 * @param defaultJsDomains by account
 * @param jetStream null when JetStream is off
 * @param notices lines for the log, such as the keys that have no effect
 */
public record ServerOptions(
        @Nullable String serverName,
        List<String> tags,
        Map<String, String> metadata,
        ClientOptions client,
        AccessOptions access,
        @Nullable TlsOptions tls,
        boolean allowNonTls,
        @Nullable WebSocketOptions webSocket,
        @Nullable MonitorOptions monitor,
        @Nullable ClusterOptions cluster,
        @Nullable LeafOptions leaf,
        Map<String, String> defaultJsDomains,
        @Nullable JetStreamOptions jetStream,
        LogOptions log,
        @Nullable Path pidFile,
        @Nullable Path portsFileDir,
        List<String> notices) {

    /**
     * Reads the text of a config file. The environment supplies variables, {@code MILLRACE_HOST} and the default store.
     *
     * @throws ConfigException naming the line and column of the first problem
     */
    public static ServerOptions parse(String config, Map<String, String> environment) {
        Settings settings = new Settings(environment);
        settings.readText(config);
        return settings.toOptions();
    }

    /** The users without a secret, other than {@code no_auth_user}, if any listener maps certificates to them. */
    public Set<String> usersProvedByCertificate() {
        LeafOptions.Listener leaves = leaf == null ? null : leaf.listener();
        boolean isMapped = maps(tls)
                || (webSocket != null && maps(webSocket.tls()))
                || (leaves != null && leaves.users().isEmpty() && maps(leaves.tls()));
        Set<String> names = new HashSet<>();
        for (UserOptions user : access.users()) {
            if (isMapped && !user.hasSecret() && !user.name().equals(access.noAuthUser())) {
                names.add(user.name());
            }
        }
        return names;
    }

    private static boolean maps(@Nullable TlsOptions block) {
        return block != null && block.verifyAndMap();
    }
}
