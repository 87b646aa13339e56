package io.millrace.cluster.leaf;

import java.io.IOException;

/** Runs in the interop profile, with the program that the property {@code nats.server} names. */
class NatsHubInterop extends DomainTest {
    @Override
    int startHub(String config) throws IOException {
        return NatsProcess.start(config, folder, servers);
    }

    @Override
    int startLeaf(String config) throws IOException {
        return servers.start(config).clientPort();
    }
}
