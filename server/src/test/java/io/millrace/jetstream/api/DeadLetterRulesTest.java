package io.millrace.jetstream.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.AccountClient;
import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeadLetterRulesTest {
    private static final String KEY = "millrace.dead_letter";

    private TestServer server;
    private AccountClient admin;

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        server = TestServer.start(folder, 2, new ManualClock(), """
                authorization { users: [
                  {user: admin, password: pw}
                  {user: worker, password: pw, permissions: {publish: {allow: ["$JS.API.>", "dead.>"], deny: "dead.secret"}}}
                ] }""");
        admin = new AccountClient(server.wire(AccountClient.login("admin")));
        assertThat(admin.create("A", "'subjects':['a.>']")).isZero();
        assertThat(admin.create("B", "'subjects':['b.>']")).isZero();
    }

    @AfterEach
    void stop() {
        server.close();
    }

    /** The description of the refusal, or an empty string. */
    private static String put(AccountClient client, String stream, String subject, String settings) {
        String config = "{'durable_name':'C','metadata':{'%s':'%s'},%s}".formatted(KEY, subject, settings);
        return client.ask(
                        "CONSUMER.CREATE." + stream + ".C", "{'stream_name':'" + stream + "','config':" + config + "}")
                .at("/error/description")
                .asString("");
    }

    private String put(String stream, String subject) {
        return put(admin, stream, subject, "'ack_policy':'explicit'");
    }

    private String putFiltered(String stream, String subject, String filter) {
        return put(admin, stream, subject, "'ack_policy':'explicit','filter_subject':'" + filter + "'");
    }

    private String stream(String verb, String name, String settings) {
        return admin.ask("STREAM." + verb + "." + name, "{'name':'" + name + "'," + settings + "}")
                .at("/error/description")
                .asString("");
    }

    @Test
    void wildcardsReservedSubjectsAndConsumersWithoutAcksAreRefusedByName() {
        for (String subject : new String[] {"", "b.*", "b..x", "$JS.API.STREAM.PURGE.B", "$SYS.x", "$KV.bucket.key"}) {
            assertThat(put("A", subject)).as(subject).contains(KEY);
        }
        assertThat(put(admin, "A", "b.x", "'ack_policy':'none'")).contains(KEY, "ack_policy");
    }

    @Test
    void aSubjectThatTheCreatorMayNotPublishToIsRefused() {
        AccountClient worker = new AccountClient(server.wire(AccountClient.login("worker")));
        for (String subject : new String[] {"b.x", "nobody.captures.this", "dead.secret"}) {
            assertThat(put(worker, "A", subject, "'ack_policy':'explicit'")).contains(KEY, "permissions violation");
        }
        assertThat(put(worker, "A", "dead.jobs", "'ack_policy':'explicit'")).isEmpty();
        assertThat(put(worker, "A", "b.x", "'ack_policy':'explicit'")).contains("permissions violation");
    }

    @Test
    void itsOwnStreamIsALoopOnlyIfTheConsumerWouldGetTheLetter() {
        assertThat(put("A", "a.dead")).contains(KEY, "loop");
        assertThat(putFiltered("A", "a.dead", "a.work")).isEmpty();
        assertThat(putFiltered("A", "a.dead", "a.*")).contains("loop");
    }

    @Test
    void aLoopIsRefusedHoweverJsonSpellsTheKey() {
        String config = "{'durable_name':'C','ack_policy':'explicit','metadata':{'millrace.dead\\u005Fletter':'a.x'}}";
        assertThat(admin.ask("CONSUMER.CREATE.A.C", "{'stream_name':'A','config':" + config + "}")
                        .at("/error/description")
                        .asString(""))
                .contains("loop");
    }

    @Test
    void aLoopThroughOtherConsumersIsRefused() {
        admin.create("D", "'subjects':['d.>']");
        assertThat(put("A", "b.dead")).isEmpty();
        assertThat(put("B", "d.dead")).isEmpty();
        assertThat(put("D", "a.dead")).contains("loop", "2 other");
        assertThat(putFiltered("D", "a.dead", "d.work")).isEmpty();
    }

    @Test
    void aLoopThroughASourceARepublishOrATransformIsRefused() {
        admin.create("S", "'sources':[{'name':'B','filter_subject':'b.back'}]");
        assertThat(put("S", "b.back")).contains("loop");
        assertThat(put("S", "b.stays")).isEmpty();

        admin.create("R", "'subjects':['r.>'],'republish':{'src':'r.>','dest':'a.>'}");
        assertThat(putFiltered("A", "r.work", "a.work")).contains("loop");
        assertThat(putFiltered("A", "r.other", "a.work")).isEmpty();

        admin.create("T", "'subjects':['t.>'],'subject_transform':{'src':'t.dead','dest':'t.work'}");
        assertThat(putFiltered("T", "t.dead", "t.work")).contains("loop");
    }

    @Test
    void aStreamThatWouldCloseALoopIsRefused() {
        assertThat(put("A", "dead.a")).isEmpty();
        assertThat(stream("UPDATE", "A", "'subjects':['a.>','dead.>']")).contains(KEY, "loop");
        assertThat(stream("CREATE", "D", "'subjects':['dead.>'],'republish':{'src':'dead.>','dest':'a.>'}"))
                .contains("loop");

        assertThat(stream("UPDATE", "A", "'subjects':['a.>'],'sources':[{'name':'D'}]"))
                .isEmpty();
        assertThat(stream("CREATE", "D", "'subjects':['dead.>']")).contains("loop");
        assertThat(stream("CREATE", "D", "'subjects':['other.>']")).isEmpty();
        assertThat(stream("UPDATE", "D", "'subjects':['dead.>']")).contains("loop");
    }
}
