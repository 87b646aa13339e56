package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the manual's shell examples against one server, as a reader would, with the {@code nats} CLI from the PATH. A
 * command must print the comment that follows it or, if it has none, succeed.
 */
@Timeout(300)
class ManualExamplesInterop {
    private static final Pattern SHELL_BLOCK = Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL);

    @TempDir
    Path folder;

    @Test
    void theExamplesPrintWhatThePagesSay() throws Exception {
        List<String> lines = new ArrayList<>();
        for (String page : List.of("dead-letters.md", "ordering.md", "troubleshooting.md")) {
            List<String> commands = commandsIn(Path.of("docs", page));
            assertThat(commands).as(page).isNotEmpty();
            lines.addAll(commands);
        }
        try (ChildJvm server = new ChildJvm(
                Map.of(),
                Main.class,
                "-js",
                "-p",
                "-1",
                "-sd",
                folder.resolve("store").toString())) {
            int port = server.awaitClientPort();
            for (String line : lines) {
                String[] parts = line.split("\\s+# ", 2);
                Process command = start(parts[0], port);
                String output = new String(command.getInputStream().readAllBytes(), UTF_8);
                if (parts.length == 1) {
                    assertThat(command.waitFor()).as("%s%n%s", line, output).isZero();
                } else {
                    assertThat(output).as(line).contains(parts[1].strip());
                }
            }
        }
    }

    private static List<String> commandsIn(Path page) throws IOException {
        return SHELL_BLOCK
                .matcher(Files.readString(page))
                .results()
                .flatMap(block -> block.group(1).replace("\\\n", "").lines())
                .filter(line -> !line.isBlank())
                .toList();
    }

    private Process start(String command, int port) throws IOException {
        String millrace = "millrace() { \"$JAVA_HOME/bin/java\" " + Main.class.getName() + " \"$@\"; }\n";
        ProcessBuilder shell = new ProcessBuilder("bash", "-c", millrace + command);
        shell.environment()
                .putAll(Map.of(
                        "HOME", folder.toString(),
                        "JAVA_HOME", System.getProperty("java.home"),
                        "CLASSPATH", System.getProperty("java.class.path"),
                        "NATS_URL", "nats://127.0.0.1:" + port));
        Process process =
                shell.directory(folder.toFile()).redirectErrorStream(true).start();
        process.getOutputStream().close();
        return process;
    }
}
