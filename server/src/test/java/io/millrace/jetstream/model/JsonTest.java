package io.millrace.jetstream.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.io.Slice;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonTest {
    private static StreamConfig stream(String json) {
        return Json.read(Slice.of(json), Requests.StreamCreate.class, true).config();
    }

    private static String written(Object value) {
        return new String(Json.write(value), UTF_8);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                " \n",
                "null",
                "{}",
                "{\"name\":null,\"subjects\":null,\"max_age\":null,\"first_seq\":null,\"consumer_limits\":null,\"metadata\":null,\"pedantic\":null}"
            })
    void whatIsAbsentOrNullReadsAsEmpty(String json) {
        assertThat(stream(json)).isEqualTo(StreamConfig.EMPTY);
    }

    @Test
    void aPageHasAValueToALineAndKeepsWhatIsEmptyOnOne() {
        byte[] page = Json.writeIndented(Map.of("a", List.of(1, Map.of(), List.of(), Map.of("b", "c"))));
        assertThat(new String(page, UTF_8)).isEqualTo("""
                {
                  "a": [
                    1,
                    {},
                    [],
                    {
                      "b": "c"
                    }
                  ]
                }""");
    }

    @Test
    void aConsumerRequestWithoutAConfigHasAnEmptyOne() {
        var empty = new Requests.ConsumerCreate("", ConsumerConfig.EMPTY, ConsumerAction.CREATE_OR_UPDATE, false);
        assertThat(Json.read(Slice.of("{}"), Requests.ConsumerCreate.class, true))
                .isEqualTo(empty);
        assertThat(Json.read(Slice.of("{\"config\":{},\"action\":\"\"}"), Requests.ConsumerCreate.class, true))
                .isEqualTo(empty);
    }

    @Test
    void emptyConfigsKeepOnlyTheMembersThatAreAlwaysThere() {
        assertThat(written(ConsumerConfig.EMPTY)).isEqualTo("""
                {"deliver_policy":"all","ack_policy":"none","replay_policy":"instant","num_replicas":0}""");
        assertThat(written(StreamConfig.EMPTY)).isEqualTo("""
                {"name":"","retention":"limits","max_consumers":0,"max_msgs":0,"max_bytes":0,"max_age":0,\
                "max_msgs_per_subject":0,"discard":"old","storage":"file","num_replicas":0,"compression":"none",\
                "allow_direct":false,"mirror_direct":false,"sealed":false,"deny_delete":false,"deny_purge":false,\
                "allow_rollup_hdrs":false,"consumer_limits":{},"allow_msg_ttl":false}""");
    }

    @Test
    void everyStreamMemberSurvivesARoundTrip() {
        String json = """
                {"name":"F","description":"é😀","subjects":["f.>"],"retention":"workqueue","max_consumers":5,\
                "max_msgs":9,"max_bytes":99,"max_age":1000,"max_msgs_per_subject":8,"max_msg_size":999,"discard":"new",\
                "storage":"memory","num_replicas":1,"no_ack":true,"duplicate_window":7,\
                "placement":{"cluster":"c","tags":["t"],"preferred":"p"},\
                "mirror":{"name":"A","consumer":{"name":"c","deliver_subject":"d"}},\
                "sources":[{"name":"A","opt_start_time":"2020-01-01T00:00:00.5+02:00","filter_subject":"A"},\
                {"name":"X","opt_start_seq":3,"subject_transforms":[{"src":"a","dest":""}],\
                "external":{"api":"x.API","deliver":""}}],"compression":"s2","first_seq":4,\
                "subject_transform":{"src":"f.>","dest":"f.>"},"republish":{"src":"f.>","dest":"g.>","headers_only":true},\
                "allow_direct":true,"mirror_direct":true,"discard_new_per_subject":true,"sealed":true,"deny_delete":true,\
                "deny_purge":true,"allow_rollup_hdrs":true,"consumer_limits":{"inactive_threshold":1,"max_ack_pending":2},\
                "allow_msg_ttl":true,"subject_delete_marker_ttl":3,"allow_msg_counter":true,"allow_atomic":true,\
                "allow_msg_schedules":true,"persist_mode":"async","allow_batched":true,"metadata":{"A":"","z":"1"}}""";
        assertThat(written(stream(json).with(unchanged -> {}))).isEqualTo(json);
    }

    @Test
    void everyConsumerMemberSurvivesARoundTrip() {
        String json = """
                {"durable_name":"C","name":"N","description":"d","deliver_policy":"by_start_time","opt_start_seq":1,\
                "opt_start_time":"0001-01-01T00:00:00Z","ack_policy":"flow_control","ack_wait":2,"max_deliver":3,\
                "backoff":[4,0],"filter_subject":"a","filter_subjects":["b"],"replay_policy":"original",\
                "rate_limit_bps":5,"sample_freq":"6%","max_waiting":7,"max_ack_pending":8,"flow_control":true,\
                "headers_only":true,"max_batch":9,"max_expires":10,"max_bytes":11,"deliver_subject":"s",\
                "deliver_group":"g","idle_heartbeat":12,"inactive_threshold":13,"num_replicas":14,"mem_storage":true,\
                "direct":true,"sourcing":true,"metadata":{"k":"v"},"pause_until":"9999-12-31T23:59:59.999999999Z",\
                "priority_groups":["p"],"priority_policy":"pinned_client","priority_timeout":15}""";
        assertThat(written(Json.read(Slice.of(json), ConsumerConfig.class, true).with(unchanged -> {})))
                .isEqualTo(json);
    }

    @Test
    void readingIsAsLenientAsNatsServer() {
        StreamConfig config = stream("""
                {"NAME":"A","description":"a","description":"b","subjects":[null],"metadata":{"k":null},"discard":"NEW",
                 "persist_mode":"","first_seq":18446744073709551615}""");
        assertThat(config).isEqualTo(StreamConfig.EMPTY.with(c -> {
            c.name = "A";
            c.description = "b";
            c.subjects = List.of("");
            c.metadata = Map.of("k", "");
            c.discard = DiscardPolicy.NEW;
            c.firstSeq = Long.MAX_VALUE;
        }));
    }

    @Test
    void pedanticIsReadFromAmongTheStreamsMembers() {
        assertThat(Json.read(Slice.of("{\"pedantic\":true}"), Requests.StreamCreate.class, true))
                .isEqualTo(new Requests.StreamCreate(StreamConfig.EMPTY, true));
    }

    @Test
    void unknownMembersPassUnlessStrict() {
        assertThat(Json.read(Slice.of("{\"x\":[{}],\"name\":\"A\"}"), Requests.StreamCreate.class, false)
                        .config()
                        .name())
                .isEqualTo("A");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"x":1}                            | json: unknown field "x"
            {"placement":{"x":1}}              | json: unknown field "x"
            {"name"                            | unexpected EOF
            {not json                          | invalid character at offset 2
            {"retention":"Limits"}             | can not unmarshal "\\"Limits\\""
            {"storage":1}                      | can not unmarshal "1"
            {"compression":"zip"}              | unknown compression algorithm
            {"max_msgs":"1"}                   | json: cannot unmarshal string into field /max_msgs of type int64
            {"max_msgs":1.0}                   | json: cannot unmarshal number 1.0 into field /max_msgs of type int64
            {"max_msg_size":3000000000}        | json: cannot unmarshal number 3000000000 into field /max_msg_size of type int32
            {"first_seq":-1}                   | json: cannot unmarshal number -1 into field /first_seq of type uint64
            {"sealed":"true"}                  | json: cannot unmarshal string into field /sealed of type bool
            {"subjects":[true]}                | json: cannot unmarshal bool into field /subjects/0 of type string
            {"subjects":"a"}                   | json: cannot unmarshal the value at /subjects
            {"mirror":{"opt_start_time":1}}    | Time.UnmarshalJSON: input is not a JSON string
            {"mirror":{"opt_start_time":"x"}}  | parsing time "x" as "2006-01-02T15:04:05Z07:00"
            []                                 | json: cannot unmarshal the value at /
            """)
    void badInputIsExplained(String json, String explanation) {
        assertThatThrownBy(() -> stream(json))
                .isInstanceOfSatisfying(
                        ApiException.class,
                        refusal -> assertThat(refusal.error())
                                .isEqualTo(new ApiError(400, 10025, "invalid JSON: " + explanation)));
    }

    @Test
    void everyRequestReadsFromAnEmptyBody() {
        assertThat(Requests.class.getDeclaredClasses())
                .isNotEmpty()
                .allSatisfy(
                        type -> assertThat(Json.read(new byte[0], type, true)).isInstanceOf(type));
    }

    @Test
    void aRequestWithOneMemberIsStillAnObject() {
        assertThat(Json.read(Slice.of("{\"delay\":5}"), Requests.NakDelay.class, true)
                        .delay())
                .isEqualTo(5);
        assertThatThrownBy(() -> Json.read(Slice.of("5"), Requests.NakDelay.class, true))
                .isInstanceOf(ApiException.class);
    }

    @Test
    void deepNestingIsRefused() {
        assertThatThrownBy(() -> stream("{\"x\":" + "[".repeat(500_000)))
                .hasMessage("invalid JSON: exceeded max depth or length");
    }
}
