package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.BucketException.Fault;
import io.millrace.jetstream.api.Examination;
import io.millrace.jetstream.api.StoppedStreams;
import io.millrace.jetstream.model.Checkup;
import io.millrace.sim.SimBucket;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a follower of a tiered stream tells its operator. */
class TierReportsTest extends WithCluster {
    private final SimBucket bucket = new SimBucket();
    private SimMember follower;

    @BeforeEach
    void tierAndStopAFollower() {
        cluster.members.forEach(member -> member.server.withBucket(bucket));
        cluster.start();
        cluster.create("S", Map.of("metadata", Map.of("millrace.local_bytes", "8192")));
        publish("S", "m", 100);
        runFor(10);
        follower = cluster.followersOf("S").get(0);
        cluster.stop(follower);
    }

    @Test
    void aStoppedReplicaLeavesItToTheLeaderToCallAnObjectLost() {
        bucket.objects().pollFirstEntry();

        StoppedStreams streams = follower.server.openStopped(bucket, false);
        StoppedStreams.Summary stream = simulation.await(streams.verify(false)).get(0);

        assertThat(stream.unchecked().reason().is(Fault.MISSING_OBJECT)).isTrue();
        assertThat(stream.incomplete()).isFalse();
        assertThat(streams.findings()).isEmpty();
    }

    @Test
    void aFollowerWithoutTheObjectStoreSaysSoBeforeItLeads() {
        follower.server.withBucket(null);
        follower.start();
        runFor(10);

        Checkup checkup = simulation.await(
                follower.server.jetStream().examine(new Examination.Scope("", true, true), Runnable::run));

        assertThat(checkup.tiered().get(0).tier().troubles())
                .singleElement()
                .matches(trouble -> trouble.is(Fault.NOT_CONFIGURED));
    }
}
