package io.millrace.net;

import java.util.List;

/**
 * What clients are told of the cluster.
 *
 * @param cluster its name; empty for a server that stands alone
 * @param dynamic the name was made up, since no server was given one
 * @param connectUrls where clients can connect, as host:port
 */
public record Topology(String cluster, boolean dynamic, List<String> connectUrls) {
    public static final Topology ALONE = new Topology("", false, List.of());
}
