package io.millrace.cluster.leaf;

/**
 * The server at the other end, as it introduced itself. What it did not say is empty.
 *
 * @param account its own name for the account that is joined
 */
record Peer(String name, String cluster, String account, String domain, boolean isHub, boolean takesHeaders) {
    /** The same for all connections from one leaf cluster, whose servers pass messages among themselves. */
    String origin(LeafWire wire) {
        // A cluster's name holds no space.
        String own = name + " " + account;
        return isHub ? own + " " + (wire.isAccepted() ? 0 : wire.id()) : cluster.isEmpty() ? own : cluster;
    }
}
