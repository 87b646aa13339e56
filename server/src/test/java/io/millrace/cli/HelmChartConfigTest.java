package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.ServerOptions;
import io.millrace.server.Server;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Configs of the shape that the NATS Helm chart renders: JSON, but for bare variables and sizes. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class HelmChartConfigTest {
    private static final String CONFIG = """
            {
              %s
              "http_port": %d,
              "jetstream": {
                "max_file_store": 10Gi,
                "max_memory_store": 0,
                "store_dir": "%s"
              },
              "lame_duck_duration": "30s",
              "lame_duck_grace_period": "10s",
              "leafnodes": {"no_advertise": true, "port": -1},
              "pid_file": "%s",
              "port": -1,
              "server_name": $SERVER_NAME,
              "websocket": {"no_tls": true, "port": -1}
            }
            """;
    private static final String CLUSTER = """
            "cluster": {"name": "pods", "no_advertise": true, "port": %d, "routes": [%s]},""";
    private static final List<String> PROBES =
            List.of("/healthz", "/healthz?js-server-only=true", "/healthz?js-enabled-only=true");

    @TempDir
    Path folder;

    private final List<Pod> pods = new ArrayList<>();

    private record Pod(Server server, int monitorPort) {}

    @AfterEach
    void stopThePods() {
        pods.forEach(pod -> pod.server().close());
    }

    @Test
    void aLonePodServesFileStreamsAndNoMemoryStreams() throws Exception {
        Pod pod = start("pod-0", "");
        awaitProbes(pod);

        assertThat(folder.resolve("pod-0.pid"))
                .hasContent("" + ProcessHandle.current().pid());
        try (InputStream varz = get(pod, "/varz").getInputStream()) {
            assertThat(new String(varz.readAllBytes(), UTF_8)).containsPattern("\"max_storage\": ?" + (10L << 30));
        }
        try (WireClient client = WireClient.connect(pod.server().clientPort())) {
            assertThat(client.info()).contains("\"server_name\":\"pod-0\"");
            assertThat(create(client, "FILE", "file", 1)).doesNotContain("error");
            assertThat(create(client, "MEMORY", "memory", 1)).contains("insufficient memory resources");
        }
    }

    @Test
    void threePodsFormAClusterThatAdvertisesNoAddresses() throws Exception {
        List<Integer> ports = Stream.generate(TestCluster::freePort).limit(3).toList();
        String routes =
                ports.stream().map(port -> "\"nats://localhost:" + port + "\"").collect(Collectors.joining(","));
        for (int port : ports) {
            start("pod-" + pods.size(), CLUSTER.formatted(port, routes));
        }
        for (Pod pod : pods) {
            awaitProbes(pod);
        }

        try (WireClient client = WireClient.connect(pods.get(0).server().clientPort())) {
            assertThat(client.info()).contains("\"cluster\":\"pods\"").doesNotContain("connect_urls");
            assertThat(create(client, "FILE", "file", 3)).doesNotContain("error");
            assertThat(create(client, "MEMORY", "memory", 3)).contains("error");
        }
    }

    private Pod start(String name, String cluster) throws IOException {
        int monitorPort = TestCluster.freePort();
        String config = CONFIG.formatted(cluster, monitorPort, folder.resolve(name), folder.resolve(name + ".pid"));
        Path file = Files.writeString(folder.resolve(name + ".conf"), config.replace('\\', '/'));
        ServerOptions options = new Arguments("--config", file.toString())
                .toOptions(Map.of("SERVER_NAME", name, "MILLRACE_HOST", "127.0.0.1"));
        Pod pod = new Pod(Server.start(options), monitorPort);
        pods.add(pod);
        return pod;
    }

    private static String create(WireClient client, String name, String storage, int replicas) {
        String config = "{\"name\":\"%s\",\"storage\":\"%s\",\"num_replicas\":%d}".formatted(name, storage, replicas);
        return client.request("$JS.API.STREAM.CREATE." + name, config).text();
    }

    private static void awaitProbes(Pod pod) throws IOException, InterruptedException {
        for (String probe : PROBES) {
            while (get(pod, probe).getResponseCode() != 200) {
                Thread.sleep(20);
            }
        }
    }

    private static HttpURLConnection get(Pod pod, String path) throws IOException {
        return (HttpURLConnection) URI.create("http://127.0.0.1:" + pod.monitorPort() + path)
                .toURL()
                .openConnection(Proxy.NO_PROXY);
    }
}
