package io.millrace.cluster.route;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;

/**
 * How a server introduces itself. The range of versions comes first, and will in every version.
 *
 * @param forLink the dialling end wants a link, not a route
 * @param hasLinks it takes part in consensus
 * @param nonce for the other end to sign with its password
 */
record Hello(String id, String name, ClusterName cluster, boolean forLink, boolean hasLinks, String nonce) {

    static final int OLDEST_VERSION = 1;
    static final int NEWEST_VERSION = 1;

    /** The other end speaks none of this server's versions. */
    static final class Incompatible extends Exception {
        private static final long serialVersionUID = 1;

        Incompatible(long oldest, long newest) {
            super("route protocol versions " + oldest + " to " + newest + " and " + OLDEST_VERSION + " to "
                    + NEWEST_VERSION + " have none in common");
        }
    }

    /** Bytes that follow are for later versions. */
    static Hello read(ByteSource in) throws Incompatible {
        long oldest = in.getVarint();
        long newest = in.getVarint();
        if (oldest > NEWEST_VERSION || newest < OLDEST_VERSION) {
            throw new Incompatible(oldest, newest);
        }
        return new Hello(
                in.getSizedText(),
                in.getSizedText(),
                ClusterName.read(in),
                in.getByte() != 0,
                in.getByte() != 0,
                in.getSizedText());
    }

    ByteSink writeTo(ByteSink out) {
        out.putVarint(OLDEST_VERSION).putVarint(NEWEST_VERSION).putSized(id).putSized(name);
        cluster.writeTo(out).putByte(forLink ? 1 : 0).putByte(hasLinks ? 1 : 0);
        return out.putSized(nonce);
    }
}
