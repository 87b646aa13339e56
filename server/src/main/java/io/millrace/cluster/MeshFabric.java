package io.millrace.cluster;

import io.millrace.cluster.hosting.Fabric;
import io.millrace.cluster.route.Mesh;
import io.millrace.cluster.route.SeedState;
import java.util.concurrent.CompletableFuture;

/** The real routes, as JetStream sees them. */
public record MeshFabric(Mesh mesh) implements Fabric {
    @Override
    public String clusterName() {
        return mesh.topology().cluster();
    }

    @Override
    public SeedState seeds() {
        return mesh.seeds();
    }

    @Override
    public CompletableFuture<Void> interestKnownEverywhere() {
        return mesh.interestKnownEverywhere();
    }
}
