package io.millrace.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.testing.TestServer;
import io.nats.client.Connection;
import io.nats.client.Message;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Prints how long the console takes to load each view with 10,000 streams. Run by {@code -Dtest=ConsoleTimes}. */
@Timeout(600)
class ConsoleTimes {
    private static final int STREAMS = 10_000;
    private static final int IN_FLIGHT = 50;
    private static final int ROUNDS = 5;

    @Test
    void measure(@TempDir Path store) throws Exception {
        try (TestServer server = TestServer.start(store, 1, Clock.SYSTEM, "http: '127.0.0.1:-1'");
                Connection client = server.connect();
                Chromium browser = new Chromium()) {
            createStreams(client);
            client.jetStream().publish("S5000", "the payload".getBytes(UTF_8));
            String page = "http://127.0.0.1:" + server.millrace().monitorPort() + "/ui/#/";
            time(browser, page, "streams", "S0024");
            time(browser, page, "streams?q=S999", "S9999");
            time(browser, page, "messages/S5000", "the payload");
            time(browser, page, "health", "passes its health probe");
            time(browser, page, "streams?sort=messages", "S5000");
            browser.saveScreenshot(Path.of("target/screenshots/manyStreams.png"));
        }
    }

    private static void createStreams(Connection client) throws Exception {
        for (int first = 0; first < STREAMS; first += IN_FLIGHT) {
            List<CompletableFuture<Message>> replies = new ArrayList<>();
            for (int i = first; i < first + IN_FLIGHT; i++) {
                String name = "S%04d".formatted(i);
                byte[] config = ("{\"name\":\"" + name + "\"}").getBytes(UTF_8);
                replies.add(client.requestWithTimeout("$JS.API.STREAM.CREATE." + name, config, TestServer.PATIENCE));
            }
            for (CompletableFuture<Message> reply : replies) {
                assertThat(reply.get().getData()).asString(UTF_8).doesNotContain("\"error\"");
            }
        }
    }

    private static void time(Chromium browser, String page, String view, String awaited) {
        // The browser's own clock starts with the navigation, so the driver's round trips do not count.
        String whenShown = """
                new Promise(done => {
                  const look = () => document.body.innerText.includes('%s') ? done(performance.now()) : setTimeout(look, 5);
                  look();
                })""".formatted(awaited);
        double[] millis = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            browser.open("about:blank");
            browser.open(page + view);
            millis[round] = browser.evaluate(whenShown).asDouble();
        }
        Arrays.sort(millis);
        System.out.printf("%s: median %.0f ms, slowest %.0f ms%n", view, millis[ROUNDS / 2], millis[ROUNDS - 1]);
    }
}
