package io.millrace.junit;

import static io.millrace.junit.Orders.PATIENCE;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.nats.client.Connection;
import io.nats.client.ConsumerContext;
import io.nats.client.Nats;
import io.nats.client.Subscription;
import io.nats.client.api.KeyValueConfiguration;
import org.junit.jupiter.api.Test;

@MillraceTest(nodes = 3)
class MillraceClusterTest {
    @Test
    void aPartitionedNodeKeepsItsClientsButPassesNothingOnUntilItIsHealed(MillraceCluster cluster) throws Exception {
        try (Connection inside = Orders.connect(cluster.node(0).clientUrl());
                Connection outside = Orders.connect(cluster.node(1).clientUrl())) {
            Subscription news = outside.subscribe("news.*");
            outside.flush(PATIENCE);

            cluster.partition(cluster.node(0));
            inside.publish("news.lost", null);
            inside.flush(PATIENCE);
            cluster.heal();
            inside.publish("news.healed", null);

            assertThat(news.nextMessage(PATIENCE).getSubject()).isEqualTo("news.healed");
            assertThat(inside.getStatistics().getReconnects()).isZero();
        }
    }

    @Test
    void aStreamOutlivesTheRestartOfEachLeader(MillraceCluster cluster) throws Exception {
        try (Connection nats = Orders.connect(cluster.clientUrl())) {
            Orders.create(nats, Orders.stream().replicas(3));
        }
        for (int order = 1; order <= 3; order++) {
            MillraceServer leader = cluster.awaitLeaderOf("ORDERS");
            leader.stop();
            assertThat(leader.isRunning()).isFalse();
            try (Connection nats =
                    Orders.connect(cluster.awaitLeaderOf("ORDERS").clientUrl())) {
                assertThat(Orders.place(nats)).isEqualTo(order);
            }
            leader.start();
        }
    }

    @Test
    void aJumpOfHoursRedeliversAndDeposesNobody(MillraceCluster cluster) throws Exception {
        try (Connection nats = Orders.connect(cluster.clientUrl())) {
            Orders.create(nats, Orders.stream().replicas(3));
            Orders.place(nats);
            ConsumerContext worker = nats.getStreamContext("ORDERS")
                    .createOrUpdateConsumer(Orders.worker().ackWait(ofHours(6)).build());
            worker.next(PATIENCE);
            MillraceServer leader = cluster.awaitLeaderOf("ORDERS");

            cluster.advance(ofHours(6));

            assertThat(worker.next(PATIENCE).metaData().deliveredCount()).isEqualTo(2);
            assertThat(cluster.leaderOf("ORDERS")).contains(leader);
            assertThat(nats.getStatistics().getReconnects()).isZero();
        }
    }

    @Test
    void noReplicaAnswersWithAKeyThatHasExpired(MillraceCluster cluster) throws Exception {
        try (Connection first = Orders.connect(cluster.node(0).clientUrl());
                Connection second = Orders.connect(cluster.node(1).clientUrl())) {
            first.keyValueManagement()
                    .create(KeyValueConfiguration.builder()
                            .name("sessions")
                            .replicas(3)
                            .ttl(ofHours(1))
                            .build());
            first.keyValue("sessions").put("ann", "in");

            cluster.advance(ofHours(1));

            assertThat(second.keyValue("sessions").get("ann")).isNull();
            assertThat(first.keyValue("sessions").get("ann")).isNull();
        }
    }

    @Test
    @MillraceTest(nodes = 3, config = """
            accounts {
              A { jetstream: enabled, users: [{user: A, password: secret}] }
              B { jetstream: enabled, users: [{user: B, password: secret}] }
            }""")
    void aLeaderIsFoundByAccount(MillraceCluster cluster) throws Exception {
        for (String account : new String[] {"A", "B"}) {
            assertThat(cluster.leaderOf(account, "ORDERS")).isEmpty();
            try (Connection nats = Nats.connect(Orders.options(cluster.clientUrl())
                    .userInfo(account, "secret")
                    .build())) {
                Orders.create(nats, Orders.stream());
                String leader = nats.jetStreamManagement()
                        .getStreamInfo("ORDERS")
                        .getClusterInfo()
                        .getLeader();
                assertThat(cluster.awaitLeaderOf(account, "ORDERS").name()).isEqualTo(leader);
            }
        }
        assertThatIllegalArgumentException().isThrownBy(() -> cluster.leaderOf("ORDERS"));
    }

    @Test
    void aWholeClusterRestartsWithItsStreams(MillraceCluster cluster) throws Exception {
        try (Connection nats = Orders.connect(cluster.clientUrl())) {
            Orders.create(nats, Orders.stream().replicas(3));
            Orders.place(nats);
        }

        cluster.nodes().forEach(MillraceServer::stop);
        cluster.nodes().forEach(MillraceServer::start);

        try (Connection nats = Orders.connect(cluster.awaitLeaderOf("ORDERS").clientUrl())) {
            assertThat(Orders.place(nats)).isEqualTo(2);
        }
    }
}
