package io.millrace.sim;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;

/** A simulated server with a bucket, and a stream S that keeps little on the disk. */
public final class TieredStream {
    public static final int MESSAGES = 200;

    public final Simulation simulation = new Simulation(1);
    public final SimBucket bucket = new SimBucket();
    public final SimServer server = new SimServer(simulation).withBucket(bucket);

    /** Starts the server, and moves most of {@link #MESSAGES} to the bucket if that works. */
    public TieredStream startAndFill() {
        server.start();
        server.call("STREAM.CREATE.S", Map.of("name", "S", "metadata", Map.of("millrace.local_bytes", "8192")));
        publish();
        return this;
    }

    public void publish() {
        IntStream.range(0, MESSAGES).forEach(number -> server.publish("S", "message " + number + ".".repeat(150)));
        runFor(Duration.ofSeconds(10));
    }

    public void runFor(Duration time) {
        simulation.runFor(time);
    }

    /** Stops the server, and copies its store to a real folder. */
    public void saveTo(Path folder) throws IOException {
        server.stop();
        for (Path file : server.disk().files(SimServer.STORE)) {
            Path copy = folder.resolve(SimServer.STORE.relativize(file));
            Files.createDirectories(copy.getParent());
            Files.write(copy, server.disk().content(file));
        }
    }
}
