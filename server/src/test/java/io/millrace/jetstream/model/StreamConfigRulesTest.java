package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.Configs.consumer;
import static io.millrace.jetstream.model.Configs.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions.Batch;
import io.millrace.config.JetStreamOptions.Limits;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class StreamConfigRulesTest {
    private final Map<String, StreamConfig> streams = new HashMap<>();
    private Limits limits = Limits.DEFAULT;

    private StreamConfig create(String members) {
        Requests.StreamCreate request = Configs.streamRequest(members);
        StreamConfig config = StreamConfigRules.forCreate(request.config(), request.pedantic(), limits, streams::get);
        streams.put(config.name(), config);
        return config;
    }

    private StreamConfig update(String members) {
        StreamConfig next =
                StreamConfigRules.normalize(Configs.streamRequest(members).config(), false, limits, streams::get);
        return streams.compute("A", (name, current) -> StreamConfigRules.forUpdate(current, next));
    }

    static Stream<Arguments> observedCreates() throws IOException {
        return Configs.table("stream-create.txt");
    }

    @ParameterizedTest
    @MethodSource("observedCreates")
    void aCreateIsAnsweredAsNatsServerAnswersIt(String members, String expected) {
        StreamConfig defaults = create("{}");
        streams.clear();
        create("{\"name\":\"O\",\"subjects\":[\"o.>\"]}");
        create("{\"name\":\"BIG\",\"max_msg_size\":1000,\"allow_direct\":true}");
        create("{\"name\":\"CYC\",\"sources\":[{\"name\":\"A\"}]}");
        assertThat(Configs.adjustments(() -> create(members), members, defaults))
                .isEqualTo(expected);
    }

    @Test
    void aBareConfigGetsTheDefaults() {
        assertThat(Configs.text(create("{}"))).isEqualTo("""
                {"name":"A","subjects":["A"],"retention":"limits","max_consumers":-1,"max_msgs":-1,"max_bytes":-1,\
                "max_age":0,"max_msgs_per_subject":-1,"max_msg_size":-1,"discard":"old","storage":"file",\
                "num_replicas":1,"duplicate_window":120000000000,"compression":"none","allow_direct":false,\
                "mirror_direct":false,"sealed":false,"deny_delete":false,"deny_purge":false,"allow_rollup_hdrs":false,\
                "consumer_limits":{},"allow_msg_ttl":false,\
                "metadata":{"_nats.level":"5","_nats.req.level":"0","_nats.ver":"2.15.3"}}""");
    }

    @Test
    void askingAgainWithTheReplyOrWithAnotherServersMetadataGivesTheSameConfig() {
        StreamConfig first = create("{\"max_age\":1000000000}");
        assertThat(create(Configs.text(first))).isEqualTo(first);
        assertThat(create("{\"max_age\":1000000000,\"metadata\":{\"_nats.ver\":\"1\",\"_nats.req.level\":\"7\"}}"))
                .isEqualTo(first);
    }

    @Test
    void textIsLimitedInBytes() {
        assertThat(outcome(() -> create("{\"name\":\"" + "x".repeat(255) + "\"}")))
                .isEqualTo("ok");
        assertThat(outcome(() -> create("{\"name\":\"" + "é".repeat(128) + "\"}")))
                .isEqualTo("10052 stream name is too long, maximum allowed is 255");
        assertThat(outcome(() -> create("{\"description\":\"" + "x".repeat(4097) + "\"}")))
                .isEqualTo("10052 stream description is too long, maximum allowed is 4096");
        assertThat(outcome(() -> create("{\"metadata\":{\"k\":\"" + "x".repeat(131_040) + "\"}}")))
                .isEqualTo("ok");
        assertThat(outcome(() -> create("{\"metadata\":{\"k\":\"" + "x".repeat(131_071) + "\"}}")))
                .isEqualTo("10052 stream metadata exceeds maximum size of 131072 bytes");
    }

    @ParameterizedTest
    @CsvSource({"a/b,10128", "a\\\\b,10128", "..,10052", "a*,10052", "a b,10052", "a\\u0000b,10052", "'',10052"})
    void aNameIsOneTokenAndNoPath(String name, String code) {
        assertThat(outcome(() -> create("{\"name\":\"" + name + "\"}"))).startsWith(code);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                           | {"storage":"memory"}       | 10052 stream configuration update can not change storage type
            {}                           | {"retention":"workqueue"}  | 10052 stream configuration update can not change retention policy to/from workqueue
            {}                           | {"retention":"interest"}   | ok
            {}                           | {"num_replicas":3}         | 10074 replicas > 1 not supported in non-clustered mode
            {}                           | {"persist_mode":"async"}   | 10052 stream configuration update can not change persist mode
            {}                           | {"allow_msg_counter":true} | 10052 stream configuration update can not change message counter setting
            {}                           | {"mirror":{"name":"O"}}    | 10055 stream mirror configuration can not be updated
            {"mirror":{"name":"O"}}      | {"mirror":{"name":"P"}}    | 10055 stream mirror configuration can not be updated
            {"mirror":{"name":"O"}}      | {"mirror":{"name":"O"}}    | ok
            {"mirror":{"name":"O"}}      | {"subjects":["x"]}         | ok
            {"deny_delete":true}         | {}                         | 10052 stream configuration update can not cancel deny message deletes
            {"deny_purge":true}          | {}                         | 10052 stream configuration update can not cancel deny purge
            {"allow_msg_ttl":true}       | {}                         | 10052 message TTL status can not be disabled
            {"allow_msg_schedules":true} | {}                         | 10052 message schedules can not be disabled
            {"allow_atomic":true}        | {"max_consumers":3}        | ok
            """)
    void someSettingsCannotBeUpdated(String before, String after, String expected) {
        create(before);
        assertThat(outcome(() -> update(after))).isEqualTo(expected);
    }

    @Test
    void sealingKeepsEveryMessageAndCannotBeUndone() {
        create("{}");
        StreamConfig sealed = update("{\"sealed\":true,\"max_age\":500000000000,\"allow_rollup_hdrs\":true}");
        assertThat(List.of(
                        sealed.maxAge(),
                        sealed.discard(),
                        sealed.denyDelete(),
                        sealed.denyPurge(),
                        sealed.allowRollupHdrs()))
                .isEqualTo(List.of(0L, DiscardPolicy.NEW, true, true, false));
        assertThat(outcome(() -> update("{}")))
                .isEqualTo("10052 stream configuration update can not unseal a sealed stream");
    }

    @ParameterizedTest
    @CsvSource({"'',10052 detected cycle", "p.a,10052 detected cycle", "*.a,10052 detected cycle", "q.a,ok", "z,ok"})
    void aRingOfSourcesNeedsAFilterThatKeepsOwnSubjectsOut(String filter, String expected) {
        create("{\"name\":\"P\",\"subjects\":[\"p.*\"],\"sources\":[{\"name\":\"Q\",\"filter_subject\":\"" + filter
                + "\"}]}");
        create("{\"name\":\"R\",\"sources\":[{\"name\":\"P\"}]}");
        assertThat(outcome(() -> create("{\"name\":\"Q\",\"sources\":[{\"name\":\"R\"}]}")))
                .isEqualTo(expected);
    }

    @Test
    void aLocalOriginMayNotCaptureExternalDeliveries() {
        create("{\"name\":\"O\",\"subjects\":[\"o.>\"]}");
        assertThat(outcome(() -> create("""
                {"sources":[{"name":"O"},{"name":"X","external":{"api":"x","deliver":"o"}}]}""")))
                .isEqualTo("10022 stream external delivery prefix o overlaps with stream subject o.>");
    }

    @Test
    void theServerMayShortenTheDuplicateWindow() {
        limits = new Limits(0, 0, Duration.ofSeconds(10), 0, 0, Batch.DEFAULT);
        assertThat(create("{}").duplicateWindow()).isEqualTo(10_000_000_000L);
        assertThat(outcome(() -> create("{\"pedantic\":true}")))
                .isEqualTo("10157 pedantic mode: duplicate window limits are higher than current limits");
        assertThat(outcome(() -> create("{\"duplicate_window\":11000000000}")))
                .isEqualTo("10052 duplicates window can not be larger then server limit of 10s");
    }

    @Test
    void consumerLimitsCannotDropBelowAnExistingConsumer() {
        StreamConfig next = create("{\"consumer_limits\":{\"max_ack_pending\":20}}");
        var consumers = Map.of(
                "C",
                consumer("{\"max_ack_pending\":21}"),
                "D",
                consumer("{\"max_ack_pending\":20,\"inactive_threshold\":1}"));
        assertThat(outcome(() -> StreamConfigRules.checkConsumerLimits(next, consumers)))
                .isEqualTo("10069 change to limits violates consumers: C");
    }

    @Test
    void oneOverlapIsFoundAmongFiftyThousandSubjects() {
        List<String> subjects = IntStream.rangeClosed(0, 50_000)
                .mapToObj(i -> i == 50_000 ? "a7.*" : i % 2 == 0 ? "*.x" + i + ".y" : "a" + i + ".b")
                .toList();
        assertThat(outcome(() -> create(Configs.text(Map.of("subjects", subjects, "no_ack", true)))))
                .isEqualTo("10052 subject \"a7.b\" overlaps with \"a7.*\"");
    }
}
