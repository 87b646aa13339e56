package io.millrace.account;

import static io.millrace.account.Logins.listen;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.testing.AccountClient;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nothing crosses an account or a deny rule by a side door. */
class IsolationTest {
    private static final String CONFIG = """
            jetstream { domain: here }
            accounts {
              A { jetstream: enabled
                  users: [
                    {user: a, password: pw}
                    {user: denied, password: pw, permissions: {
                      publish: {deny: ["secret.>", "$JS.API.STREAM.DELETE.*", "$JS.API.CONSUMER.CREATE.SECRET.>",
                                       "$JS.API.DIRECT.GET.*.orders.private"]}
                      subscribe: {deny: "secret.>"}}}
                    {user: listed, password: pw, permissions: {publish: "$JS.API.INFO"}}
                    {user: responder, password: pw, permissions: {publish: "ask", allow_responses: true}}
                  ]
                  exports: [
                    {service: "$JS.API.STREAM.PURGE.ORDERS"}
                    {service: "orders.b"}
                    {service: "echo"}
                    {service: "$JS.API.CONSUMER.CREATE.ORDERS.>"}
                    {service: "$JS.API.STREAM.CREATE.FOR_B"}
                    {service: "who.*", account_token_position: 2}
                    {service: "$JS.API.INFO"}
                    {stream: "news"}
                  ] }
              B { jetstream: enabled
                  users: [
                    {user: b, password: pw}
                    {user: other, password: pw, permissions: {publish: "ask", allow_responses: true}}
                  ]
                  imports: [
                    {service: {account: A, subject: "$JS.API.STREAM.PURGE.ORDERS"}, to: purge}
                    {service: {account: A, subject: "orders.b"}, to: order}
                    {service: {account: A, subject: "echo"}}
                    {service: {account: A, subject: "$JS.API.CONSUMER.CREATE.ORDERS.>"}, to: "consume.>"}
                    {service: {account: A, subject: "$JS.API.STREAM.CREATE.FOR_B"}, to: create}
                    {service: {account: A, subject: "who.B"}, to: who}
                    {service: {account: A, subject: "$JS.API.INFO"}, to: info}
                    {stream: {account: A, subject: "news"}}
                  ] }
            }""";

    @TempDir
    Path store;

    private TestServer server;
    private AccountClient a;
    private AccountClient b;

