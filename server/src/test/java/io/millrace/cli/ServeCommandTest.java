package io.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.ChildJvm;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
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
    private static final Map<String, String> LISTING_CLASSES = Map.of("JAVA_TOOL_OPTIONS", "-verbose:class");

    @TempDir
    Path folder;

    private ChildJvm process;

    @AfterEach
    void endTheProcess() {
        process.close();
    }

    @Test
    void onlyAStopSignalEndsTheServerAndItLeavesNoPidFile() throws IOException {
        Path pidFile = folder.resolve("pid");
        process = new ChildJvm(Map.of(), Main.class, "-p", "-1", "-P", pidFile.toString());
        assertThat(process.awaitLine("Server is ready"))
                .matches("\\[" + process.pid() + "] \\d{4}/\\d\\d/\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d{6} \\[INF] .*");

        SignalCommand.run("reload=" + pidFile);
        process.awaitLine("not started with a config file");
        SignalCommand.run("reopen=" + pidFile);
        process.awaitLine("not a file logger");
        SignalCommand.run("ldm=" + pidFile);
        process.awaitLine("needs _JAVA_SR_SIGNUM");
        SignalCommand.run("term=" + pidFile);

        assertThat(process.exitStatus()).isZero();
        assertThat(pidFile).doesNotExist();
    }

    @Test
    void aReloadTakesAGoodFileAndSaysWhatIsWrongWithABadOne() throws IOException {
        Path config = Files.writeString(folder.resolve("a.conf"), "port: -1");
        process = new ChildJvm(Map.of(), Main.class, "-c", config.toString());
        int port = process.awaitClientPort();
        process.awaitLine("Server is ready");

        Files.writeString(config, "port: -1\nmax_paylod: 1");
        SignalCommand.run("reload=" + process.pid());
        assertThat(process.awaitLine("nothing has changed")).contains("a.conf:2", "max_paylod");

        Files.writeString(config, "port: -1, trace: true");
        SignalCommand.run("reload=" + process.pid());
        process.awaitLine("Reloaded server configuration");
        WireClient.connect(port).close();
        process.awaitLine("<<- [PING]");
    }

    @Test
    void aLameDuckIgnoresSigtermAndExitsWhenItsClientsHaveGone() throws IOException {
        Path config = Files.writeString(folder.resolve("a.conf"), "port: -1, lame_duck_grace_period: 1s");
        process = new ChildJvm(AS_LAUNCHED, Main.class, "-c", config.toString());
        try (WireClient client = WireClient.connect(process.awaitClientPort(), "\"protocol\":1")) {
            SignalCommand.run("ldm=" + process.pid());
            while (!client.info().contains("\"ldm\":true")) {
                client.flush();
            }
            SignalCommand.run("term=" + process.pid());
            process.awaitLine("SIGTERM is ignored");
        }
        assertThat(process.exitStatus()).isZero();
    }

    @Test
    void aPortInUseEndsTheStartWithALineThatNamesIt() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            process = new ChildJvm(AS_LAUNCHED, Main.class, "-p", Integer.toString(taken.getLocalPort()));
            assertThat(process.remainingLines().stream()
                            .filter(line -> line.contains("[FTL]") || line.contains("Exception")))
                    .singleElement()
                    .asString()
                    .contains("[FTL]", "127.0.0.1:" + taken.getLocalPort());
            assertThat(process.exitStatus()).isOne();
        }
    }

    /** The launcher hides a failure of this run, which would only show as a slower start. */
    @Test
    void theTrainingRunSucceedsAndCoversLoginsAndWatches() throws IOException {
        process = new ChildJvm(LISTING_CLASSES, TrainingRun.class, folder.toString());
        List<String> lines = process.remainingLines();
        assertThat(process.exitStatus())
                .as(
                        "%s",
                        lines.stream()
                                .filter(line -> !line.contains("class,load"))
                                .toList())
                .isZero();
        assertThat(lines)
                .anyMatch(line -> line.contains("auth.ConfiguredUsers$Known "))
                .anyMatch(line -> line.contains("model.DeliverSubjects "));
    }

    @Test
    void theJsonOfConsumersIsPreparedBeforeAnyClientAsks() throws IOException {
        process = new ChildJvm(LISTING_CLASSES, Main.class, "-p", "-1", "-js", "-sd", folder.toString());
        process.awaitLine("model.Requests$ConsumerCreate ");
        process.awaitLine("model.ConsumerInfo$Position ");
    }
}
