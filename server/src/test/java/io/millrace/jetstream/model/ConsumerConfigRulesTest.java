package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.Configs.consumer;
import static io.millrace.jetstream.model.Configs.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions.Batch;
import io.millrace.config.JetStreamOptions.Limits;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ConsumerConfigRulesTest {
    private StreamConfig stream = stream("{\"subjects\":[\"s.>\"]}");
    private Limits limits = Limits.DEFAULT;
    private List<ConsumerConfig> others = List.of();

    private static StreamConfig stream(String members) {
        return StreamConfigRules.forCreate(
                Configs.streamRequest(members).config(), false, Limits.DEFAULT, name -> null);
    }

    private ConsumerConfig normalized(String members, boolean pedantic) {
        var request = new Requests.ConsumerCreate("A", consumer(members), ConsumerAction.CREATE, pedantic);
        return ConsumerConfigRules.normalize(
                new ConsumerAddress("A", "C", "", false).check(request), stream, limits, pedantic);
    }

    private ConsumerConfig create(String members, boolean pedantic) {
        return ConsumerConfigRules.forCreate(
                normalized(members, pedantic), ConsumerAction.CREATE, stream, limits, others);
    }

    private ConsumerConfig create(String members) {
        return create(members, false);
    }

    private ConsumerConfig update(ConsumerConfig current, String members, ConsumerAction action) {
        return ConsumerConfigRules.forUpdate(current, normalized(members, false), action, stream, others, false);
    }

    static Stream<Arguments> observedCreates() throws IOException {
        return Configs.table("consumer-create.txt");
    }

    @ParameterizedTest
    @MethodSource("observedCreates")
    void aCreateIsAnsweredAsNatsServerAnswersIt(String members, boolean pedantic, String expected) {
        assertThat(Configs.adjustments(() -> create(members, pedantic), members, create("{}")))
                .isEqualTo(expected);
    }

    @Test
    void aBareConfigGetsTheDefaults() {
        assertThat(Configs.text(create("{}"))).isEqualTo("""
                {"durable_name":"C","name":"C","deliver_policy":"all","ack_policy":"explicit","ack_wait":30000000000,\
                "max_deliver":-1,"replay_policy":"instant","max_waiting":512,"max_ack_pending":1000,"num_replicas":0,\
                "metadata":{"_nats.level":"5","_nats.req.level":"0","_nats.ver":"2.15.3"}}""");
    }

    @Test
    void textIsLimitedInBytes() {
        assertThat(outcome(() -> create("{\"description\":\"" + "x".repeat(4097) + "\"}")))
                .startsWith("10107");
        assertThat(outcome(() -> create("{\"metadata\":{\"k\":\"" + "x".repeat(131_072) + "\"}}")))
                .isEqualTo("10135 consumer metadata exceeds maximum size of 128KB");
        ConsumerConfig named = create("{}").with(c -> c.name = "x".repeat(256));
        assertThat(outcome(() -> ConsumerConfigRules.forCreate(named, ConsumerAction.CREATE, stream, limits, others)))
                .isEqualTo("10102 consumer name is too long, maximum allowed is 255");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            B | C   | ''  | false | {}                          | 10056
            A | ''  | ''  | false | {}                          | 10020
            A | C   | ''  | true  | {"durable_name":""}         | 10018
            A | D   | ''  | false | {}                          | 10017
            A | a/b | ''  | false | {"durable_name":""}         | 10127
            A | C   | s.a | false | {"filter_subjects":["s.a"]} | 10137
            A | C   | s.a | false | {"filter_subject":"s.b"}    | 10131
            A | C   | s.a | false | {"filter_subject":"s.a"}    | ok
            """)
    void theRequestMustAgreeWithItsSubject(
            String streamName, String name, String filter, boolean durable, String members, String code) {
        var request = new Requests.ConsumerCreate("A", consumer(members), ConsumerAction.CREATE, false);
        assertThat(outcome(() -> new ConsumerAddress(streamName, name, filter, durable).check(request)))
                .startsWith(code);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                      | {"deliver_policy":"new"}     | 10012 deliver policy can not be updated
            {}                      | {"mem_storage":true}         | 10012 storage type can not be updated
            {}                      | {"sourcing":true}            | 10012 sourcing can not be updated
            {}                      | {"ack_policy":"all"}         | 10012 ack policy can not be updated
            {}                      | {"replay_policy":"original"} | 10012 replay policy can not be updated
            {}                      | {"max_waiting":5}            | 10012 max waiting can not be updated
            {}                      | {"deliver_subject":"o"}      | 10012 can not update pull consumer to push based
            {"deliver_subject":"o"} | {}                           | 10012 can not update push consumer to pull based
            {"deliver_subject":"o"} | {"deliver_subject":"p"}      | ok
            {"deliver_subject":"o"} | {"deliver_subject":"o","idle_heartbeat":1000000000} | 10012 heart beats can not be updated
            {}                      | {"filter_subject":"s.a","ack_wait":1,"max_deliver":3} | ok
            {"deliver_policy":"by_start_sequence","opt_start_seq":1} | {"deliver_policy":"by_start_sequence","opt_start_seq":2} | 10012 start sequence can not be updated
            {"deliver_policy":"by_start_time","opt_start_time":"2020-01-01T00:00:00Z"} | {"deliver_policy":"by_start_time","opt_start_time":"2020-01-01T01:00:00Z"} | 10012 start time can not be updated
            {"deliver_policy":"by_start_time","opt_start_time":"2020-01-01T00:00:00Z"} | {"deliver_policy":"by_start_time","opt_start_time":"2020-01-01T01:00:00+01:00"} | ok
            """)
    void someSettingsCannotBeUpdated(String before, String after, String expected) {
        assertThat(outcome(() -> update(create(before), after, ConsumerAction.UPDATE)))
                .isEqualTo(expected);
    }

    @Test
    void aDeliverSubjectInUseCannotBeMoved() {
        ConsumerConfig current = create("{\"deliver_subject\":\"o\"}");
        ConsumerConfig moved = normalized("{\"deliver_subject\":\"p\"}", false);
        assertThat(outcome(() ->
                        ConsumerConfigRules.forUpdate(current, moved, ConsumerAction.UPDATE, stream, others, true)))
                .isEqualTo("10013 consumer name already in use");
    }

    @Test
    void anActionInsistsOnANewOrAnExistingConsumer() {
        ConsumerConfig current = create("{}");
        assertThat(update(current, "{}", ConsumerAction.CREATE)).isEqualTo(current);
        assertThat(outcome(() -> update(current, "{\"description\":\"x\"}", ConsumerAction.CREATE)))
                .isEqualTo("10148 consumer already exists");
        assertThat(outcome(() -> ConsumerConfigRules.forCreate(current, ConsumerAction.UPDATE, stream, limits, others)))
                .isEqualTo("10149 consumer does not exist");
    }

    @Test
    void anEphemeralConsumerCanBeCreatedAgainOnlyWithItsExpirySpeltOut() {
        ConsumerConfig current = create("{\"durable_name\":null}");

        assertThat(outcome(() -> update(current, "{\"durable_name\":null}", ConsumerAction.CREATE)))
                .isEqualTo("10148 consumer already exists");
        assertThat(update(current, "{\"durable_name\":null,\"inactive_threshold\":5000000000}", ConsumerAction.CREATE))
                .isEqualTo(current);
    }

    @Test
    void onlyAPauseRequestChangesThePause() {
        ConsumerConfig paused =
                ConsumerConfigRules.forPause(create("{}"), Timestamp.parse("2030-01-01T01:00:00+01:00"));
        assertThat(paused.pauseUntil()).hasToString("2030-01-01T00:00:00Z");
        assertThat(paused.metadata()).containsEntry("_nats.req.level", "1");
        assertThat(update(paused, "{}", ConsumerAction.UPDATE)).isEqualTo(paused);
        assertThat(ConsumerConfigRules.forPause(paused, Timestamp.ZERO)).isEqualTo(create("{}"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"ack_policy":"none"}                           | 10084
            {"ack_policy":"all"}                            | 10098
            {"filter_subject":"w.b","deliver_policy":"new"} | 10101
            {}                                              | 10099
            {"filter_subject":"*.a"}                        | 10100
            {"filter_subjects":["w.b","w.a"]}               | 10100
            {"filter_subject":"w.b"}                        | ok
            {"sourcing":true,"ack_policy":"all"}            | ok
            """)
    void eachMessageOfAWorkQueueHasOneConsumer(String members, String code) {
        stream = stream("{\"retention\":\"workqueue\"}");
        others = List.of(create("{\"filter_subject\":\"w.a\"}"), create("{\"sourcing\":true}"));
        assertThat(outcome(() -> create(members))).startsWith(code);
    }

    @Test
    void anUpdateCannotTakeAnotherConsumersWork() {
        stream = stream("{\"retention\":\"workqueue\"}");
        others = List.of(create("{\"filter_subject\":\"w.a\"}"));
        ConsumerConfig current = create("{\"filter_subject\":\"w.b\"}");
        assertThat(outcome(() -> update(current, "{}", ConsumerAction.UPDATE))).startsWith("10100");
    }

    @Test
    void theStreamsOwnConsumerLimitReplacesTheServers() {
        limits = new Limits(0, 0, Duration.ZERO, 1, 0, Batch.DEFAULT);
        others = List.of(create("{}"));
        assertThat(outcome(() -> create("{}"))).isEqualTo("10026 maximum consumers limit reached");
        stream = stream("{\"max_consumers\":2}");
        assertThat(outcome(() -> create("{}"))).isEqualTo("ok");
    }

    @Test
    void theStreamsLimitsAreDefaultsAndCeilings() {
        stream = stream("{\"consumer_limits\":{\"max_ack_pending\":20,\"inactive_threshold\":9000000000}}");
        assertThat(create("{}").maxAckPending()).isEqualTo(20);
        assertThat(create("{}").inactiveThreshold()).isEqualTo(9_000_000_000L);
        assertThat(outcome(() -> create("{\"max_ack_pending\":30}")))
                .isEqualTo("10121 consumer max ack pending exceeds system limit of 20");
        assertThat(outcome(() -> create("{\"inactive_threshold\":9000000001}")))
                .isEqualTo("10153 consumer inactive threshold exceeds system limit of 9s");
        assertThat(outcome(() -> create("{}", true)))
                .isEqualTo("10157 pedantic mode: max_ack_pending must be set if it's configured in stream limits");
    }

    @Test
    void theServersLimitsAreDefaultsAndCeilings() {
        limits = new Limits(50, 7, Duration.ZERO, 0, 0, Batch.DEFAULT);
        assertThat(create("{}").maxAckPending()).isEqualTo(50);
        assertThat(create("{}").maxBatch()).isEqualTo(7);
        assertThat(outcome(() -> create("{\"max_ack_pending\":51}")))
                .isEqualTo("10121 consumer max ack pending exceeds system limit of 50");
        assertThat(outcome(() -> create("{\"max_batch\":8}")))
                .isEqualTo("10125 consumer max request batch exceeds server limit of 7");
    }

    @ParameterizedTest
    @CsvSource({"'',10025 invalid JSON: consumer group not specified", "a b,10162", "g,ok"})
    void anUnpinRequestNamesAValidGroup(String group, String expected) {
        assertThat(outcome(() -> ConsumerConfigRules.checkUnpin(new Requests.Unpin(group))))
                .startsWith(expected);
    }
}
