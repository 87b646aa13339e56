package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.testing.TestServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectionFlagsTest {
    private final ByteArrayOutputStream errors = new ByteArrayOutputStream();

    @TempDir
    Path folder;

    private int askForTheAccount(Map<String, String> environment, String flags) {
        var parsed = Subcommands.parse(
                ConnectionFlags.addTo(Subcommands.withOneOperand()), ("test " + flags).split(" ", -1));
        return new ConnectionFlags(parsed, environment).run("test", new PrintStream(errors, true, UTF_8), api -> {
            api.ask("INFO").await();
            return 0;
        });
    }

    @Test
    void flagsOverrideVariablesAndTheFirstUrlThatWorksIsUsed() throws IOException {
        try (TestServer server =
                TestServer.start(folder, 1, Clock.SYSTEM, "authorization { user: ann, password: 's3,cret' }")) {
            String address = "127.0.0.1:" + server.port();
            Map<String, String> environment =
                    Map.of("NATS_URL", address, "NATS_USER", "ann", "NATS_PASSWORD", "s3-old");

            assertThat(askForTheAccount(environment, "--password s3,cret")).isZero();
            assertThat(askForTheAccount(environment, "--user ann")).isOne();
            assertThat(askForTheAccount(Map.of(), "-s " + address + ",nats://ann:s3,cret@" + address))
                    .isZero();
            assertThat(errors.toString(UTF_8))
                    .contains("Authorization Violation")
                    .doesNotContain("s3");
        }
    }

    @Test
    void aDomainIsAskedUnderItsOwnPrefix() throws IOException {
        try (TestServer server = TestServer.start(folder, 1, Clock.SYSTEM, "authorization { token: t0ken }")) {
            Map<String, String> environment = Map.of("NATS_URL", "127.0.0.1:" + server.port());

            assertThat(askForTheAccount(environment, "--token t0ken")).isZero();
            assertThat(askForTheAccount(environment, "--token t0ken --js-domain far"))
                    .isOne();
            assertThat(errors.toString(UTF_8)).contains("did not answer $JS.far.API.INFO");
        }
    }
}
