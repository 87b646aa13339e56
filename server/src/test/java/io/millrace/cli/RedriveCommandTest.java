package io.millrace.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.client.MessageReader;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.StoredMessage;
import io.millrace.testing.ManualClock;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.nats.client.Connection;
import io.nats.client.JetStreamManagement;
import io.nats.client.api.StreamState;
import io.nats.client.impl.Headers;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RedriveCommandTest {
    private static final Duration WITHIN_THE_WINDOW = Duration.ofSeconds(5);
    private static final Duration BEYOND_THE_WINDOW = Duration.ofHours(1);

    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private final ManualClock clock = new ManualClock();
    private TestServer server;
    private Connection client;
    private JetStreamManagement streams;

    @BeforeEach
    void start(@TempDir Path folder) throws Exception {
        server = TestServer.start(folder, 1, clock, "");
        client = server.connect();
        streams = client.jetStreamManagement();
        create("DLQ", "'subjects':['dead']");
        create("JOBS", "'subjects':['jobs.>'],'retention':'workqueue'");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private byte[] ask(String operation, String json) throws Exception {
        byte[] reply = client.request(
                        "$JS.API." + operation, json.replace('\'', '"').getBytes(UTF_8), TestServer.PATIENCE)
                .getData();
        assertThat(new String(reply, UTF_8)).doesNotContain("\"error\"");
        return reply;
    }

    private void create(String name, String settings) throws Exception {
        ask("STREAM.CREATE." + name, "{'name':'" + name + "'," + settings + "}");
    }

    private static Headers from(String origin, String subject, String consumer, String reason) {
        return new Headers()
                .put("Millrace-Origin-Stream", origin)
                .put("Millrace-Origin-Subject", subject)
                .put("Millrace-Origin-Consumer", consumer)
                .put("Millrace-Reason", reason);
    }

    private void bury(String origin, String subject, String... payloads) throws Exception {
        for (String payload : payloads) {
            client.jetStream().publish("dead", from(origin, subject, "worker", "terminated"), payload.getBytes(UTF_8));
        }
    }

    private void buryRaw(String headers, String payload) {
        String block = "NATS/1.0\r\n" + headers + "\r\n";
        try (WireClient wire = server.wire()) {
            int acks = wire.sub("ack");
            wire.send("HPUB dead ack %d %d\r\n%s%s\r\n"
                            .formatted(block.length(), block.length() + payload.length(), block, payload)
                            .getBytes(ISO_8859_1))
                    .next(acks);
        }
    }

    private List<String> held(String stream) throws Exception {
        List<String> payloads = new ArrayList<>();
        StreamState state = streams.getStreamInfo(stream).getStreamState();
        for (long sequence = 0; payloads.size() < state.getMsgCount(); ) {
            var message = streams.getNextMessage(stream, sequence + 1, ">");
            payloads.add(new String(message.getData(), UTF_8));
            sequence = message.getSeq();
        }
        return payloads;
    }

    private int redrive(String line) {
        PrintStream both = new PrintStream(output, true, UTF_8);
        return new Main(Map.of("NATS_URL", "127.0.0.1:" + server.port()), both, both)
                .run(("redrive " + line).split(" ", -1));
    }

    private int redriveWhile(Predicate<String> passes) throws Exception {
        try (CuttingProxy proxy = new CuttingProxy(server.port(), passes)) {
            return redrive("DLQ -s " + proxy.url());
        }
    }

    private String said() {
        return output.toString(UTF_8);
    }

    @Test
    void lettersGoBackInOrderAndOtherMessagesStay() throws Exception {
        bury("JOBS", "jobs.a", "1", "2");
        client.jetStream().publish("dead", "stray".getBytes(UTF_8));
        bury("JOBS", "jobs.b", "3");

        assertThat(redrive("DLQ")).isZero();

        assertThat(held("JOBS")).containsExactly("1", "2", "3");
        assertThat(streams.getMessage("JOBS", 3).getSubject()).isEqualTo("jobs.b");
        assertThat(held("DLQ")).containsExactly("stray");
        assertThat(streams.getStreamNames()).containsExactly("DLQ", "JOBS");
        assertThat(said()).contains("Redrove 3 dead letter(s)", "Skipped 1 message(s)");
    }

    @Test
    void aCopyKeepsEveryByteOfItsPayloadAndOwnHeaders() throws Exception {
        String own = "Z: 1\r\nA:\u00ff\u00c3\u00a9 \r\nZ: 2\r\n";
        String payload = "\0\u00ff\r\n\u0080";
        buryRaw(
                "Millrace-Origin-Stream: JOBS\r\n" + own
                        + "Nats-Msg-Id: x\r\nMillrace-Origin-Subject: jobs.\u00c3\u00a9\r\n",
                payload);

        assertThat(redrive("DLQ")).isZero();

        StoredMessage copy = Json.read(ask("STREAM.MSG.GET.JOBS", "{'seq':1}"), MessageReader.Got.class, false)
                .message();
        assertThat(copy.subject()).isEqualTo("jobs.é");
        assertThat(copy.data()).isEqualTo(payload.getBytes(ISO_8859_1));
        assertThat(new String(copy.hdrs(), ISO_8859_1))
                .startsWith("NATS/1.0\r\n" + own + "Nats-Msg-Id: redrive.DLQ.1.")
                .doesNotContain("Millrace-");
    }

    @Test
    void aDryRunListsTheLettersAsTextAndChangesNothing() throws Exception {
        bury("JOBS", "jobs.a", "1");
        buryRaw("Millrace-Origin-Stream: \033[2J\r\nMillrace-Origin-Subject: a b\r\n", "2");

        assertThat(redrive("DLQ --dry-run")).isEqualTo(2);

        assertThat(said())
                .contains(
                        "1: jobs.a in JOBS (consumer worker, terminated): to send", "Would redrive 1", "Would leave 1")
                .doesNotContain("\033");
        assertThat(held("DLQ")).hasSize(2);
        assertThat(held("JOBS")).isEmpty();
    }

    @Test
    void eachFlagNarrowsTheChoice() throws Exception {
        create("MAIL", "'subjects':['mail']");
        bury("JOBS", "jobs.a", "old");
        clock.advance(Duration.ofHours(2));
        bury("JOBS", "jobs.a", "2", "3", "4", "5", "6");
        bury("JOBS", "jobs.b.c", "subject");
        bury("MAIL", "mail", "stream");
        client.jetStream().publish("dead", from("JOBS", "jobs.a", "other", "terminated"), "consumer".getBytes(UTF_8));
        client.jetStream()
                .publish("dead", from("JOBS", "jobs.a", "worker", "max_deliveries"), "reason".getBytes(UTF_8));

        for (String flags : List.of(
                "--reason max_deliveries",
                "--consumer other",
                "--stream MAIL",
                "--subject jobs.b.*",
                "--seq 6-,3-4 --seq 4",
                "--newer-than 1h --limit 1",
                "--older-than 1h")) {
            assertThat(redrive("DLQ " + flags)).isZero();
        }

        assertThat(held("JOBS")).containsExactly("reason", "consumer", "subject", "3", "4", "6", "2", "old");
        assertThat(held("MAIL")).containsExactly("stream");
        assertThat(held("DLQ")).containsExactly("5");
    }

    @Test
    void aBadChoiceSendsNothing() throws Exception {
        bury("JOBS", "jobs.a", "1");

        for (String line : List.of(
                "",
                "DLQ.x",
                "NONE",
                "DLQ --seq 0",
                "DLQ --seq 5-1",
                "DLQ --seq 1,",
                "DLQ --limit 0",
                "DLQ --stream=",
                "DLQ --reason x",
                "DLQ --subject a..b",
                "DLQ --older-than -1s",
                "DLQ --newer-than soon",
                "DLQ --dryrun")) {
            assertThat(redrive(line)).as(line).isOne();
        }

        assertThat(held("JOBS")).isEmpty();
    }

    @Test
    void aStreamWhoseLettersCannotBeDeletedIsRefused() throws Exception {
        bury("JOBS", "jobs.a", "1");
        create("COPY", "'mirror':{'name':'DLQ'}");
        assertThat(redrive("COPY")).isOne();
        ask("STREAM.UPDATE.DLQ", "{'name':'DLQ','subjects':['dead'],'deny_delete':true}");
        assertThat(redrive("DLQ")).isOne();
        ask("STREAM.UPDATE.DLQ", "{'name':'DLQ','subjects':['dead'],'deny_delete':true,'sealed':true}");
        assertThat(redrive("DLQ")).isOne();

        assertThat(said()).contains("is a mirror", "has deny_delete", "is sealed");
        assertThat(held("JOBS")).isEmpty();
    }

    @Test
    void aLetterThatItsOriginCannotKeepStaysWithTheReason() throws Exception {
        create("MIRROR", "'mirror':{'name':'DLQ'}");
        create("SOURCED", "'sources':[{'name':'DLQ'}]");
        create("MUTE", "'subjects':['mute'],'no_ack':true");
        create("UNREAD", "'subjects':['unread.*'],'retention':'interest'");
        ask(
                "CONSUMER.CREATE.UNREAD.c",
                "{'stream_name':'UNREAD','config':{'durable_name':'c','filter_subject':'unread.b','ack_policy':'explicit'}}");
        create("STRICT", "'subjects':['strict'],'max_msgs':1,'discard':'new'");
        create("LOOSE", "'subjects':['loose'],'max_msgs':1,'retention':'workqueue'");
        bury("GONE", "jobs.a", "gone");
        bury("JOBS", "strict", "moved");
        bury("JOBS", "jobs.*", "wild");
        bury("DLQ", "dead", "loop");
        bury("MIRROR", "jobs.a", "mirror");
        bury("SOURCED", "jobs.a", "sourced");
        bury("MUTE", "mute", "mute");
        bury("UNREAD", "unread.a", "unread");
        bury("UNREAD", "unread.b", "read");
        bury("STRICT", "strict", "fits", "refused");
        bury("LOOSE", "loose", "fits", "displaces");

        assertThat(redrive("DLQ")).isEqualTo(2);

        assertThat(held("DLQ"))
                .containsExactly(
                        "gone", "moved", "wild", "loop", "mirror", "sourced", "mute", "unread", "refused", "displaces");
        assertThat(held("LOOSE")).containsExactly("fits");
        assertThat(streams.getStreamNames()).doesNotContain("REDRIVE_DLQ");
        assertThat(said())
                .contains(
                        "Redrove 3",
                        "GONE does not exist",
                        "Left 2, the first at sequence 2",
                        "is a mirror",
                        "only has sources",
                        "no_ack",
                        "no consumer",
                        "maximum messages exceeded",
                        "LOOSE is full");
    }

    @Test
    void aSubjectTransformIsUndoneSoThatTheCopyHasTheSameSubject() throws Exception {
        create(
                "SWAP",
                "'subjects':['in.>'],'subject_transform':{'src':'in.*.*.>','dest':'out.{{partition(5,1)}}.$2.$1.>'}");
        create("PREFIX", "'subjects':['p.>'],'subject_transform':{'src':'p.>','dest':'p.x.>'}");
        client.jetStream().publish("in.a.b.c.d", new byte[1]);
        String stored = streams.getMessage("SWAP", 1).getSubject();
        bury("SWAP", stored, "1");
        bury("PREFIX", "p.x.y", "2");
        bury("PREFIX", "p.z", "from before the transform");

        assertThat(redrive("DLQ")).isEqualTo(2);

        assertThat(streams.getMessage("SWAP", 2).getSubject()).isEqualTo(stored);
        assertThat(streams.getMessage("PREFIX", 1).getSubject()).isEqualTo("p.x.y");
        assertThat(held("DLQ")).containsExactly("from before the transform");
    }

    @Test
    void aWorkQueueOfLettersMayLoseOneToItsOwnConsumerMeanwhile() throws Exception {
        streams.deleteStream("DLQ");
        create("DLQ", "'subjects':['dead'],'retention':'workqueue'");
        ask("CONSUMER.CREATE.DLQ.c", "{'stream_name':'DLQ','config':{'durable_name':'c','ack_policy':'explicit'}}");
        bury("JOBS", "jobs.a", "1");
        bury("JOBS", "jobs.b", "2");
        var taken = client.getConsumerContext("DLQ", "c").next();

        assertThat(redriveWhile(on("jobs.a", () -> taken.ackSync(TestServer.PATIENCE))))
                .isZero();

        assertThat(held("JOBS")).containsExactly("1", "2");
        assertThat(held("DLQ")).isEmpty();
    }

    @Test
    void aLetterThatArrivesDuringTheRunIsLeftForTheNext() throws Exception {
        bury("JOBS", "jobs.a", "1");

        assertThat(redriveWhile(on("$JS.API.STREAM.MSG.GET.DLQ", () -> bury("JOBS", "jobs.a", "again"))))
                .isZero();

        assertThat(held("DLQ")).containsExactly("again");
    }

    @Test
    void aRunThatIsCutOffAtAnyStepAndRepeatedSendsEachLetterOnce() throws Exception {
        for (Duration pause : List.of(WITHIN_THE_WINDOW, BEYOND_THE_WINDOW)) {
            int steps = 0;
            for (boolean wasCut = true; wasCut; steps++) {
                bury("JOBS", "jobs.a", "1", "2", "3");
                AtomicInteger left = new AtomicInteger(steps);
                wasCut = redriveWhile(subject -> left.getAndDecrement() > 0) != 0;
                clock.advance(pause);

                assertThat(redrive("DLQ")).as(this::said).isZero();

                assertThat(held("JOBS")).as("cut at step %d", steps).containsExactly("1", "2", "3");
                assertThat(held("DLQ")).isEmpty();
                assertThat(streams.getStreamNames()).containsExactly("DLQ", "JOBS");
                streams.purgeStream("JOBS");
            }
            assertThat(steps).isGreaterThan(15);
        }
    }

    @Test
    void acknowledgedCopiesAreNotSentAgainThoughWorkersHaveLongTakenThem() throws Exception {
        bury("JOBS", "jobs.a", "1", "2");
        AtomicInteger deletes = new AtomicInteger();
        assertThat(redriveWhile(subject -> !subject.contains("MSG.DELETE") || deletes.incrementAndGet() < 2))
                .isOne();
        streams.purgeStream("JOBS");
        clock.advance(BEYOND_THE_WINDOW);

        assertThat(redrive("DLQ")).isZero();

        assertThat(held("JOBS")).isEmpty();
        assertThat(held("DLQ")).isEmpty();
    }

    @Test
    void lettersWhoseFateTheOriginNoLongerShowsAreSentOnlyOnRequest() throws Exception {
        bury("JOBS", "jobs.a", "1");
        bury("JOBS", "jobs.b", "2");
        assertThat(redriveWhile(subject -> !subject.equals("jobs.b"))).isOne();
        streams.purgeStream("JOBS");
        clock.advance(BEYOND_THE_WINDOW);
        bury("JOBS", "jobs.c", "3");

        assertThat(redrive("DLQ")).isEqualTo(2);
        assertThat(redrive("DLQ")).isEqualTo(2);
        assertThat(held("DLQ")).containsExactly("1", "2");
        assertThat(redrive("DLQ --resend --seq 2")).isZero();

        assertThat(held("JOBS")).containsExactly("3", "2");
    }

    @Test
    void aRunThatStalledSendsNothingOnceAnotherHasTakenOver() throws Exception {
        bury("JOBS", "jobs.a", "1");

        int status = redriveWhile(on("$JS.API.STREAM.INFO.JOBS", () -> {
            clock.advance(WITHIN_THE_WINDOW);
            redrive("DLQ");
            clock.advance(BEYOND_THE_WINDOW);
        }));

        assertThat(status).isOne();
        assertThat(said()).contains("another has taken over");
        assertThat(held("JOBS")).containsExactly("1");
    }

    @Test
    void twoRunsAtOnceSendEachLetterOnce() throws Exception {
        for (int i = 0; i < 2500; i++) {
            client.publish("dead", from("JOBS", "jobs.a", "worker", "terminated"), new byte[1]);
        }
        bury("JOBS", "jobs.a", "last");

        CompletableFuture<Integer> other = CompletableFuture.supplyAsync(() -> redrive("DLQ"));

        assertThat(List.of(redrive("DLQ"), other.get())).as(this::said).containsOnly(0);
        assertThat(streams.getStreamInfo("JOBS").getStreamState().getMsgCount()).isEqualTo(2501);
        assertThat(held("DLQ")).isEmpty();
    }

    @Test
    void aStreamThatOnlyHasTheJournalsNameIsLeftAlone() throws Exception {
        create("REDRIVE_DLQ", "'subjects':['mine']");
        bury("JOBS", "jobs.a", "1");

        assertThat(redrive("DLQ")).isOne();
        assertThat(redrive("DLQ --no-journal")).isZero();

        assertThat(held("JOBS")).containsExactly("1");
        assertThat(streams.getStreamNames()).contains("REDRIVE_DLQ");
    }

    @Test
    void aTerminatedJobComesBackToItsWorkerEachTimeItIsRedriven() throws Exception {
        ask(
                "CONSUMER.CREATE.JOBS.c",
                "{'stream_name':'JOBS','config':{'durable_name':'c','ack_policy':'explicit','metadata':{'millrace.dead_letter':'dead'}}}");
        client.jetStream()
                .publish("jobs.a", new Headers().put("Nats-Msg-Id", "job").put("Own", "1", "2"), new byte[1]);
        var worker = client.getConsumerContext("JOBS", "c");
        var job = worker.next();
        var letters = client.jetStream().subscribe("dead");

        for (int round = 0; round < 2; round++) {
            job.term();
            assertThat(letters.nextMessage(TestServer.PATIENCE)).isNotNull();
            assertThat(redrive("DLQ --consumer c --reason terminated")).isZero();

            job = worker.next();
            assertThat(job.getHeaders().get("Own")).containsExactly("1", "2");
            assertThat(job.getHeaders().keySet()).noneMatch(name -> name.startsWith("Millrace-"));
        }
    }

    private interface Action {
        void run() throws Exception;
    }

    /** Passes everything, but acts before the first publish to that subject. */
    private static Predicate<String> on(String subject, Action action) {
        AtomicBoolean done = new AtomicBoolean();
        return published -> {
            try {
                if (published.equals(subject) && !done.getAndSet(true)) {
                    action.run();
                }
                return true;
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }
}
