package io.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A main class in a process of its own, for what only a process has: signals, an exit status, a sudden death. */
public final class ChildJvm implements AutoCloseable {
    private final Process process;
    private final BufferedReader output;

    /** The process gets no environment but that one. */
    public ChildJvm(Map<String, String> environment, Class<?> main, String... args) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = new ArrayList<>(
                List.of(java, "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(args));
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().clear();
        builder.environment().putAll(environment);
        process = builder.start();
        output = process.inputReader(UTF_8);
    }

    public long pid() {
        return process.pid();
    }

    /** Skips output up to a line that has that part. */
    public String awaitLine(String part) {
        return output.lines()
                .filter(line -> line.contains(part))
                .findFirst()
                .orElseThrow(() -> new AssertionError("the output ended without: " + part));
    }

    public int awaitClientPort() {
        String line = awaitLine("Listening for client connections on 127.0.0.1:");
        return Integer.parseInt(line.substring(line.lastIndexOf(':') + 1));
    }

    /** Waits for the output to end. */
    public List<String> remainingLines() {
        return output.lines().toList();
    }

    public int exitStatus() {
        return process.onExit().join().exitValue();
    }

    /** As {@code kill -9} does. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }
}
