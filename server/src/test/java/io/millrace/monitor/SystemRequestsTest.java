package io.millrace.monitor;

import static io.millrace.monitor.Watched.ask;
import static io.millrace.monitor.Watched.each;
import static io.millrace.monitor.Watched.json;
import static io.millrace.monitor.Watched.login;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.LiveConfig;
import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SystemRequestsTest {
    @TempDir
    Path store;

    private final ManualClock clock = new ManualClock();
    private TestServer server;

    @AfterEach
    void stop() {
        server.close();
    }

    private WireClient sys;
    private String id;

    @BeforeEach
    void start() throws IOException {
        server = TestServer.start(store, 2, clock, Watched.ACCOUNTS + "server_name: north-1, server_tags: [ssd]");
        sys = server.wire(login("sys", "operator"));
        id = json(sys.info()).get("server_id").asString();
    }

    @Test
    void eachReportAnswersByPingAndById() {
        for (String report : List.of("VARZ", "CONNZ", "SUBSZ", "ROUTEZ", "GATEWAYZ", "LEAFZ", "ACCOUNTZ", "JSZ")) {
            for (String target : List.of("PING", id)) {
                JsonNode reply = ask(sys, "$SYS.REQ.SERVER." + target + "." + report, "");
                assertThat(reply.at("/data/server_id").asString()).as(report).isEqualTo(id);
            }
        }
        assertThat(ask(sys, "$SYS.REQ.SERVER.PING", "")
                        .at("/statsz/connections")
                        .asInt())
                .isOne();
        assertThat(ask(sys, "$SYS.REQ.SERVER.PING.HEALTHZ", "").get("data"))
                .hasToString("{\"status\":\"ok\",\"status_code\":200}");
    }

    @Test
    void aServerThatAFilterRulesOutStaysSilent() {
        int replies = sys.sub("reply.*");
        for (String filter :
                List.of("\"server_name\":\"north\",\"exact_match\":true", "\"tags\":[\"hdd\"]", "\"cluster\":\"c\"")) {
            sys.pubWithReply("$SYS.REQ.SERVER.PING.IDZ", "reply.unwanted", "{" + filter + "}");
        }
        sys.pubWithReply("$SYS.REQ.SERVER.PING.IDZ", "reply.wanted", "{\"server_name\":\"north\",\"tags\":[\"SSD\"]}");

        assertThat(sys.next(replies).subject()).isEqualTo("reply.wanted");
    }

    @Test
    void aBadRequestIsToldWhatIsWrong() {
        String connz = "$SYS.REQ.SERVER.PING.CONNZ";
        assertThat(ask(sys, connz, "{").at("/error/code").asInt()).isEqualTo(400);
        assertThat(ask(sys, connz, "[]").at("/error/code").asInt()).isEqualTo(400);
        assertThat(ask(sys, connz, "{\"limit\":\"x\"}").at("/error/code").asInt())
                .isEqualTo(400);
        assertThat(ask(sys, connz, "{\"sort\":\"x\"}").at("/error/description").asString())
                .isEqualTo("invalid sorting option: x");
        assertThat(ask(sys, connz, " ".repeat(70_000)).at("/error/code").asInt())
                .isEqualTo(413);
        assertThat(server.log().complaints()).isEmpty();
    }

    @Test
    void aFloodOfRequestsIsAnsweredOrRefusedEachOne() {
        WireClient app = server.wire(login("app", "flood"));
        int replies = app.sub("r");
        int count = 5000;
        app.send("PUB $SYS.REQ.ACCOUNT.PING.CONNZ r 0\r\n\r\n".repeat(count));

        Set<Integer> codes = new HashSet<>();
        for (int i = 0; i < count; i++) {
            codes.add(json(app.next(replies).text()).at("/error/code").asInt(0));
        }
        assertThat(codes).contains(0).isSubsetOf(0, 429);
    }

    @Test
    void anOrdinaryAccountLearnsNothingOfAnotherHoweverItAsks() {
        WireClient app = server.wire(login("app", "mine"));
        server.wire(login("other", "gone")).send("NONSENSE\r\n").linesUntilClosed();
        long theirs = json(server.wire(login("other", "theirs")).info())
                .get("client_id")
                .asLong();

        for (String subject : List.of("$SYS.REQ.ACCOUNT.PING.CONNZ", "$SYS.REQ.SERVER.PING.CONNZ")) {
            assertThat(each(ask(app, subject, "{\"acc\":\"OTHER\",\"state\":2}").at("/data/connections"), "name"))
                    .containsExactly("mine");
            assertThat(ask(app, subject, "{\"cid\":" + theirs + "}")
                            .at("/data/total")
                            .asInt(-1))
                    .isZero();
        }
        JsonNode stats = ask(app, "$SYS.REQ.ACCOUNT.PING.STATZ", "{\"accounts\":[\"OTHER\"],\"include_unused\":true}");
        assertThat(each(stats.at("/data/account_statz"), "acc")).containsExactly("APP");
        assertThat(List.of("SERVER.PING", "SERVER.PING.VARZ", "ACCOUNT.OTHER.CONNZ", "SERVER." + id + ".KICK"))
                .allMatch(subject -> app.request("$SYS.REQ." + subject, "").status() == 503);
    }

    @Test
    void aClientIsToldWhoItIs() {
        assertThat(ask(server.wire(login("other", "x")), "$SYS.REQ.USER.INFO", "")
                        .get("data"))
                .hasToString("""
                {"user":"other","account":"OTHER","account_name":"OTHER",\
                "permissions":{"publish":{"deny":["hidden"]},"subscribe":null}}""");
    }

    @Test
    void anAccountThatAReloadAddsIsServed() throws IOException {
        server.reload(Watched.ACCOUNTS.replace("APP { users: [{user: app", "NEW { users: [{user: new")
                + "server_name: north-1, server_tags: [ssd]");

        assertThat(ask(server.wire(login("new", "x")), "$SYS.REQ.USER.INFO", "")
                        .at("/data/account")
                        .asString())
                .isEqualTo("NEW");
    }

    @Test
    void theSystemAccountAsksAboutOneAccount() {
        server.wire(login("app", "a")).sub("t.*", "q");

        assertThat(each(ask(sys, "$SYS.REQ.ACCOUNT.APP.CONNZ", "").at("/data/connections"), "name"))
                .containsExactly("a");
        assertThat(ask(sys, "$SYS.REQ.ACCOUNT.APP.INFO", "")
                        .at("/data/client_connections")
                        .asInt())
                .isOne();
        assertThat(ask(sys, "$SYS.REQ.ACCOUNT.APP.CONNS", "").get("conns").asInt())
                .isOne();
        assertThat(ask(sys, "$SYS.REQ.ACCOUNT.NSUBS", "{\"acc\":\"APP\",\"subject\":\"t.1\",\"queue\":\"cQ==\"}")
                        .asInt())
                .isOne();
        assertThat(ask(sys, "$SYS.REQ.ACCOUNT.APP.JSZ", "")
                        .at("/error/description")
                        .asString())
                .isEqualTo("account \"APP\" not jetstream enabled");
    }

    @Test
    void aClientCanBeAskedToMoveAndBeKicked() {
        WireClient app = server.wire(login("app", "a"));
        String which = "{\"cid\":" + json(app.info()).get("client_id") + "}";

        ask(sys, "$SYS.REQ.SERVER." + id + ".LDM", which);
        assertThat(app.flush().info()).contains("\"ldm\":true");
        ask(sys, "$SYS.REQ.SERVER." + id + ".KICK", which);
        app.linesUntilClosed();
        assertThat(each(ask(sys, "$SYS.REQ.SERVER.PING.CONNZ", "{\"state\":1}").at("/data/connections"), "reason"))
                .containsExactly("Kicked");
        assertThat(ask(sys, "$SYS.REQ.SERVER." + id + ".KICK", which)
                        .at("/error/code")
                        .asInt())
                .isEqualTo(500);
    }

    @Test
    void aReloadIsDoneOrRefusedWithItsReason() {
        String reload = "$SYS.REQ.SERVER." + id + ".RELOAD";
        assertThat(ask(sys, reload, "").at("/error/description").asString()).contains("config file");

        LiveConfig config = server.millrace().config();
        config.readFrom(config::options);
        clock.advance(Duration.ofSeconds(1));
        assertThat(ask(sys, reload, "").has("error")).isFalse();
        assertThat(config.loadedAt()).isEqualTo(ManualClock.START.plusSeconds(1));
    }

    @Test
    void aReplyIsCompressedOnRequest() throws IOException {
        WireMessage reply = sys.request("$SYS.REQ.SERVER.PING.IDZ", "", "Accept-Encoding: gzip");

        assertThat(reply.header("Content-Encoding")).isEqualTo("gzip");
        assertThat(new GZIPInputStream(new ByteArrayInputStream(reply.payload())).readAllBytes())
                .asString()
                .contains("north-1");
    }

    @Test
    void comingGoingAndFailingToLogInRaiseEvents() throws IOException {
        int connects = sys.sub("$SYS.ACCOUNT.APP.CONNECT");
        int disconnects = sys.sub("$SYS.ACCOUNT.APP.DISCONNECT");
        int failures = sys.sub("$SYS.SERVER.*.CLIENT.AUTH.ERR");

        server.wire(login("app", "a")).pub("t", "123").endOutput();
        try (WireClient stranger = WireClient.open(server.port())) {
            stranger.send("CONNECT {\"user\":\"app\",\"pass\":\"mistyped\"}\r\n")
                    .linesUntilClosed();
        }

        assertThat(sys.next(connects).text())
                .contains("client_connect", "\"acc\":\"APP\",\"user\":\"app\",\"name\":\"a\"");
        assertThat(sys.next(disconnects).text())
                .contains("\"sent\":{\"msgs\":1,\"bytes\":3}", "\"reason\":\"Client Closed\"");
        assertThat(sys.next(failures).text())
                .contains("\"user\":\"app\"", "Authentication Failure")
                .doesNotContain("mistyped");
    }

    @Test
    void noEventIsMadeWithoutASubscriber() {
        server.wire(login("app", "a")).send("NONSENSE\r\n").linesUntilClosed();
        clock.advance(Duration.ofSeconds(1));

        assertThat(ask(sys, "$SYS.REQ.SERVER.PING", "").at("/server/seq").asInt())
                .isOne();
    }

    @Test
    void theServerBeatsAndTellsOfItsEnd() {
        int events = sys.sub("$SYS.SERVER." + id + ".*");

        clock.advance(Duration.ofSeconds(1));
        assertThat(json(sys.next(events).text()).at("/statsz/connections").asInt())
                .isOne();
        server.millrace().lameDuck();
        assertThat(sys.next(events).subject()).endsWith(".LAMEDUCK");
        server.millrace().close();
        assertThat(sys.next(events).subject()).endsWith(".SHUTDOWN");
    }
}