    @BeforeEach
    void start() throws IOException {
        server = TestServer.start(store, 1, Clock.SYSTEM, CONFIG);
        a = as("a");
        b = as("b");
        assertThat(a.create("SECRET", "'subjects':['secret.>']")).isZero();
        assertThat(a.create("ORDERS", "'subjects':['orders.>'],'allow_direct':true"))
                .isZero();
        assertThat(a.publish("secret.1", "hidden")).isZero();
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private AccountClient as(String user) {
        return new AccountClient(server.wire(AccountClient.login(user)));
    }

    /** Has a consumer, "c" of that stream, deliver to {@code to} a message that shows another subject. */
    private static void deliver(AccountClient client, String stream, String shown, String to) {
        String settings = "'subjects':['in.%s'],'subject_transform':{'src':'in.%s','dest':'%s'}";
        assertThat(client.create(stream, settings.formatted(stream, stream, shown)))
                .isZero();
        assertThat(client.publish("in." + stream, "")).isZero();
        int witness = listen(client.wire(), to);
        assertThat(client.addConsumer(stream, "c", "'deliver_subject':'" + to + "'"))
                .isZero();
        assertThat(client.wire().next(witness).subject()).isEqualTo(shown);
    }

    @Test
    void aWildcardSubscriptionHearsNeitherAnotherAccountNorADeniedSubject() {
        WireClient denied = as("denied").wire();
        int inOwn = listen(denied, "*.1");
        int inOther = listen(b.wire(), ">");

        a.wire().pub("secret.1", "").pub("open.1", "").pub("news", "").flush();

        assertThat(denied.drain(inOwn)).extracting(WireMessage::subject).containsExactly("open.1");
        assertThat(b.wire().drain(inOther)).extracting(WireMessage::subject).containsExactly("news");
    }

    @Test
    void aWildcardInARequestToJetStreamCannotStandForWhatIsDenied() {
        WireClient denied = as("denied").wire();
        a.publish("orders.public", "open");
        a.publish("orders.private", "hidden");

        denied.pubWithReply("$JS.API.DIRECT.GET.ORDERS.orders.*", "inbox", "").flush();

        assertThat(denied.errors()).singleElement().asString().contains("Permissions Violation for Publish");
        assertThat(denied.request("$JS.API.DIRECT.GET.ORDERS.orders.public", "").text())
                .isEqualTo("open");
    }

    @Test
    void aRequestThatNamesTheDomainIsJudgedByItsPlainSubject() {
        WireClient denied = as("denied").wire();

        denied.pub("$JS.here.API.STREAM.DELETE.SECRET", "").flush();

        assertThat(denied.errors()).singleElement().asString().contains("Permissions Violation for Publish");
        assertThat(a.messages("SECRET")).isOne();
        assertThat(as("listed").wire().request("$JS.here.API.INFO", "").text()).contains("account_info_response");
    }

    @Test
    void aReplySubjectThatAUserSendsItselfGivesItNoRightToPublish() {
        WireClient responder = as("responder").wire();
        listen(responder, "ask");

        responder
                .pubWithReply("ask", "secret.2", "")
                .flush()
                .pub("secret.2", "")
                .flush();

        assertThat(responder.errors()).hasSize(2);
        assertThat(a.messages("SECRET")).isOne();
    }

    @Test
    void aReplySubjectDoesNotOutliveASecondConnect() {
        WireClient client = as("other").wire();
        int asked = listen(client, "ask");
        b.wire().pubWithReply("ask", "secret.2", "").flush();
        client.next(asked);

        client.send("CONNECT {\"user\":\"responder\",\"pass\":\"pw\"}\r\n").flush();
        client.pub("secret.2", "").flush();

        assertThat(client.errors()).containsExactly("Permissions Violation for Publish to \"secret.2\"");
    }

    @Test
    void theReplySubjectOfAnImportedStreamsMessageIsNotAnsweredByAStream() {
        assertThat(b.create("NEWS", "'subjects':['news']")).isZero();
        int commands = listen(b.wire(), "command");

        a.wire().pubWithReply("news", "command", "").flush();

        assertThat(b.publish("news", "")).isZero();
        assertThat(b.messages("NEWS")).isEqualTo(2);
        assertThat(b.wire().drain(commands)).isEmpty();
    }

    @Test
    void anImportedApiAnswersUnderTheReplySubject() {
        int inbox = listen(b.wire(), "inbox");

        b.wire().pubWithReply("info", "inbox", "").flush();

        assertThat(b.wire().next(inbox).subject()).isEqualTo("inbox");
    }

    @Test
    void anAckSubjectCannotHaveAServiceAcknowledgeForTheExportersConsumerOfTheSameName() {
        a.addConsumer("SECRET", "c", "");
        a.fetch("SECRET", "c");
        int requests = listen(a.wire(), "echo");

        deliver(b, "SECRET", "anything", "echo");
        a.wire().pub(a.wire().next(requests).reply(), "").flush();

        assertThat(a.done("CONSUMER.INFO.SECRET.c", "").path("num_ack_pending").asInt())
                .isOne();
    }

    @Test
    void aDeliverSubjectCannotTurnAnImportedRequestOnAnotherStream() {
        deliver(b, "OWN", "$JS.API.STREAM.PURGE.SECRET", "purge");

        assertThat(b.wire().request("purge", "").text()).contains("\"success\":true");
        assertThat(a.messages("SECRET")).isOne();
    }

    @Test
    void aDeliverSubjectCannotAskForTheReportsOfTheSystemAccount() {
        int answers = listen(b.wire(), "$JS.ACK.>");

        deliver(b, "OWN", "x.REQ.SERVER.PING.VARZ", "$SYS.REQ.SERVER.PING.CONNZ");

        for (int i = 0; i < 5; i++) {
            assertThat(b.wire().request("$SYS.REQ.SERVER.PING.CONNZ", "").text())
                    .contains("connections");
        }
        assertThat(b.wire().drain(answers)).isEmpty();
    }

    @Test
    void aDeliverSubjectCannotChooseWhatAnotherAccountsStreamStoresItUnder() {
        assertThat(b.create("NEWS", "'subjects':['news','own.*']")).isZero();

        deliver(b, "OWN", "orders.private", "order");
        deliver(a, "OWN", "own.forged", "news");

        assertThat(a.done("STREAM.MSG.GET.ORDERS", "{'seq':1}")
                        .at("/message/subject")
                        .asString())
                .isEqualTo("orders.b");
        assertThat(b.done("STREAM.MSG.GET.NEWS", "{'seq':1}")
                        .at("/message/subject")
                        .asString())
                .isEqualTo("news");
    }

    @Test
    void aDeliverSubjectCannotPassOneAccountOffAsAnother() {
        int requests = listen(a.wire(), "who.*");

        deliver(b, "OWN", "who.C", "who");

        WireMessage request = a.wire().next(requests);
        assertThat(request.subject()).isEqualTo("who.B");
        assertThat(request.header("Nats-Request-Info")).contains("\"acc\":\"B\"");
    }

    @Test
    void aSourceCannotReadAStreamWhoseConsumersAreDenied() {
        AccountClient denied = as("denied");

        assertThat(denied.create("COPY", "'sources':[{'name':'SECRET'}]")).isEqualTo(10052);
        assertThat(denied.create("COPY", "'mirror':{'name':'SECRET'}")).isEqualTo(10052);
        assertThat(denied.create("COPY", "'mirror':{'name':'SECRET','external':{'api':'$JS.here.API'}}"))
                .isEqualTo(10052);
        assertThat(denied.create("COPY", "'mirror':{'name':'ORDERS','external':{'api':'secret'}}"))
                .isEqualTo(10052);
        assertThat(denied.create("COPY", "'mirror':{'name':'ORDERS'}")).isZero();
    }

    @Test
    void anImporterCannotAimAConsumerOrASourceAtAStreamThatIsNotExported() {
        String consumer = "{'stream_name':'ORDERS','config':{'name':'c','deliver_subject':'%s'}}".replace('\'', '"');
        String stream = "{'name':'FOR_B','sources':[{'name':'%s'}]}".replace('\'', '"');

        assertThat(b.publish("consume.c", consumer.formatted("secret.2"))).isEqualTo(10012);
        assertThat(b.publish("consume.c", consumer.formatted("$JS.M.inbox"))).isZero();
        assertThat(b.publish("create", stream.formatted("SECRET"))).isEqualTo(10052);
        assertThat(b.publish("create", stream.formatted("ORDERS"))).isZero();
    }

    @Test
    void anAdvisoryOfAnImportedRequestStaysWithTheExporterAndDoesNotNameTheClient() {
        int ofA = listen(a.wire(), "$JS.EVENT.>");
        int ofB = listen(b.wire(), "$JS.EVENT.>");

        b.wire().request("purge", "");

        assertThat(a.wire().next(ofA).text()).contains("STREAM.PURGE.ORDERS").doesNotContain("127.0.0.1");
        assertThat(b.wire().drain(ofB)).isEmpty();
    }
}
