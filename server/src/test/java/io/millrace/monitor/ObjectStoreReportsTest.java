package io.millrace.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.doctor.ServerDoctor;
import io.millrace.io.BucketException.Fault;
import io.millrace.jetstream.api.Examination;
import io.millrace.jetstream.model.BucketTrouble;
import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.net.ServerInfo;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimBucket.Call;
import io.millrace.sim.SimBucket.Mishap;
import io.millrace.sim.TieredStream;
import io.millrace.testing.CapturedLog;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/** What the log, the health probe, the metrics and the doctor say of the object store. */
class ObjectStoreReportsTest {
    private static final Examination.Scope OPERATOR = new Examination.Scope("", true, false);

    private final TieredStream tiered = new TieredStream();
    private final SimBucket bucket = tiered.bucket;

    @Test
    void aBucketThatWorksIsCountedAndDrawsNoComplaint() {
        tiered.startAndFill();
        long stored = bucket.objects().values().stream()
                .mapToLong(bytes -> bytes.length)
                .sum();

        assertAllIsWell();
        assertThat(warnings()).isEmpty();
        assertThat(metric("object_store_requests_total{operation=\"put\"}")).isEqualTo(bucket.requests(Call.PUT));
        assertThat(metric("object_store_objects"))
                .isPositive()
                .isEqualTo(bucket.objects().size());
        assertThat(metric("object_store_uploaded_bytes_total")).isEqualTo(stored);
        assertThat(metric("object_store_stored_bytes")).isEqualTo(stored);
        assertThat(metric("jetstream_tiered_bytes")).isGreaterThan(metric("jetstream_local_bytes"));

        JsonNode jsz = Watched.json(textOf(tiered.simulation.await(Jsz.report(monitored(), query("streams=1")))));
        assertThat(jsz.at("/object_store/place").asString()).isEqualTo(bucket.place());
        assertThat(jsz.at("/account_details/0/stream_detail/0/tier/folder").asString())
                .isEqualTo(bucket.objects().firstKey().replaceAll("/.*", "/"));
    }

    @ParameterizedTest
    @EnumSource(names = {"OUTAGE", "THROTTLED", "DENIED", "MISSING_BUCKET", "REFUSED"})
    void aFaultIsNamedEverywhereBeforeAnyUploadAndUntilItEnds(Fault fault) {
        bucket.fail(fault);
        tiered.server.start();
        tiered.runFor(ofMinutes(2));

        assertNamedEverywhere(fault, "WARNING");
        assertThat(warnings()).hasSize(1);

        bucket.mend();
        try (CapturedLog log = new CapturedLog()) {
            tiered.runFor(ofSeconds(20));
            assertThat(log.lines()).anyMatch(line -> line.contains(BucketTrouble.nameOf(fault) + ") is over"));
        }
        assertAllIsWell();
    }

    @Test
    void anIdleServerNoticesAnOutageAndRemindsOfItNowAndThen() {
        tiered.startAndFill();
        bucket.fail(Fault.OUTAGE);
        tiered.runFor(ofMinutes(25));

        assertThat(warnings()).hasSize(3).last().asString().contains("for 20m");
    }

    @Test
    void aDeniedUploadOutlastsListingsThatWorkAndEndsWithItsStream() {
        bucket.fail(Fault.DENIED, Call.PUT);
        tiered.startAndFill().runFor(ofMinutes(2));

        assertNamedEverywhere(Fault.DENIED, "WARNING");
        assertThat(probe("account=$G&stream=S")).startsWith("503").contains("denied", "PUT");
        assertThat(metric("object_store_failures_total{operation=\"put\",fault=\"denied\"}"))
                .isEqualTo(bucket.requests(Call.PUT));
        assertThat(warnings()).singleElement().asString().contains("stay on the disk");

        tiered.server.call("STREAM.DELETE.S", Map.of());
        tiered.runFor(ofSeconds(40));
        assertAllIsWell();
    }

    @Test
    void aReadThatFailsIsATroubleUntilReadsWorkThoughNobodyAsksAgain() {
        tiered.startAndFill();
        bucket.fail(Fault.DENIED, Call.GET);
        getFirstMessage();
        tiered.runFor(ofMinutes(2));
        assertNamedEverywhere(Fault.DENIED, "ERROR");

        bucket.mend();
        tiered.runFor(ofSeconds(20));
        assertAllIsWell();
    }

