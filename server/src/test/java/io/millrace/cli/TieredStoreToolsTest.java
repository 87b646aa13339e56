package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.TieredStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tools for a stopped store, when it has messages in a bucket that they are not told of. */
class TieredStoreToolsTest {
    @TempDir
    Path store;

    private final TieredStream tiered = new TieredStream();

    private record Run(int status, String text) {}

    @BeforeEach
    void tierAndStop() throws IOException {
        tiered.startAndFill().saveTo(store);
    }

    @Test
    void lsSaysWhereTheObjectsAre() {
        String folder = tiered.bucket.objects().firstKey().replaceAll("/.*", "/");

        assertThat(run("store", "ls").text())
                .containsPattern("TIERED  S: [1-9]\\d+ bytes")
                .contains(tiered.bucket.objects().size() + " object(s) under " + folder);
    }

    @Test
    void verifyAndRepairSayWhatTheyHaveNotCheckedAndLoseNothing() {
        for (String action : new String[] {"repair", "verify"}) {
            Run run = run("store", action);

            assertThat(run.status()).isZero();
            assertThat(run.text())
                    .containsPattern("S +200 +\\d+ +1 +200 +1 +0 +0")
                    .containsPattern("NOT CHECKED  S: 1\\d\\d message.* -c");
        }
    }

    @Test
    void dumpStopsAtAMessageInTheBucketAndSaysWhereTheLocalOnesBegin() {
        Run run = run("store", "dump", "--stream", "S");
        assertThat(run.status()).isOne();
        assertThat(run.text()).contains("Message 1 ", "not configured");

        String from = run.text().replaceAll("(?s).*--from (\\d+).*", "$1");
        assertThat(run("store", "dump", "--stream", "S", "--from", from).text())
                .hasLineCount(TieredStream.MESSAGES + 1 - Integer.parseInt(from));
    }

    @Test
    void theDoctorSkipsTheBucketUnlessAConfigShouldHaveNamedIt(@TempDir Path configs) throws IOException {
        assertThat(run("doctor", "--json").text())
                .contains("of stream S in the bucket")
                .doesNotContain("lost_data", "offline_stream", "object_store_not_configured");

        Path config = Files.writeString(configs.resolve("server.conf"), "jetstream: on");
        assertThat(run("doctor", "--json", "-c", config.toString()).text())
                .contains("object_store_not_configured")
                .doesNotContain("lost_data");
    }

    private Run run(String... words) {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrintStream out = new PrintStream(text, true, UTF_8);
        String[] args = Stream.concat(Stream.of(words), Stream.of("--store_dir", store.toString()))
                .toArray(String[]::new);
        return new Run(new Main(Map.of(), out, out).run(args), text.toString(UTF_8));
    }
}
