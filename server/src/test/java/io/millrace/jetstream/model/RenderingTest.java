package io.millrace.jetstream.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RenderingTest {
    private static final long NOW = 1_600_000_000_250_000_000L;

    private static String text(byte[] json) {
        return new String(json, UTF_8);
    }

    @Test
    void aReplyIsItsTypeAndTheMembersOfItsParts() {
        assertThat(text(ResponseType.STREAM_NAMES.render(
                        new Replies.Page(0, 0, 1024), new Replies.StreamNames(List.of()))))
                .isEqualTo("""
                {"type":"io.nats.jetstream.api.v1.stream_names_response","total":0,"offset":0,"limit":1024,"streams":null}""");
        assertThat(text(ResponseType.CONSUMER_UNPIN.render()))
                .isEqualTo("{\"type\":\"io.nats.jetstream.api.v1.consumer_unpin_response\"}");
        assertThat(text(ResponseType.STREAM_MSG_GET.render(
                        new Replies.Got(new StoredMessage("A", 2, new byte[0], new byte[] {'x'}, Timestamp.of(NOW))))))
                .endsWith("""
                "message":{"subject":"A","seq":2,"data":"eA==","time":"2020-09-13T12:26:40.25Z"}}""");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            STREAM_DELETE  | }
            STREAM_INFO    | ,"total":0,"offset":0,"limit":0}
            STREAM_LIST    | ,"total":0,"offset":0,"limit":0,"streams":[]}
            CONSUMER_NAMES | ,"total":0,"offset":0,"limit":0,"consumers":[]}
            STREAM_PURGE   | ,"purged":0}
            STREAM_RESTORE | ,"deliver_subject":""}
            CONSUMER_PAUSE | ,"paused":false,"pause_until":"0001-01-01T00:00:00Z"}
            CONSUMER_RESET | ,"reset_seq":0}
            """)
    void anErrorReplyKeepsTheMembersThatAreAlwaysThere(ResponseType type, String ending) {
        assertThat(text(type.renderError(ErrorCode.STREAM_NOT_FOUND.error(), "do this")))
                .endsWith("_response\",\"error\":{\"code\":404,\"err_code\":10059,\"description\":\"stream not found\"}"
                        + ",\"hint\":\"do this\"" + ending);
    }

    @Test
    void anEmptyStreamHasZeroTimesAndNoDetails() {
        var source = SourceInfo.of(Json.read(Slice.of("{\"name\":\"O\"}"), StreamSource.class, true), 0, 0, -1, null);
        var info = new StreamInfo(
                StreamConfig.EMPTY,
                Timestamp.of(NOW),
                StreamState.EMPTY,
                "",
                new ClusterInfo("n1"),
                source,
                List.of(),
                Timestamp.of(NOW));
        assertThat(Configs.text(info)).endsWith("""
                "created":"2020-09-13T12:26:40.25Z","state":{"messages":0,"bytes":0,"first_seq":0,\
                "first_ts":"0001-01-01T00:00:00Z","last_seq":0,"last_ts":"0001-01-01T00:00:00Z","consumer_count":0},\
                "cluster":{"leader":"n1"},"mirror":{"name":"O","lag":0,"active":-1},"ts":"2020-09-13T12:26:40.25Z"}""");
    }

    @Test
    void aRefusedPublishNamesItsStream() {
        assertThat(Configs.text(PubAck.refused("A", ErrorCode.STREAM_WRONG_LAST_MSG_ID.error("%s\""))))
                .isEqualTo("""
                {"error":{"code":400,"err_code":10070,"description":"wrong last msg ID: %s\\""},\
                "hint":"Another message came first; the description has its id. Read it, and publish again with that \
                id in Nats-Expected-Last-Msg-Id.","stream":"A","seq":0}""");
    }

    @Test
    void anAdvisoryHasAnEnvelopeAndMayHaveADomain() {
        Advisory advisory = Advisory.terminated("A", "C", 2, 3, 1, "why");
        assertThat(advisory.subject()).isEqualTo("$JS.EVENT.ADVISORY.CONSUMER.MSG_TERMINATED.A.C");
        assertThat(text(advisory.render("ID", NOW, "hub"))).isEqualTo("""
                {"type":"io.nats.jetstream.advisory.v1.terminated","id":"ID","timestamp":"2020-09-13T12:26:40.25Z",\
                "stream":"A","consumer":"C","consumer_seq":2,"stream_seq":3,"deliveries":1,"reason":"why","domain":"hub"}""");
    }

    @Test
    void anAuditSaysWhoAsked() {
        var client = ClientInfo.of(new ClientIdentity(6, "127.0.0.1", 5, Instant.EPOCH, "me", "py", ""), "$G", "n1");
        Advisory audit = Advisory.apiAudit("n1", client, "$JS.API.INFO", "", "{}");
        assertThat(audit.subject()).isEqualTo(Advisory.API_SUBJECT);
        assertThat(text(audit.render("ID", NOW, ""))).endsWith("""
                "server":"n1","client":{"start":"1970-01-01T00:00:00Z","host":"127.0.0.1","id":6,"acc":"$G","name":"me",\
                "lang":"py","server":"n1","kind":"Client","client_type":"nats"},"subject":"$JS.API.INFO","response":"{}"}""");
    }

    @Test
    void halfASurrogatePairInAClientsTextStillRendersAsJson() {
        StreamConfig config = Json.read(Slice.of("{\"description\":\"a\\ud800b\"}"), StreamConfig.class, true);
        assertThat(Json.read(Json.write(config), StreamConfig.class, true)).isEqualTo(config);
    }

    @Test
    void aRestoreRequestMayLeaveOutItsState() {
        assertThat(Json.read(Slice.of("{\"config\":{}}"), Requests.Restore.class, true)
                        .state())
                .isEqualTo(StreamState.EMPTY);
        assertThat(Json.read(Slice.of("{\"state\":{}}"), Requests.Restore.class, true)
                        .state())
                .isEqualTo(StreamState.EMPTY);
    }

    @ParameterizedTest
    @CsvSource({"'',true", "5,true", "-1,true", "6,false", "x,false"})
    void aRequestMayRequireAnApiLevel(String level, boolean served) {
        assertThat(ApiLevel.satisfies(level)).isEqualTo(served);
    }
}
