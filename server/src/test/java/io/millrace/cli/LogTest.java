package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.millrace.config.LogOptions;
import io.millrace.io.Clock;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.TimeZone;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;

class LogTest implements Clock {
    private long now = Instant.parse("2027-01-02T03:04:05Z").getEpochSecond() * 1_000_000_000 + 6_789;
    private final ByteArrayOutputStream console = new ByteArrayOutputStream();
    private final Log log = new Log(console, this, 42);
    private final Logger server = log.getLogger("io.millrace.Anything");

    @TempDir
    Path folder;

    @Override
    public long epochNanos() {
        return now;
    }

    @Override
    public long monotonicNanos() {
        return now;
    }

    @AfterEach
    void closeTheFile() throws IOException {
        log.close();
    }

    private List<String> consoleLines() {
        return console.toString(UTF_8).lines().toList();
    }

    private Path logToFile(long sizeLimit, int maxFiles) throws IOException {
        Path file = folder.resolve("log");
        log.configure(new LogOptions(false, false, false, false, file, sizeLimit, maxFiles));
        return file;
    }

    @Test
    void linesLookLikeThoseOfNatsServer() throws IOException {
        log.configure(new LogOptions(false, false, true, true, null, 0, 0));
        server.info("Server is {}", "ready");
        assertThat(consoleLines()).containsExactly("[42] 2027/01/02 03:04:05.000006 [INF] Server is ready");
    }

    @Test
    void timesAreLocal() {
        assertThat(new LogFormat(42, TimeZone.getTimeZone("GMT-05:30")).line(now, "INF", "x", null))
                .isEqualTo("[42] 2027/01/01 21:34:05.000006 [INF] x\n");
    }

    @Test
    void traceDoesNotImplyDebugAndLibrariesOnlyWarn() throws IOException {
        log.configure(new LogOptions(false, true, false, false, null, 0, 0));
        server.debug("hidden");
        server.trace("traffic");
        log.getLogger("io.netty.Anything").trace("hidden");
        log.getLogger("io.netty.Anything").info("hidden");
        log.getLogger("io.netty.Anything").warn("leak");
        assertThat(consoleLines()).containsExactly("[42] [TRC] traffic", "[42] [WRN] leak");
    }

    @Test
    void aClientCannotForgeALine() {
        server.warn("Name {}", "é\r\n[42] [ERR] \u001b[2J\u2028", new IllegalStateException("x\n[42] [ERR] forged"));
        assertThat(consoleLines().get(0)).isEqualTo("[42] [WRN] Name é\\r\\n[42] [ERR] \\u001b[2J\\u2028");
        assertThat(consoleLines().stream().skip(1)).isNotEmpty().allMatch(line -> line.startsWith("    "));
    }

    @Test
    void aFullFileIsRotatedAndOnlyTheOldestBackupsAreDeleted() throws IOException {
        Files.writeString(folder.resolve("log.1"), "not ours");
        Path file = logToFile(2L * "[42] [INF] 0\n".length(), 2);
        for (int i = 0; i < 5; i++, now++) {
            server.info("{}", i);
        }
        Path backup = folder.resolve("log.2027.01.02.03.04.05.000006793");
        try (Stream<Path> files = Files.list(folder)) {
            assertThat(files).containsExactlyInAnyOrder(file, backup, folder.resolve("log.1"));
        }
        assertThat(backup).hasContent("[42] [INF] 2\n[42] [INF] 3");
        assertThat(file).hasContent("[42] [INF] 4");
    }

    @Test
    void aFileThatWasMovedAwayIsReopened() throws IOException {
        Path file = logToFile(0, 0);
        server.info("before");
        Path moved = Files.move(file, folder.resolve("moved"));
        log.reopen();
        assertThat(moved).hasContent("[42] [INF] before");
        assertThat(file).hasContent("[42] [INF] File log re-opened");
    }

    @Test
    void aLineThatCannotBeWrittenGoesToTheConsole() throws IOException {
        logToFile(1, 0);
        server.info("first");
        Files.createFile(folder.resolve("log.2027.01.02.03.04.05.000006789"));
        server.info("second");
        assertThat(consoleLines()).hasSize(2).endsWith("[42] [INF] second");
    }

    @Test
    void aFatalErrorReachesTheConsoleToo() throws IOException {
        Path file = logToFile(0, 0);
        log.fatal("no port", null);
        assertThat(file).hasContent("[42] [FTL] no port");
        assertThat(consoleLines()).containsExactly("[42] [FTL] no port");
    }

    @Test
    void aFileThatCannotBeOpenedIsNamed() throws IOException {
        Path taken = Files.createDirectory(folder.resolve("log"));
        assertThatIOException().isThrownBy(() -> logToFile(0, 0)).withMessageContaining(taken.toString());
    }
}
