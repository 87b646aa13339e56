package io.millrace.jetstream.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.millrace.io.Slice;
import io.millrace.testing.BackupClient;
import io.millrace.testing.ManualClock;
import io.millrace.testing.NatsFiles;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

@Timeout(60)
class BackupAndRestoreTest {
    private static final String PLAIN = "{\"name\":\"S\",\"subjects\":[\"s.>\"]}";

    private final ManualClock clock = new ManualClock();

    @TempDir
    Path folder;

    private TestServer server;
    private WireClient wire;
    private BackupClient client;

    @BeforeEach
    void start() throws IOException {
        startOn(folder.resolve("store"));
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private void startOn(Path store) throws IOException {
        server = TestServer.start(store, 2, clock, "jetstream { max_file_store: 8MB, max_memory_store: 8MB }");
        wire = server.wire();
        client = new BackupClient(wire);
        // This puts the test's stream on another shard than the API.
        client.api("STREAM.CREATE.FIRST", "{\"name\":\"FIRST\",\"storage\":\"memory\"}");
    }

    /** Goes on with the files as they are at this moment. */
    private void crash() throws IOException {
        Path copy = NatsFiles.copy(folder.resolve("store"), folder.resolve("crashed"));
        server.close();
        startOn(copy);
    }

    private JsonNode create(String more) {
        return client.api("STREAM.CREATE.S", PLAIN.replace("}", "," + more + "}"))
                .required("config");
    }

    private void addConsumer(String name, String more) {
        client.api("CONSUMER.CREATE.S." + name, """
                {"stream_name":"S","config":{"durable_name":"%s","ack_policy":"explicit",%s}}""".formatted(name, more)).required("created");
    }

    private WireMessage fetch(String consumer) {
        return wire.request("$JS.API.CONSUMER.MSG.NEXT.S." + consumer, "");
    }

    private JsonNode state() {
        return client.api("STREAM.INFO.S", "{\"deleted_details\":true}").required("state");
    }

    private void assertNothingIsLeft() {
        assertThat(client.api("STREAM.INFO.S", "").at("/error/err_code").asInt())
                .isEqualTo(10059);
        assertThat(client.api("INFO", "").required("storage").asLong()).isZero();
        assertThat(client.api("STREAM.CREATE.S", PLAIN)
                        .requiredAt("/state/last_seq")
                        .asLong())
                .isZero();
    }

    private void backUpDeleteAndRestore(JsonNode config) {
        byte[] archive = client.backup("S");
        client.api("STREAM.DELETE.S", "").required("success");
        assertThat(client.restore("S", config, archive).required("config")).isEqualTo(config);
    }

    @Test
    void aChunkMayEndJustWhereTheReadersBufferDoes() {
        JsonNode config = create("\"storage\":\"file\"");
        byte[] noise = new byte[30_000];
        new Random(1).nextBytes(noise);
        wire.request("s.a", Base64.getEncoder().encodeToString(noise));
        byte[] archive = client.backup("S");
        client.api("STREAM.DELETE.S", "").required("success");

        String subject = client.beginRestore("S", config);
        int firstFrameAt = 14;
        for (int from = 0, to = firstFrameAt; from < archive.length; from = to, to += 8192) {
            client.sendChunks(subject, Arrays.copyOfRange(archive, from, Math.min(to, archive.length)));
        }

        assertThat(BackupClient.json(wire.request(subject, "")).get("error")).isNull();
        assertThat(client.sequences("S")).containsExactly(1L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"file", "memory"})
    void aRestoredStreamHasItsMessagesGapsAndConsumers(String storage) {
        JsonNode config = create("\"storage\":\"" + storage + "\"");
        for (int number = 1; number <= 8; number++) {
            clock.advance(Duration.ofMillis(1));
            wire.request("s." + number, "x".repeat(number * 30_000), "Nats-Msg-Id: " + number);
        }
        Stream.of(1, 5, 8).forEach(seq -> client.api("STREAM.MSG.DELETE.S", "{\"no_erase\":true,\"seq\":" + seq + "}"));
        addConsumer("C", "\"max_deliver\":5");
        wire.request(fetch("C").reply(), "+ACK");
        wire.request(fetch("C").reply(), "-NAK");
        fetch("C");
        List<Object> before = List.of(state(), client.messages("S"), client.position("S", "C"));

        backUpDeleteAndRestore(config);

        assertThat(List.of(state(), client.messages("S"), client.position("S", "C")))
                .isEqualTo(before);
        assertThat(wire.request("s.a", "", "Nats-Msg-Id: 3").text()).contains("\"seq\":3", "duplicate");
        assertThat(wire.request("s.a", "").text()).contains("\"seq\":9");
        clock.advance(Duration.ofSeconds(31));
        assertThat(fetch("C").reply()).startsWith("$JS.ACK.S.C.3.3.");
    }

    @Test
    void aSealedStreamComesBackSealed() {
        create("\"description\":\"kept\"");
        wire.request("s.a", "x");
        backUpDeleteAndRestore(client.api("STREAM.UPDATE.S", PLAIN.replace("}", ",\"sealed\":true}"))
                .required("config"));

        assertThat(client.sequences("S")).containsExactly(1L);
        assertThat(wire.request("s.a", "x").text()).contains("10109");
    }

    @Test
    void anInterestStreamKeepsWhatItsConsumersStillNeed() {
        JsonNode config = create("\"retention\":\"interest\"");
        addConsumer("C", "\"max_deliver\":5");
        Stream.of("1", "2", "3").forEach(text -> wire.request("s.a", text));
        fetch("C");
        wire.request(fetch("C").reply(), "+ACK");

        backUpDeleteAndRestore(config);

        assertThat(client.sequences("S")).containsExactly(1L, 3L);
        wire.request(fetch("C").reply(), "+ACK");
        assertThat(client.sequences("S")).containsExactly(1L);
    }

    @Test
    void restoredHeadersDoNotActAgainEvenWhenTheJournalIsReplayed() throws IOException {
        Slice headers =
                Slice.of("NATS/1.0\r\nNats-Rollup: all\r\nNats-Msg-Id: same\r\nNats-Expected-Stream: OTHER\r\n\r\n");
        byte[] archive = Archives.of(writer -> Stream.of(2L, 5L, 9L)
                .forEach(sequence -> writer.accept(sequence, 1000 - sequence, Slice.of("s.a"), headers, new Slice())));
        client.restore("S", PLAIN.replace("}", ",\"allow_rollup_hdrs\":true}"), archive);
        List<JsonNode> restored = client.messages("S");

        crash();

        assertThat(client.messages("S")).hasSize(3).isEqualTo(restored);
    }

    @ParameterizedTest
    @ValueSource(strings = {"archive-2.15.s2", "tar-2.9.s2"})
    void aBackupByNatsServerRestores(String name) throws IOException {
        JsonNode state = client.restore("S", PLAIN, Files.readAllBytes(NatsFiles.of(name)))
                .required("state");

        assertThat(Stream.of("bytes", "last_seq", "consumer_count")
                        .map(key -> state.required(key).asInt()))
                .containsExactly(485, 12, 5);
        assertThat(client.sequences("S")).containsExactly(2L, 3L, 5L, 7L, 8L, 9L, 10L, 11L);
        assertThat(client.position("S", "C")).containsExactly(5L, 7L, 1L, 2L, 2L, 1L, 4L);
        assertThat(fetch("L").text()).isEqualTo("body-9");
    }

    @Test
    void aRestoredMessageExpiresWhenItsTtlIsOver() {
        JsonNode config = create("\"allow_msg_ttl\":true");
        wire.request("s.a", "x", "Nats-TTL: 10s");
        wire.request("s.b", "x", "Nats-TTL: 1h");
        clock.advance(Duration.ofSeconds(6));
        backUpDeleteAndRestore(config);
        assertThat(client.sequences("S")).containsExactly(1L, 2L);

        clock.advance(Duration.ofSeconds(6));

        state();
        assertThat(client.sequences("S")).containsExactly(2L);
    }

    @Test
    void aRestoredMessageThatExpiresLeavesAMarker() {
        JsonNode config = create("\"allow_msg_ttl\":true,\"subject_delete_marker_ttl\":10000000000");
        wire.request("s.a", "x", "Nats-TTL: 10s");
        backUpDeleteAndRestore(config);

        clock.advance(Duration.ofSeconds(11));

        state();
        assertThat(client.sequences("S")).containsExactly(2L);
    }

    @Test
    void aRestoredScheduleFires() {
        JsonNode config = create("\"allow_msg_schedules\":true,\"republish\":{\"src\":\"s.out\",\"dest\":\"fired\"}");
        wire.request("s.a", "tick", "Nats-Schedule: @every 10s", "Nats-Schedule-Target: s.out");
        backUpDeleteAndRestore(config);
        int fired = wire.sub("fired");
        wire.flush();

        clock.advance(Duration.ofSeconds(11));

        assertThat(wire.next(fired).text()).isEqualTo("tick");
    }

    @Test
    void aRestoredCounterGoesOnFromItsTotal() {
        JsonNode config = create("\"allow_msg_counter\":true");
        wire.request("s.a", "", "Nats-Incr: +5");
        backUpDeleteAndRestore(config);

        assertThat(wire.request("s.a", "", "Nats-Incr: +2").text()).contains("\"val\":\"7\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\"mirror\":{\"name\":\"FIRST\"}", "\"sources\":[{\"name\":\"FIRST\"}]"})
    void aRestoredCopyResumesWithoutRepeatingOrSkipping(String origin) {
        int copied = wire.sub("copied");
        JsonNode config = client.api(
                        "STREAM.CREATE.S",
                        "{\"name\":\"S\",\"republish\":{\"src\":\"FIRST\",\"dest\":\"copied\"}," + origin + "}")
                .required("config");
        wire.request("FIRST", "before");
        assertThat(wire.next(copied).text()).isEqualTo("before");
        byte[] archive = client.backup("S");
        client.api("STREAM.DELETE.S", "").required("success");
        wire.request("FIRST", "meanwhile");

        client.restore("S", config, archive).required("config");

        assertThat(wire.next(copied).text()).isEqualTo("meanwhile");
        assertThat(client.sequences("S")).containsExactly(1L, 2L);
    }

    /** Returns the subscription, with the snapshot held up after its first chunk. */
    private int beginSlowSnapshot() {
        Random random = new Random(1);
        for (int key = 0; key < 40; key++) {
            wire.request(
                    "s." + key, random.longs(1500).mapToObj(Long::toHexString).collect(Collectors.joining()));
        }
        int sid = wire.sub("slow");
        client.api("STREAM.SNAPSHOT.S", "{\"deliver_subject\":\"slow\",\"chunk_size\":4096,\"window_size\":1}")
                .required("state");
        return sid;
    }

    @ParameterizedTest
    @ValueSource(strings = {"file", "memory"})
    void aSnapshotKeepsValuesThatAreOverwrittenWhileItIsSent(String storage) {
        JsonNode config = create("\"max_msgs_per_subject\":1,\"storage\":\"" + storage + "\"");
        int sid = beginSlowSnapshot();
        List<JsonNode> before = client.messages("S");
        for (int key = 0; key < 40; key++) {
            wire.request("s." + key, "new");
        }
        clock.advance(Duration.ofSeconds(3));
        wire.request("s.0", "newer");

        ByteArrayOutputStream archive = new ByteArrayOutputStream();
        assertThat(client.collect(sid, archive).status()).isEqualTo(204);
        client.api("STREAM.DELETE.S", "");
        client.restore("S", config, archive.toByteArray());

        assertThat(client.messages("S")).hasSize(40).isEqualTo(before);
    }

    @Test
    void aSnapshotThatNobodyAcknowledgesStopsAtItsWindowAndTimesOut() {
        create("\"description\":\"slow\"");
        int sid = beginSlowSnapshot();
        assertThat(wire.next(sid).payload()).hasSize(4096);
        state();

        clock.advance(Duration.ofSeconds(5));

        assertThat(wire.next(sid).statusLine()).contains("408 No Flow Response");
    }

    @Test
    void aSnapshotOfAStreamThatIsDeletedMeanwhileFails() {
        create("\"description\":\"slow\"");
        int sid = beginSlowSnapshot();
        client.api("STREAM.DELETE.S", "");

        assertThat(client.collect(sid, new ByteArrayOutputStream()).status()).isEqualTo(500);
    }

    static Stream<Arguments> badArchives() {
        byte[] good = Archives.ofMessages(2000, new byte[1000]);
        Slice none = new Slice();
        return Stream.of(
                arguments("ends too soon", Arrays.copyOf(good, good.length - 5)),
                arguments("not S2-compressed", "some text".getBytes(UTF_8)),
                arguments("insufficient storage", Archives.ofMessages(100, new byte[100_000])),
                arguments("invalid subject", Archives.of(out -> out.accept(1, 1, Slice.of("s.a 1\r\nX"), none, none))),
                arguments("cannot follow", Archives.of(out -> out.accept(-1, 1, Slice.of("s.a"), none, none))));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("badArchives")
    void aBadArchiveIsRefusedAndLeavesNothing(String reason, byte[] archive) {
        JsonNode error = client.restore("S", PLAIN, archive).required("error");

        assertThat(error.required("err_code").asInt()).isEqualTo(10062);
        assertThat(error.required("description").asString()).contains(reason);
        assertNothingIsLeft();
    }

    @Test
    void anUnfinishedRestoreHoldsItsNameUnseenUntilItTimesOut() {
        int advisories = wire.sub("$JS.EVENT.ADVISORY.STREAM.*.S");
        client.sendChunks(client.beginRestore("S", PLAIN), Archives.ofMessages(1, new byte[1]));

        assertThat(client.api("STREAM.NAMES", "{\"subject\":\"s.a\"}")
                        .required("total")
                        .asInt())
                .isZero();
        assertThat(wire.request("s.a", "x").status()).isEqualTo(503);
        assertThat(client.api("STREAM.CREATE.S", PLAIN).at("/error/err_code").asInt())
                .isEqualTo(10058);
        assertThat(client.api("STREAM.RESTORE.S", "{\"config\":" + PLAIN + "}")
                        .at("/error/err_code")
                        .asInt())
                .isEqualTo(10130);

        clock.advance(Duration.ofSeconds(5));

        assertThat(wire.next(advisories).subject()).contains("RESTORE_CREATE");
        assertThat(wire.next(advisories).subject()).contains("RESTORE_COMPLETE");
        assertNothingIsLeft();
    }

    @Test
    void aRestoreThatAStopCutsShortIsRemovedAtTheNextStart() throws IOException {
        String subject = client.beginRestore("S", PLAIN);
        client.sendChunks(subject, Archives.ofMessages(2000, new byte[1000]));
        // The reader takes another chunk only once it has loaded all before it.
        client.sendChunks(subject, new byte[1]);
        assertThat(client.api("INFO", "").required("storage").asLong()).isGreaterThan(2_000_000);

        server.close();
        start();

        assertNothingIsLeft();
    }

    @Test
    void onlySoManyRestoresRunAtOnce() {
        for (int number = 0; number < 8; number++) {
            assertThat(client.beginRestore("R" + number, "{}")).isNotEmpty();
        }
        assertThat(client.api("STREAM.RESTORE.S", "{\"config\":{}}")
                        .at("/error/description")
                        .asString())
                .contains("8 others");
    }
}
