package io.millrace.cluster.leaf;

import java.util.concurrent.atomic.LongAdder;

/** Totals over all of a server's leaf connections, past and present. */
public final class LeafStats {
    public final LongAdder inMessages = new LongAdder();
    public final LongAdder inBytes = new LongAdder();
    public final LongAdder outMessages = new LongAdder();
    public final LongAdder outBytes = new LongAdder();
    public final LongAdder slowConsumers = new LongAdder();
    public final LongAdder staleConnections = new LongAdder();
}
