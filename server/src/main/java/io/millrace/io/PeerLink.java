package io.millrace.io;

import java.util.List;

/**
 * A direct connection to another server of the cluster, for consensus. It is apart from the route that carries
 * clients' messages, and is never paused for them. Frames arrive whole and in order until it closes.
 */
public interface PeerLink {
    int MAX_FRAME_BYTES = 256 << 20;

    /** Told of every link. One that replaces another to the same server opens only after that has closed. */
    interface Listener {
        /** Called on the first shard, before any of the link's frames arrive. */
        void opened(PeerLink link);

        /** Called on any one shard. The array is the listener's to keep. */
        void received(PeerLink link, byte[] frame);

        /** Called on the first shard, as soon as the other end is known to be gone. */
        void closed(PeerLink link);
    }

    /** The other server's name. */
    String server();

    /** Sends the parts, which are copied before this returns, as one frame when the calling shard's turn ends. */
    void send(Shard from, List<Slice> parts);

    /** Bytes that were sent and have not left yet. Any thread may ask. */
    long unsentBytes();
}