    @Test
    void throttlingThatComesAndGoesIsOneTrouble() {
        tiered.server.start();
        bucket.observe((call, key, hasHadEffect) -> {
            bucket.mend();
            if (bucket.requests(call) % 2 == 1) {
                bucket.fail(Fault.THROTTLED);
            }
        });
        for (int request = 0; request < 20; request++) {
            tiered.simulation.after(
                    ofSeconds(3L * request).toNanos(), tiered.server.jetStream().bucket()::probe);
        }
        tiered.runFor(ofMinutes(1));

        assertThat(metric("object_store_failures_total{operation=\"list\",fault=\"throttled\"}"))
                .isGreaterThan(9);
        assertThat(warnings()).hasSize(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"MISSING_OBJECT", "DAMAGED_OBJECT"})
    void aLostObjectIsNamedEverywhereUntilItsStreamIsPurged(Fault fault) {
        tiered.startAndFill();
        String key = bucket.objects().firstKey();
        if (fault == Fault.MISSING_OBJECT) {
            bucket.objects().remove(key);
        } else {
            bucket.flipBit(key, 50);
        }
        getFirstMessage();

        String name = BucketTrouble.nameOf(fault);
        assertThat(tiered.simulation.log()).anyMatch(line -> line.startsWith("ERROR") && line.contains(key));
        assertThat(probe("")).startsWith("200");
        assertThat(probe("details=true")).startsWith("503").contains(name.replace('_', ' '), key);
        assertThat(metric("object_store_losses_total{fault=\"" + name + "\"}")).isOne();

        tiered.runFor(Duration.ofHours(1));
        assertThat(probe("details=true")).startsWith("200");
        assertThat(metric("object_store_trouble{fault=\"" + name + "\"}")).isOne();
        assertThat(findings(OPERATOR)).singleElement().asString().contains("ERROR object_store_" + name, key);

        tiered.server.call("STREAM.PURGE.S", Map.of());
        assertAllIsWell();
    }

    @Test
    void anUploadThatReadsBackWrongIsNamedAndIsNoLoss() {
        bucket.once(Mishap.PUT_STORES_WRONG_BYTES_UNPROVED);
        tiered.startAndFill();

        assertNamedEverywhere(Fault.DAMAGED_OBJECT, "WARNING");
        assertThat(metric("object_store_losses_total{fault=\"damaged_object\"}"))
                .isZero();

        tiered.runFor(ofSeconds(40));
        assertAllIsWell();
    }

    @Test
    void anUploadThatIsDeletedOnceBeforeItsCheckDrawsNoComplaint() {
        bucket.observe((call, key, hasHadEffect) -> {
            if (call == Call.PUT && hasHadEffect && bucket.requests(Call.PUT) == 1) {
                bucket.objects().remove(key);
            }
        });

        tiered.startAndFill();

        assertThat(warnings()).isEmpty();
        assertAllIsWell();
    }

    @Test
    void uploadsThatKeepVanishingAreNamed() {
        bucket.observe((call, key, hasHadEffect) -> bucket.objects().remove(key));

        tiered.startAndFill();

        assertNamedEverywhere(Fault.MISSING_OBJECT, "WARNING");
    }

    @Test
    void anObjectThatAnotherBucketLacksIsBlamedOnTheConfig() {
        tiered.startAndFill().server.stop();
        tiered.server.withBucket(new SimBucket().at("another bucket")).start();
        getFirstMessage();

        assertNamedEverywhere(Fault.REFUSED, "ERROR");
        assertThat(probe("details=true")).contains("stored under another endpoint, bucket or prefix");
        assertThat(metric("jetstream_streams_with_losses")).isZero();
    }

    @Test
    void aServerThatHasLostItsObjectStoreBlockSaysSoBeforeAnyRead() {
        tiered.startAndFill().server.stop();
        tiered.server.withBucket(null).start();

        assertNamedEverywhere(Fault.NOT_CONFIGURED, "ERROR");
    }

