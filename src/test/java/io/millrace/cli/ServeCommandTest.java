package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Signals and exit codes belong to a process, so these tests start one. */
@EnabledOnOs({OS.LINUX, OS.MAC})
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ServeCommandTest {
    private static final Map<String, String> AS_LAUNCHED = Map.of("_JAVA_SR_SIGNUM", "26");

    @TempDir
    Path folder;

    private Process process;
    private BufferedReader log;

    @AfterEach
    void endTheProcess() {
        process.destroyForcibly().onExit().join();
    }

    @Test
    void onlyAStopSignalEndsTheServerAndItLeavesNoPidFile() throws IOException {
        Path pidFile = folder.resolve("pid");
        start(Map.of(), Main.class, "-p", "-1", "-P", pidFile.toString());
        assertThat(awaitLine(log, "Server is ready"))
                .matches("\\[" + process.pid() + "] \\d{4}/\\d\\d/\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d{6} \\[INF] .*");

        SignalCommand.run("reload=" + pidFile);
        awaitLine(log, "not supported yet");
        SignalCommand.run("reopen=" + pidFile);
        awaitLine(log, "not a file logger");
        SignalCommand.run("ldm=" + pidFile);
        awaitLine(log, "needs _JAVA_SR_SIGNUM");
        SignalCommand.run("term=" + pidFile);

        assertThat(exitStatus()).isZero();
        assertThat(pidFile).doesNotExist();
    }

    @Test
    void aLameDuckIgnoresSigtermAndExitsWhenItsClientsHaveGone() throws IOException {
        Path config = Files.writeString(folder.resolve("a.conf"), "port: -1, lame_duck_grace_period: 1s");
        start(AS_LAUNCHED, Main.class, "-c", config.toString());
        String listening = awaitLine(log, "Listening for client connections on 127.0.0.1:");
        int port = Integer.parseInt(listening.substring(listening.lastIndexOf(':') + 1));
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), port)) {
            BufferedReader replies = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
            client.getOutputStream().write("CONNECT {\"protocol\":1}\r\nPING\r\n".getBytes(UTF_8));
            awaitLine(replies, "PONG");

            SignalCommand.run("ldm=" + process.pid());
            awaitLine(replies, "\"ldm\":true");
            SignalCommand.run("term=" + process.pid());
            awaitLine(log, "SIGTERM is ignored");
        }
        assertThat(exitStatus()).isZero();
    }

    @Test
    void aPortInUseEndsTheStartWithALineThatNamesIt() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            start(AS_LAUNCHED, Main.class, "-p", Integer.toString(taken.getLocalPort()));
            assertThat(log.lines().filter(line -> line.contains("[FTL]") || line.contains("Exception")))
                    .singleElement()
                    .asString()
                    .contains("[FTL]", "127.0.0.1:" + taken.getLocalPort());
            assertThat(exitStatus()).isOne();
        }
    }

    /** The launcher hides a failure of this run, which would only show as a slower start. */
    @Test
    void theTrainingRunSucceeds() throws IOException {
        start(Map.of(), TrainingRun.class, folder.toString());
        List<String> lines = log.lines().toList();
        assertThat(exitStatus()).as("%s", lines).isZero();
    }

    private void start(Map<String, String> environment, Class<?> main, String... args) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = new ArrayList<>(
                List.of(java, "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(args));
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().clear();
        builder.environment().putAll(environment);
        process = builder.start();
        log = process.inputReader(UTF_8);
    }

    private int exitStatus() {
        return process.onExit().join().exitValue();
    }

    private static String awaitLine(BufferedReader lines, String part) {
        return lines.lines()
                .filter(line -> line.contains(part))
                .findFirst()
                .orElseThrow(() -> new AssertionError("the output ended without: " + part));
    }
}
