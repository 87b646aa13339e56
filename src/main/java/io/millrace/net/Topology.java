package io.millrace.net;

import java.util.List;

/**
 * What clients are told of the cluster.
 *
 * @param cluster its name; empty for a server that stands alone
 * @param connectUrls where clients can connect, as host:port
 */
public record Topology(String cluster, List<String> connectUrls) {
    public static final Topology ALONE = new Topology("", List.of());

    Topology without(List<String> urls) {
        return new Topology(
                cluster, connectUrls.stream().filter(url -> !urls.contains(url)).toList());
    }
}
