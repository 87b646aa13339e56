package io.millrace.net;

import java.util.List;

/**
 * What clients are told of the cluster.
 *
 * @param cluster its name; empty for a server that stands alone
 * @param connectUrls where clients can connect, as host:port
 * @param webSocketUrls the same for clients that use WebSocket
 */
public record Topology(String cluster, List<String> connectUrls, List<String> webSocketUrls) {
    public static final Topology ALONE = new Topology("", List.of());

    public Topology(String cluster, List<String> connectUrls) {
        this(cluster, connectUrls, List.of());
    }

    Topology without(List<String> urls) {
        return new Topology(
                cluster,
                connectUrls.stream().filter(url -> !urls.contains(url)).toList(),
                webSocketUrls.stream().filter(url -> !urls.contains(url)).toList());
    }
}
