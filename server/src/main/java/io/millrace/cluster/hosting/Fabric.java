package io.millrace.cluster.hosting;

import io.millrace.cluster.route.SeedState;
import java.util.concurrent.CompletableFuture;

/** What JetStream needs of the routes, which a simulation replaces. Any thread may call it. */
public interface Fabric {
    String clusterName();

    SeedState seeds();

    /** Completes, on any thread, when the other servers know of the subscriptions made and ended here so far. */
    CompletableFuture<Void> interestKnownEverywhere();
}
