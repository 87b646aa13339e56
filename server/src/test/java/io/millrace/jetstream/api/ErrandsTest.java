package io.millrace.jetstream.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.testing.AccountClient;
import io.millrace.testing.BackupClient;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A user has the server publish for him only where he may, or to an inbox. */
class ErrandsTest {
    @TempDir
    Path store;

    private TestServer server;

    @AfterEach
    void stop() {
        server.close();
    }

    private AccountClient as(String user) {
        return new AccountClient(server.wire(AccountClient.login(user)));
    }

    @BeforeEach
    void start() throws IOException {
        server = TestServer.start(store, 2, Clock.SYSTEM, """
                authorization { users: [
                  {user: admin, password: pw}
                  {user: listed, password: pw, permissions: {
                    publish: ["open.>", "$JS.API.CONSUMER.>", "$JS.API.STREAM.CREATE.*", "$JS.API.STREAM.SNAPSHOT.*"]}}
                  {user: denied, password: pw, permissions: {
                    publish: {deny: ["secret.>", "command", "open.shut", "_INBOX.>", "mine", "chunks"]}, subscribe: ["_INBOX.>", "mine", "chunks", "chunk.acks"]}}
                ]}""");
        AccountClient admin = as("admin");
        admin.create("SECRET", "'subjects':['secret.>']");
        admin.create("OPEN", "'subjects':['open.>'],'allow_msg_schedules':true");
        admin.publish("open.1", "chosen");
        admin.addConsumer("OPEN", "pull", "");
    }

    @Test
    void anArchiveCannotBringAConsumerThatItsUserCouldNotCreate() {
        AccountClient admin = as("admin");
        BackupClient restorer = new BackupClient(as("denied").wire());
        for (String target : List.of("secret.x", "command", "mine")) {
            admin.create("SAVED", "");
            assertThat(admin.addConsumer("SAVED", "c", "'deliver_subject':'" + target + "'"))
                    .isZero();
            byte[] archive = new BackupClient(admin.wire()).backup("SAVED");
            Object config = admin.done("STREAM.INFO.SAVED", "").get("config");
            admin.done("STREAM.DELETE.SAVED", "");

            String error =
                    restorer.restore("SAVED", config, archive).path("error").toString();

            if (target.equals("mine")) {
                assertThat(error).isEmpty();
                admin.done("CONSUMER.INFO.SAVED.c", "");
            } else {
                assertThat(error).contains("10062", "permissions violation", target);
                assertThat(admin.streams()).doesNotContain("SAVED");
            }
        }
    }

    @Test
    void aRestoredStreamCannotRepublishWhereItsUserMayNot() {
        assertThat(as("denied")
                        .outcome(
                                "STREAM.RESTORE.R", "{'config':{'name':'R','republish':{'src':'>','dest':'command'}}}"))
                .isEqualTo(10052);
    }

    @Test
    void aDeliverSubjectCannotLeadIntoAStreamOrTheApi() {
        assertThat(as("listed").addConsumer("OPEN", "c", "'deliver_subject':'secret.x'"))
                .isEqualTo(10012);
        assertThat(as("listed").addConsumer("OPEN", "c", "'deliver_subject':'$JS.API.INFO'"))
                .isEqualTo(10012);
        assertThat(as("denied").addConsumer("OPEN", "c", "'deliver_subject':'command'"))
                .isEqualTo(10012);
        assertThat(as("admin").addConsumer("OPEN", "c", "'deliver_subject':'secret.x'"))
                .isZero();
    }

    @Test
    void inboxesThatAUserMayOnlySubscribeToKeepWorking() {
        for (String user : List.of("listed", "denied")) {
            AccountClient client = as(user);
            int mine = client.wire().sub("mine");

            assertThat(client.addConsumer("OPEN", user, "'deliver_subject':'mine'"))
                    .isZero();

            assertThat(client.wire().next(mine).text()).isEqualTo("chosen");
            assertThat(client.publish("open.2", "x")).isZero();
            assertThat(new BackupClient(client.wire()).backup("OPEN")).isNotEmpty();
            client.done("CONSUMER.DELETE.OPEN." + user, "");
        }
    }

    @Test
    void aRepublishCannotLeadWhereItsMakerMayNotPublish() {
        assertThat(as("listed").create("R", "'subjects':['r.*'],'republish':{'src':'r.*','dest':'secret.$1'}"))
                .isEqualTo(10052);
        assertThat(as("denied").create("R", "'subjects':['r.*'],'republish':{'src':'r.*','dest':'{{wildcard(1)}}'}"))
                .isEqualTo(10052);
        assertThat(as("denied").create("R", "'subjects':['r.*'],'republish':{'src':'r.*','dest':'news.$1'}"))
                .isZero();
        assertThat(as("denied").update("R", "'subjects':['r.*'],'republish':{'src':'r.*','dest':'command'}"))
                .isEqualTo(10052);
    }

    @Test
    void aSnapshotCannotBeSentIntoAStream() {
        assertThat(as("listed").outcome("STREAM.SNAPSHOT.OPEN", "{'deliver_subject':'secret.x'}"))
                .isEqualTo(10064);
    }

    @Test
    void anAnswerOfJetStreamCannotBeSentWhereTheAskerMayNotPublish() {
        WireClient user = as("denied").wire();

        user.pubWithReply("$JS.API.CONSUMER.MSG.NEXT.OPEN.pull", "secret.x", "1");
        user.pubWithReply("$JS.API.INFO", "command", "");
        user.pubWithReply("open.2", "secret.y", "");
        user.pubWithReply("some.service", "secret.z", "").flush();

        assertThat(user.errors())
                .containsExactly(
                        "Permissions Violation for Publish with Reply of \"secret.x\"",
                        "Permissions Violation for Publish with Reply of \"command\"",
                        "Permissions Violation for Publish with Reply of \"secret.y\"");
        assertThat(as("admin").messages("SECRET")).isZero();
    }

    @Test
    void aScheduleCannotAimAtADeniedSubject() {
        WireClient user = as("denied").wire();

        user.pub("open.plan", "x", "Nats-Schedule: @every 1h", "Nats-Schedule-Target: open.shut")
                .flush();

        assertThat(user.errors()).containsExactly("Permissions Violation for Publish to \"open.shut\"");
        assertThat(as("admin").messages("OPEN")).isOne();
    }
}
