package io.millrace.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.Await;
import io.millrace.testing.ManualClock;
import io.millrace.testing.ReleasedStores;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ReleasedFormatTest {
    @TempDir
    Path store;

    private final ManualClock clock = new ManualClock();
    private WireClient client;

    @ParameterizedTest
    @CsvSource({"format-1.zip, ''", "format-1-encrypted.zip, 'key: \"fixture key\"'"})
    void aReleasedStoreOpensWhole(String fixture, String key) throws IOException {
        ReleasedStores.unpack(fixture, store);
        try (TestServer server =
                TestServer.start(store, 2, clock, "ping_interval: \"1000000h\"\njetstream { " + key + " }")) {
            client = server.wire();
            assertStreamsAndMessages();
            server.restart();
            client = server.wire();
            assertStreamsAndMessages();
            assertConsumers();
            assertThatEverythingCarriesOn();
        }
    }

    @ParameterizedTest
    @CsvSource({"a, 6", "b, 10"})
    void eachAccountOfAReleasedStoreHasItsOwnStreams(String user, int messages) throws IOException {
        ReleasedStores.unpack("format-3.zip", store);
        try (TestServer server = TestServer.start(store, 2, clock, """
            jetstream: true
            accounts { A { jetstream: true, users: [{user: a}] }, B { jetstream: true, users: [{user: b}] } }
            """)) {
            client = server.wire("\"user\":\"" + user + "\"");

            assertThat(payloads("S")).hasSize(messages).containsOnly(user);
            assertThat(payloads("LATE")).containsExactly(user);
        }
    }

    @Test
    void aReleasedStoreWhoseJournalHoldsOnlyThePlacesOfLargeMessagesOpensWhole() throws IOException {
        ReleasedStores.unpack("format-4.zip", store);

        try (TestServer server = TestServer.start(store, 2, clock, "jetstream: true")) {
            client = server.wire();

            assertThat(payloads("BIG"))
                    .containsExactly("a", "b".repeat(1_000_000), "c".repeat(1_000_000), "d".repeat(1_000_000), "e");
        }
    }

    @Test
    void aReleasedStoreKeepsItsWaitingDeadLettersHeldMessagesAndDeletions() throws IOException {
        ReleasedStores.unpack("format-5.zip", store);

        try (TestServer server = TestServer.start(store, 2, clock, "jetstream: true")) {
            client = server.wire();
            for (String gone : List.of("STREAM.INFO.OLD", "CONSUMER.INFO.CARTS.gone1", "CONSUMER.INFO.CARTS.gone2")) {
                assertThat(api(gone, "").get("hint").asString()).contains("deleted at");
            }
            JsonNode workers = api("CONSUMER.INFO.CARTS.workers", "");
            assertThat(workers.get("num_ack_pending").asInt()).isEqualTo(2);
            assertThat(workers.get("num_pending").asInt()).isEqualTo(2);
            assertThat(payloads("JOBS")).containsExactly("job 2", "job 3", "job 4");

            api("STREAM.UPDATE.DEAD", "{\"name\":\"DEAD\",\"subjects\":[\"dead\"]}");
            Await.untilAsserted(() -> {
                clock.advance(Duration.ofSeconds(1));
                assertThat(payloads("JOBS")).isEmpty();
            });
            assertThat(payloads("DEAD")).containsExactly("job 1", "job 2", "job 3", "job 4");
        }
    }

    private void assertStreamsAndMessages() {
        assertThat(api("STREAM.NAMES", "").get("streams").valueStream().map(JsonNode::asString))
                .containsExactly("ALL", "HITS", "JOBS", "KV_settings", "LATE", "MIRROR", "ORDERS", "PACKED", "TIMED");
        JsonNode orders = api("STREAM.INFO.ORDERS", "");
        assertThat(orders.at("/config/description").asString()).isEqualTo("kept");
        assertThat(orders.at("/state/lost").isMissingNode()).isTrue();
        assertThat(payloads("ORDERS"))
                .isEqualTo(texts("order ", IntStream.rangeClosed(1, 20).filter(n -> n % 10 != 9)));
        assertThat(payloads("MIRROR")).isEqualTo(texts("order ", IntStream.rangeClosed(1, 20)));
        assertThat(payloads("ALL")).isEqualTo(payloads("MIRROR"));
        assertThat(payloads("JOBS")).isEqualTo(texts("job ", IntStream.rangeClosed(5, 20)));
        assertThat(payloads("KV_settings")).containsExactly("v18", "v19", "v20");
        assertThat(payloads("PACKED"))
                .isEqualTo(IntStream.rangeClosed(1, 20)
                        .mapToObj(n -> (n + " ").repeat(100))
                        .toList());
        assertThat(payloads("TIMED")).containsExactly("expires", "fired 0", "expires", "fired 1");
        assertThat(payloads("LATE")).containsExactly("only in the journal");
    }

    private void assertConsumers() {
        JsonNode billing = api("CONSUMER.INFO.ORDERS.billing", "");
        assertThat(billing.at("/delivered/stream_seq").asInt()).isEqualTo(6);
        assertThat(billing.at("/ack_floor/stream_seq").asInt()).isEqualTo(1);
        assertThat(billing.get("num_ack_pending").asInt()).isEqualTo(2);
        assertThat(billing.get("num_pending").asInt()).isEqualTo(12);
        assertThat(client.request("$JS.API.CONSUMER.MSG.NEXT.JOBS.worker", "").text())
                .isEqualTo("job 5");
    }

    private void assertThatEverythingCarriesOn() {
        assertThat(client.request("orders.eu", "again", "Nats-Msg-Id: id-9").text())
                .contains("\"seq\":9,", "duplicate");
        assertThat(client.request("orders.eu", "again", "Nats-Msg-Id: id-19").text())
                .contains("\"seq\":19,", "duplicate");
        assertThat(client.request("HITS", "", "Nats-Incr: +1").text()).contains("\"val\":\"41\"");

        watch("ALL", "sourced");
        int sourced = client.sub("sourced");
        client.request("orders.eu", "order 21");
        // A source that asked before the API was up tries again a moment later.
        clock.advance(Duration.ofSeconds(1));
        assertThat(client.next(sourced).text()).isEqualTo("order 21");

        watch("TIMED", "fired");
        int fired = client.sub("fired");
        client.flush();
        clock.advance(Duration.ofDays(365 * 100));
        assertThat(List.of(client.next(fired).subject(), client.next(fired).subject()))
                .containsExactlyInAnyOrder("timed.out0", "timed.out1");
        assertThat(payloads("TIMED")).containsExactlyInAnyOrder("fired 0", "fired 1");
    }

    private void watch(String stream, String subject) {
        api(
                "CONSUMER.CREATE." + stream + ".new",
                "{\"stream_name\":\"%s\",\"config\":{\"durable_name\":\"new\",\"deliver_policy\":\"new\",\"deliver_subject\":\"%s\"}}"
                        .formatted(stream, subject));
    }

    private List<String> payloads(String stream) {
        List<String> payloads = new ArrayList<>();
        for (long sequence = 1; ; sequence++) {
            JsonNode message = api("STREAM.MSG.GET." + stream, "{\"next_by_subj\":\">\",\"seq\":" + sequence + "}")
                    .get("message");
            if (message == null) {
                return payloads;
            }
            payloads.add(
                    new String(Base64.getDecoder().decode(message.get("data").asString()), UTF_8));
            sequence = message.get("seq").asLong();
        }
    }

    private static List<String> texts(String prefix, IntStream numbers) {
        return numbers.mapToObj(number -> prefix + number).toList();
    }

    private JsonNode api(String operation, String body) {
        return JsonMapper.shared()
                .readTree(client.request("$JS.API." + operation, body).payload());
    }
}
