package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException.Fault;
import io.millrace.jetstream.api.StoppedStreams;
import io.millrace.jetstream.api.StoppedStreams.Summary;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimBucket.Call;
import io.millrace.sim.SimServer;
import io.millrace.sim.TieredStream;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Verifying a stopped store that has messages in a bucket. */
class TierCheckTest {
    private final TieredStream tiered = new TieredStream();
    private SimBucket bucket;
    private List<Findings.Finding> findings;

    @BeforeEach
    void tierAndStop() {
        tiered.startAndFill().server.stop();
        bucket = tiered.bucket.copy();
    }

    @Test
    void everyObjectIsReadWithOneRequest() {
        assertThat(verify(bucket).unchecked()).isNull();
        assertThat(findings).isEmpty();
        assertThat(bucket.requests(Call.GET)).isEqualTo(bucket.objects().size());
    }

    @ParameterizedTest
    @EnumSource(names = {"OUTAGE", "THROTTLED", "DENIED", "MISSING_BUCKET"})
    void aBucketThatFailsIsAskedOnceAndLeavesItsMessagesUnchecked(Fault fault) {
        bucket.fail(fault);

        assertUncheckedFor(fault, verify(bucket));
        assertThat(bucket.requests(Call.GET)).isOne();
    }

    @Test
    void withoutABucketOrWithAnotherNothingIsLost() {
        assertUncheckedFor(Fault.NOT_CONFIGURED, verify(null));
        assertUncheckedFor(Fault.REFUSED, verify(new SimBucket().at("another bucket")));
    }

    @Test
    void aMissingAndADamagedObjectAreEachNamed() {
        String missing = bucket.objects().pollFirstEntry().getKey();
        String damaged = bucket.objects().firstKey();
        bucket.flipBit(damaged, 50);

        Summary stream = verify(bucket);

        assertThat(findings)
                .satisfiesExactly(
                        first -> assertThat(first.problem()).contains(missing).endsWith("is missing"),
                        second -> assertThat(second.problem())
                                .contains("lost 1 ", damaged)
                                .endsWith("is damaged"));
        assertThat(stream.unchecked()).isNull();
        assertThat(stream.tier().troubles()).hasSize(2);
    }

    @Test
    void aLostIndexThatNeedsAnAbsentBucketIsMendableDamage() {
        tiered.server.disk().files(SimServer.STORE).stream()
                .filter(file -> file.toString().endsWith(".idx"))
                .sorted()
                .limit(2)
                .forEach(tiered.server.disk()::remove);

        assertThat(verify(null).unchecked()).isNotNull();
        assertThat(findings).isNotEmpty().allMatch(Findings.Finding::mendable);
    }

    private void assertUncheckedFor(Fault fault, Summary stream) {
        assertThat(findings).isEmpty();
        assertThat(stream.state().messages()).isEqualTo(TieredStream.MESSAGES);
        assertThat(stream.unchecked().reason().is(fault)).isTrue();
        assertThat(stream.unchecked().messages()).isBetween(100L, TieredStream.MESSAGES - 1L);
    }

    private Summary verify(Bucket with) {
        StoppedStreams streams = tiered.server.openStopped(with, false);
        Summary stream = tiered.simulation.await(streams.verify(false)).get(0);
        findings = streams.findings();
        tiered.simulation.await(streams.close());
        return stream;
    }
}
