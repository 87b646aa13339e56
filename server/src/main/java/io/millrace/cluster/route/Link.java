package io.millrace.cluster.route;

import io.millrace.io.PeerLink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import java.util.Arrays;
import java.util.List;

/** A {@link PeerLink} on a wire. Frames leave in the order of the calls to {@link #send}, whichever shards make them. */
final class Link implements PeerLink, Wire.Traffic {
    private final String server;
    private final Wire wire;
    private final Outflow outflow;
    private final Listener listener;

    /** Guarded by the outflow's lock. */
    private final byte[] header = new byte[Wire.HEADER_BYTES];

    /** By shard; each uses only its own. */
    private final TurnEnd[] turnEnds;

    private final class TurnEnd implements Runnable {
        private final Runnable flush = outflow::flush;
        private boolean due;

        @Override
        public void run() {
            due = false;
            if (wire.shard().eventLoop().inEventLoop()) {
                flush.run();
            } else {
                wire.shard().execute(flush);
            }
        }
    }

    Link(String server, Wire wire, Listener listener, int shardCount) {
        this.server = server;
        this.wire = wire;
        this.outflow = wire.outflow();
        this.listener = listener;
        this.turnEnds = new TurnEnd[shardCount];
        Arrays.setAll(turnEnds, shard -> new TurnEnd());
    }

    @Override
    public String server() {
        return server;
    }

    @Override
    public void send(Shard from, List<Slice> parts) {
        long length = 0;
        for (int i = 0; i < parts.size(); i++) {
            length += parts.get(i).length();
        }
        if (length > MAX_FRAME_BYTES) {
            throw new IllegalArgumentException("a frame of " + length + " bytes is too large for a link");
        }
        synchronized (outflow) {
            Wire.putHeader(header, 0, (int) length);
            outflow.append(header, 0, header.length);
            for (int i = 0; i < parts.size(); i++) {
                Slice part = parts.get(i);
                outflow.append(part.array(), part.offset(), part.length());
            }
        }
        TurnEnd turnEnd = turnEnds[from.index()];
        if (!turnEnd.due) {
            turnEnd.due = true;
            from.atEndOfTurn(Shard.Phase.FLUSH, turnEnd);
        }
    }

    @Override
    public long unsentBytes() {
        return outflow.unsentBytes();
    }

    @Override
    public byte[] roomFor(int length) {
        return new byte[length];
    }

    @Override
    public void received(byte[] array, int length) {
        listener.received(this, array);
    }
}
