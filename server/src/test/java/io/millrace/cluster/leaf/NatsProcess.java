package io.millrace.cluster.leaf;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A real nats-server on loopback, which ends when the other servers do. */
final class NatsProcess {
    private NatsProcess() {}

    /** Returns its client port, once it is ready. */
    static int start(String config, Path folder, Servers owner) throws IOException {
        int port = TestCluster.freePort();
        Path file = Files.writeString(folder.resolve("nats.conf"), "listen: \"127.0.0.1:" + port + "\"\n" + config);
        Path log = folder.resolve("nats.log");
        Process process = new ProcessBuilder(System.getProperty("nats.server", "nats-server"), "-c", file.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        owner.closedLater(() -> process.destroyForcibly().waitFor());
        Await.untilAsserted(() -> assertThat(log).content().contains("Server is ready"));
        return port;
    }
}
