package io.millrace.store;

import io.millrace.sim.SimServer;
import java.util.function.Consumer;

/** Work for {@link PowerCuts} on streams of its own, whose state after a crash the model cannot foretell. */
interface SideWorkload {
    /** Does one round's work, and returns when it has been acknowledged. */
    void act(SimServer server);

    /** The check that a server must pass if it starts, an hour or a few later, on the disk as it is now. */
    Consumer<SimServer> promise();
}
