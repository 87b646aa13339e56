package io.millrace.cluster.leaf;

import java.io.IOException;

class DomainTest extends DomainContract {
    @Override
    int startHub(String config) throws IOException {
        return servers.start(config).clientPort();
    }

    @Override
    int startLeaf(String config) throws IOException {
        return startHub(config);
    }
}
