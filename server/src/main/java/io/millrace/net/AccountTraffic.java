package io.millrace.net;

import java.util.concurrent.atomic.LongAdder;

/** What the clients of one account have done on this server. Any thread may read it. */
public final class AccountTraffic {
    final LongAdder connections = new LongAdder();
    final LongAdder inMessages = new LongAdder();
    final LongAdder inBytes = new LongAdder();
    final LongAdder outMessages = new LongAdder();
    final LongAdder outBytes = new LongAdder();
    final LongAdder slowConsumers = new LongAdder();

    AccountTraffic() {}

    public long connections() {
        return connections.sum();
    }

    public ClientReport.Traffic totals() {
        return new ClientReport.Traffic(inMessages.sum(), inBytes.sum(), outMessages.sum(), outBytes.sum());
    }

    public long slowConsumers() {
        return slowConsumers.sum();
    }
}
