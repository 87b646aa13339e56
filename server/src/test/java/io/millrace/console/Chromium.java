package io.millrace.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Headless Chromium, through the WebDriver protocol. The driver is on the PATH, or named by -Dchromedriver. */
final class Chromium implements AutoCloseable {
    private static final JsonMapper JSON = new JsonMapper();

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Process driver;
    private String base;

    Chromium() throws IOException {
        int port = TestCluster.freePort();
        base = "http://127.0.0.1:" + port;
        driver = new ProcessBuilder(System.getProperty("chromedriver", "chromedriver"), "--port=" + port)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        List<String> flags = new ArrayList<>(List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--window-size=1280,900"));
        if (System.getProperty("user.name").equals("root")) {
            flags.add("--no-sandbox");
        }
        try {
            Await.untilAsserted(() -> call("GET", "/status", Map.of()));
            Object wanted = Map.of("alwaysMatch", Map.of("goog:chromeOptions", Map.of("args", flags)));
            base += "/session/"
                    + call("POST", "/session", Map.of("capabilities", wanted))
                            .get("sessionId")
                            .asString();
        } catch (AssertionError e) {
            driver.destroy();
            throw e;
        }
    }

    void open(String url) {
        call("POST", "/url", Map.of("url", url));
    }

    /** The value of a JavaScript expression. */
    JsonNode evaluate(String expression) {
        return call("POST", "/execute/sync", Map.of("script", "return " + expression, "args", List.of()));
    }

    String text() {
        return evaluate("document.body.innerText").asString();
    }

    void awaitText(String... parts) {
        Await.untilAsserted(() -> assertThat(text()).contains(parts));
    }

    void click(String xpath) {
        Await.untilAsserted(() -> call("POST", element("xpath", xpath) + "/click", Map.of()));
    }

    void type(String selector, String keys) {
        Await.untilAsserted(() -> call("POST", element("css selector", selector) + "/value", Map.of("text", keys)));
    }

    void saveScreenshot(Path file) throws IOException {
        Files.createDirectories(file.getParent());
        Files.write(
                file,
                Base64.getDecoder().decode(call("GET", "/screenshot", Map.of()).asString()));
    }

    @Override
    public void close() {
        try {
            call("DELETE", "", Map.of());
        } finally {
            driver.destroy();
        }
    }

    private String element(String using, String value) {
        return "/element/"
                + call("POST", "/element", Map.of("using", using, "value", value))
                        .iterator()
                        .next()
                        .asString();
    }

    private JsonNode call(String method, String path, Map<String, ?> body) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(base + path))
                .method(
                        method,
                        HttpRequest.BodyPublishers.ofString(method.equals("POST") ? JSON.writeValueAsString(body) : ""))
                .build();
        try {
            HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
            assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
            return JSON.readTree(response.body()).get("value");
        } catch (IOException | InterruptedException e) {
            throw new AssertionError("chromedriver does not answer", e);
        }
    }
}
