package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.config.ConfigException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;

/** {@code --signal name[=pid or pid file]}: signals a running server. */
final class SignalCommand {
    private static final int MAX_PID_FILE_BYTES = 64;

    private SignalCommand() {}

    static void run(String request) throws IOException {
        String[] nameAndTarget = request.split("=", 2);
        String signal = switch (nameAndTarget[0]) {
            case "stop" -> "KILL";
            case "quit" -> "INT";
            case "term" -> "TERM";
            case "reopen" -> "USR1";
            case "ldm" -> "USR2";
            case "reload" -> "HUP";
            default ->
                throw new ConfigException(
                        "unknown signal \"" + nameAndTarget[0] + "\"; use stop, quit, term, ldm, reopen or reload");
        };
        send(signal, nameAndTarget.length == 2 ? pid(nameAndTarget[1]) : onlyOne(runningServers()));
    }

    static long pid(String target) throws IOException {
        String text = target;
        if (!target.matches("-?[0-9]*")) {
            try (InputStream file = new FileInputStream(target)) {
                text = new String(file.readNBytes(MAX_PID_FILE_BYTES), UTF_8).strip();
            }
        }
        // Zero and negative numbers would signal whole groups of processes.
        if (!text.matches("[1-9][0-9]{0,8}")) {
            throw new ConfigException("\"" + target + "\" is neither a process id nor a file that holds one");
        }
        return Long.parseLong(text);
    }

    static long onlyOne(List<Long> servers) {
        if (servers.size() != 1) {
            throw new ConfigException(
                    servers.isEmpty()
                            ? "no Millrace server is running"
                            : "several servers are running, so name one with =<pid>: " + servers);
        }
        return servers.get(0);
    }

    private static List<Long> runningServers() {
        return ProcessHandle.allProcesses()
                .filter(process -> !process.equals(ProcessHandle.current()) && runsMillrace(process.info()))
                .map(ProcessHandle::pid)
                .toList();
    }

    private static boolean runsMillrace(ProcessHandle.Info process) {
        List<String> arguments = Arrays.asList(process.arguments().orElse(new String[0]));
        int jarAt = arguments.indexOf("-jar") + 1;
        return jarAt > 0 && jarAt < arguments.size() && arguments.get(jarAt).endsWith("millrace.jar");
    }

    /** Java can send only TERM and KILL, and every shell has a kill command built in. */
    private static void send(String signal, long pid) throws IOException {
        Process kill = new ProcessBuilder("sh", "-c", "kill -s " + signal + " " + pid)
                .redirectErrorStream(true)
                .start();
        String complaint = new String(kill.getInputStream().readAllBytes(), UTF_8).strip();
        if (kill.onExit().join().exitValue() != 0) {
            throw new IOException("cannot signal process " + pid + ": " + complaint);
        }
    }
}
