package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.BucketException.Fault;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimClient.Received;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TieredReadsTest extends WithCluster {
    private static final String DIRECT = "$JS.API.DIRECT.GET.S";
    private static final String FIRST = "{\"seq\":1}";

    private final SimBucket bucket = new SimBucket();
    private List<String> published;
    private SimMember follower;

    @BeforeEach
    void start() {
        cluster.members.forEach(member -> member.server.withBucket(bucket));
        cluster.start();
        cluster.create(
                "S",
                Map.of(
                        "allow_direct",
                        true,
                        "metadata",
                        Map.of("millrace.local_bytes", "4KB", "millrace.reads", "any")));
        published = publish("S", "m", 80);
        runFor(10);
        follower = cluster.followersOf("S").get(0);
        assertThat(follower.copyOf("S").storage().messages().isTiered(1)).isTrue();
    }

    private Received ask(String subject, String payload) {
        return simulation.await(follower.client().request(subject, "", payload));
    }

    @Test
    void aFollowerThatIsCutOffServesABatchFromTheBucket() {
        cluster.network.isolate(follower.name);

        List<Received> batch = simulation.await(follower.client()
                .collect(
                        DIRECT,
                        "",
                        "{\"seq\":1,\"batch\":99}",
                        all -> all.get(all.size() - 1).status() != 0));

        assertThat(batch.subList(0, batch.size() - 1))
                .map(reply -> reply.payload().strip())
                .isEqualTo(published);
    }

    @Test
    void aFollowerThatFindsAnObjectMissingSaysSoAndDeclaresNoLoss() {
        bucket.objects().clear();

        assertThat(ask(DIRECT, FIRST).headers()).contains("500", "an object is missing");
        assertThat(follower.copyOf("S").storage().messages().count()).isEqualTo(80);
    }

    @Test
    void aGetThatIsForwardedToTheLeaderBringsBackTheFault() {
        bucket.fail(Fault.THROTTLED);
        assertThat(ask("$JS.API.STREAM.MSG.GET.S", FIRST).payload()).contains("throttling");

        cluster.leaderOf("S").server.bucketRequests().hold();
        assertThat(ask("$JS.API.STREAM.MSG.GET.S", FIRST).payload()).contains("does not answer");
    }
}
