package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MainTest {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    @TempDir
    Path folder;

    private int run(String... args) {
        return new Main(Map.of(), new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8)).run(args);
    }

    private String file(String text) throws IOException {
        return Files.writeString(folder.resolve("file"), text).toString();
    }

    private List<String> errors() {
        return err.toString(UTF_8).lines().toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"-v", "--version", "version"})
    void theVersionOfNatsServerComesFirst(String flag) {
        assertThat(run(flag)).isZero();
        assertThat(out.toString(UTF_8).lines())
                .containsExactly("nats-server: v2.15.3", "millrace: v" + System.getProperty("project.version"));
    }

    @Test
    void helpListsTheFlags() {
        assertThat(run("-h")).isZero();
        assertThat(out.toString(UTF_8)).contains("-sd, --store_dir <folder>", "-js, --jetstream ");
    }

    @Test
    void checkingAGoodFileSaysSoAndListsWhatHasNoEffect() throws IOException {
        String file = file("prof_port: 1");
        assertThat(run("-t", "-c", file)).isZero();
        assertThat(errors())
                .containsExactly(
                        "millrace: " + file + ":1:1: \"prof_port\" has no effect in Millrace",
                        "millrace: configuration file " + file + " is valid");
    }

    @Test
    void aBadFileGivesOneLineWhateverItHolds() throws IOException {
        String file = file("\"two\\nlines\": 1");
        assertThat(run("-c", file)).isOne();
        assertThat(errors()).containsExactly("millrace: " + file + ":1:1: unknown field \"two\\nlines\"");
    }

    @Test
    void checkingNothingFails() throws IOException {
        assertThat(run("-t")).isOne();
        assertThat(run("-t", "-c", file("# empty"))).isOne();
        assertThat(errors()).hasSize(2).last().asString().endsWith("config has no values or is empty");
    }

    @Test
    void anUnknownSignalIsRefused() {
        assertThat(run("--signal", "restart=pidfile")).isOne();
        assertThat(errors()).singleElement().asString().contains("unknown signal \"restart\"");
    }
}
