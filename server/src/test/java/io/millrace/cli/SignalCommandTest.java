package io.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@DisabledOnOs(OS.WINDOWS)
class SignalCommandTest {
    /** Above any system's highest process id. */
    private static final long NOBODY = 999_999_990;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"", "none", "999999990 999999991", "0999999990", "-999999990", "9999999990"})
    void aPidFileWithoutAPidIsRefused(String content) throws IOException {
        Path file = Files.writeString(folder.resolve("pid"), content);
        assertThatThrownBy(() -> SignalCommand.run("reload=" + file)).hasMessageContaining("neither a process id");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-999999990", ""})
    void aNumberThatMeansAGroupOfProcessesIsNoPid(String target) {
        assertThatThrownBy(() -> SignalCommand.run("reload=" + target)).hasMessageContaining("neither a process id");
    }

    @Test
    void aMissingFileAndAMissingProcessAreNamed() {
        assertThatThrownBy(() -> SignalCommand.run("ldm=" + folder + "/$(no) file"))
                .hasMessage("cannot read the pid file \"" + folder + "/$(no) file\"");
        assertThatThrownBy(() -> SignalCommand.run("ldm=" + NOBODY))
                .hasMessageStartingWith("cannot signal process " + NOBODY);
    }

    @Test
    void aSignalWithoutAPidNeedsExactlyOneServer() throws IOException {
        Files.createDirectory(folder.resolve("self"));
        list(NOBODY, "sh", "-c", "java -jar millrace.jar");
        list(ProcessHandle.current().pid(), "java", "-jar", "millrace.jar", "-sl", "term");
        assertThatThrownBy(this::terminate).hasMessage("no Millrace server is running");

        Process server = new ProcessBuilder("sleep", "30").start();
        list(server.pid(), "/a jdk/bin/java", "-Xmn32m", "-jar", "/a copy/lib/millrace.jar", "-js");
        terminate();
        assertThat(server.onExit().join().exitValue()).isEqualTo(128 + 15);

        list(NOBODY + 1, "java", "-jar", "millrace.jar");
        assertThatThrownBy(this::terminate).hasMessageContainingAll("several", "" + server.pid(), "" + (NOBODY + 1));
    }

    private void terminate() throws IOException {
        SignalCommand.run("term", folder.toString());
    }

    private void list(long pid, String... command) throws IOException {
        Path process = Files.createDirectory(folder.resolve(Long.toString(pid)));
        Files.writeString(process.resolve("cmdline"), String.join("\0", command) + "\0");
    }
}