    @Test
    void anAccountLearnsTheFaultOnlyIfItHasATieredStreamAndNeverThePlace() {
        Examination.Scope account = new Examination.Scope("$G", false, false);
        bucket.fail(Fault.DENIED);
        tiered.server.start();
        tiered.runFor(ofSeconds(1));
        assertThat(findings(account)).isEmpty();

        tiered.server.stop();
        tiered.startAndFill();
        assertThat(findings(account)).isNotEmpty().allMatch(finding -> finding.contains("object_store_denied"));
        assertThat(new String(Json.write(checkup(account)), UTF_8)).doesNotContain(bucket.place());
    }

    @Test
    void serversThatNameDifferentBucketsAreReported() {
        tiered.server.start();
        Checkup first = checkup(OPERATOR);
        tiered.server.stop();
        tiered.server.withBucket(new SimBucket().at("another bucket")).start();

        assertThat(findingsOf(first, first)).isEmpty();
        assertThat(findingsOf(first, checkup(OPERATOR)))
                .singleElement()
                .asString()
                .contains("object_store_mismatch", bucket.place(), "another bucket");
    }

    private void assertNamedEverywhere(Fault fault, String severity) {
        String name = BucketTrouble.nameOf(fault);
        String words = name.replace('_', ' ') + ": ";
        assertThat(warnings()).anyMatch(line -> line.contains(words));
        assertThat(probe("")).startsWith("200");
        assertThat(probe("details=true")).startsWith("503").contains(words);
        assertThat(presentFaults()).containsExactly(fault);
        assertThat(findings(OPERATOR)).singleElement().asString().startsWith(severity + " object_store_" + name);
    }

    private void assertAllIsWell() {
        assertThat(probe("details=true")).startsWith("200");
        assertThat(presentFaults()).isEmpty();
        assertThat(findings(OPERATOR)).isEmpty();
    }

    private void getFirstMessage() {
        tiered.server.ask("STREAM.MSG.GET.S", Map.of("seq", 1));
        tiered.runFor(ofSeconds(1));
    }

    private List<String> warnings() {
        return tiered.simulation.log().stream()
                .filter(line -> line.startsWith("WARN") && line.matches("(?i).*object store.*"))
                .toList();
    }

    private String probe(String options) {
        Report report = tiered.simulation.await(Health.report(monitored(), query(options)));
        return report.status() + " " + textOf(report);
    }

    private List<Fault> presentFaults() {
        return Stream.of(Fault.values())
                .filter(fault -> metric("object_store_trouble{fault=\"" + BucketTrouble.nameOf(fault) + "\"}") == 1)
                .toList();
    }

    private long metric(String series) {
        Exposition page = tiered.simulation.await(
                JetStreamMetrics.addTo(new Exposition(), monitored(), tiered.server.jetStream()));
        return new String(page.toBytes(), UTF_8)
                .lines()
                .filter(line -> line.startsWith("millrace_" + series + " "))
                .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
                .findFirst()
                .orElseThrow();
    }

    /** As it comes over the wire. */
    private Checkup checkup(Examination.Scope scope) {
        Checkup made = tiered.simulation.await(tiered.server.jetStream().examine(scope, Runnable::run));
        return Json.read(Json.write(made), Checkup.class, true);
    }

    private List<String> findings(Examination.Scope scope) {
        return findingsOf(checkup(scope));
    }

    private static List<String> findingsOf(Checkup... servers) {
        return ServerDoctor.examine(() -> new Checkup.Round("", true, List.of(servers), 0), () -> {})
                .findings()
                .stream()
                .filter(finding -> finding.check().startsWith("object_store_"))
                .map(finding -> finding.severity() + " " + finding.check() + " " + finding.problem())
                .toList();
    }

    private MonitoredServer monitored() {
        return new MonitoredServer(
                new ServerInfo("SIM", "sim", true, null, 1),
                null,
                tiered.server.accounts(),
                null,
                null,
                tiered.server.jetStream(),
                () -> 0,
                tiered.server.process(),
                Timestamp.ZERO,
                tiered.server.settings().reader(),
                new Tally(),
                () -> null);
    }

    private static Query query(String options) {
        return new Query(new QueryStringDecoder(options, false).parameters());
    }

    private static String textOf(Report report) {
        return new String(Json.write(report.body()), UTF_8);
    }
}
