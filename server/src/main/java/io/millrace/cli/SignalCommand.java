package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;

/**
 * {@code --signal name[=pid or pid file]}: signals a running server. Java can send only TERM and KILL, so the work is
 * done by the script that the launcher runs in place of a JVM.
 */
final class SignalCommand {
    private SignalCommand() {}

    static void run(String request) throws IOException {
        run(request, "/proc");
    }

    /** Without a pid in the request, the server is looked for in the folder of processes. */
    static void run(String request, String processes) throws IOException {
        Process shell = new ProcessBuilder("sh", "-c", script(), "millrace", request, processes)
                .redirectErrorStream(true)
                .start();
        String complaint = new String(shell.getInputStream().readAllBytes(), UTF_8).strip();
        if (shell.onExit().join().exitValue() != 0) {
            throw new IOException(complaint);
        }
    }

    private static String script() throws IOException {
        try (InputStream script = Objects.requireNonNull(SignalCommand.class.getResourceAsStream("signal.sh"))) {
            return new String(script.readAllBytes(), UTF_8);
        }
    }
}
