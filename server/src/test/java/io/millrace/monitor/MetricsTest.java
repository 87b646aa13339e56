package io.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.LatencyHistogram;
import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class MetricsTest {
    @TempDir
    Path store;

    private final ManualClock clock = new ManualClock();
    private TestServer server;

    @AfterEach
    void stop() {
        server.close();
    }

    private WireClient client;

    @BeforeEach
    void start() throws IOException {
        server = TestServer.start(store, 2, clock, Watched.HTTP);
        client = server.wire();
    }

    @Test
    void lagRedeliveriesAndSyncsAreCounted() {
        createWithConsumer("S", "file");
        Stream.of("a", "b", "c").forEach(text -> client.request("S", text));
        client.request(client.request("$JS.API.CONSUMER.MSG.NEXT.S.C", "").reply(), "-NAK");
        client.request("$JS.API.CONSUMER.MSG.NEXT.S.C", "");

        assertThat(samples())
                .contains(
                        "millrace_consumer_pending_messages{account=\"$G\",stream=\"S\",consumer=\"C\"} 2",
                        "millrace_jetstream_ack_pending_messages 1",
                        "millrace_jetstream_redeliveries_total 1",
                        "millrace_stream_messages{account=\"$G\",stream=\"S\"} 3",
                        "millrace_connections{kind=\"client\"} 1")
                .anyMatch(line -> line.matches("millrace_jetstream_sync_duration_seconds_count [1-9]\\d*"));
    }

    @Test
    void moreStreamsAddNoSeriesAndTheOneMostBehindIsNamed() {
        IntStream.range(0, Metrics.MOST_NAMED).forEach(n -> createWithConsumer("S" + n, "memory"));
        int series = samples().size();
        createWithConsumer("Y", "memory");
        createWithConsumer("Z", "memory");
        client.request("Z", "late");

        assertThat(samples())
                .hasSize(series)
                .contains(
                        "millrace_jetstream_streams 102",
                        "millrace_consumer_pending_messages{account=\"$G\",stream=\"Z\",consumer=\"C\"} 1");
    }

    @Test
    void aNameCannotBreakOutOfItsLabel() {
        byte[] page = new Exposition()
                .gauge("g", "Help.")
                .sample(1, "name", "a\"} 2\n\\")
                .toBytes();

        assertThat(page).asString().endsWith("\nmillrace_g{name=\"a\\\"} 2\\n\\\\\"} 1\n");
    }

    @Test
    void eachBucketOfAHistogramIncludesThoseBelowIt() {
        LatencyHistogram histogram = new LatencyHistogram();
        histogram.record(100_000);
        histogram.record(100_001);
        histogram.record(Duration.ofSeconds(11).toNanos());
        Exposition out = new Exposition();
        out.histogram("h", "Help.", histogram);

        assertThat(out.toBytes())
                .asString()
                .contains(
                        "{le=\"0.0001\"} 1\n",
                        "{le=\"10\"} 2\n",
                        "{le=\"+Inf\"} 3\n",
                        "h_sum 11.000200001\n",
                        "h_count 3\n");
    }

    private void createWithConsumer(String name, String storage) {
        client.request(
                "$JS.API.STREAM.CREATE." + name, "{\"name\":\"%s\",\"storage\":\"%s\"}".formatted(name, storage));
        client.request("$JS.API.CONSUMER.CREATE." + name + ".C", """
                {"stream_name":"%s","config":{"durable_name":"C","ack_policy":"explicit"}}""".formatted(name));
    }

    private List<String> samples() {
        return Watched.get(server.millrace(), "/metrics")
                .lines()
                .filter(line -> !line.startsWith("#"))
                .toList();
    }
}
