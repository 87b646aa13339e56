package io.millrace.cluster.route;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What clients see of a cluster. */
class ClusterRoutingTest {
    @AutoClose
    private final TestCluster cluster = TestCluster.start(3, 2);

    @Test
    void aMessageCrossesOnceForAllWhoMatchAndKeepsItsPartsAndOrder() {
        WireClient subscriber = cluster.wire(1);
        List<Integer> sids = List.of(
                subscriber.sub("a.b"), subscriber.sub("a.*"), subscriber.sub(">", "q"), subscriber.sub("a.b", "r"));
        cluster.awaitInterest();

        for (WireClient publisher : List.of(cluster.wire(0), cluster.wire(0))) {
            IntStream.range(0, 500).forEach(i -> publisher.pubWithReply("a.b", "back", "m" + i, "K: " + i));
            for (int sid : sids) {
                for (int i = 0; i < 500; i++) {
                    WireMessage message = subscriber.next(sid);
                    assertThat(List.of(message.subject(), message.reply(), message.header("K"), message.text()))
                            .isEqualTo(List.of("a.b", "back", "" + i, "m" + i));
                }
            }
        }
        Await.untilAsserted(
                () -> assertThat(cluster.node(1).mesh().stats().inMessages()).isEqualTo(1000));
        assertThat(cluster.node(2).mesh().stats().inMessages()).isZero();
        assertThat(sids).allSatisfy(sid -> assertThat(subscriber.drain(sid)).isEmpty());
    }

    @Test
    void aReplyFindsAnInboxThatWasMadeJustBeforeTheRequest() {
        WireClient responder = cluster.wire(2);
        int service = responder.sub("service");
        cluster.awaitInterest();
        for (WireClient asker : List.of(cluster.wire(0), cluster.wire(0))) {
            for (int i = 1; i <= 200; i++) {
                asker.send("SUB in.%d %d\r\nUNSUB %d 1\r\nPUB service in.%d 0\r\n\r\n".formatted(i, i, i, i));
                responder.pub(responder.next(service).reply(), "answer");
                assertThat(asker.next(i).text()).isEqualTo("answer");
            }
        }
    }

    @Test
    void aRequestHasNoRespondersOnceTheOnlyOneIsGoneWithItsServer() {
        cluster.wire(2).sub("service");
        cluster.awaitInterest();
        cluster.stop(2);
        cluster.awaitRoutes();
        assertThat(cluster.wire(0).request("service", "").status()).isEqualTo(503);
    }

    @Test
    void aQueueGroupIsSpreadByItsMembersUntilItHasALocalOne() {
        WireClient one = cluster.wire(1);
        WireClient four = cluster.wire(2);
        int single = one.sub("jobs", "q");
        List<Integer> several =
                IntStream.range(0, 4).mapToObj(i -> four.sub("jobs", "q")).toList();
        int oneEnd = one.sub("end");
        int fourEnd = four.sub("end");
        cluster.awaitInterest();

        WireClient publisher = cluster.wire(0);
        IntStream.range(0, 2000).forEach(i -> publisher.pub("jobs", "x"));
        int local = publisher.sub("jobs", "q");
        IntStream.range(0, 100).forEach(i -> publisher.pub("jobs", "x"));
        publisher.pub("end", "");
        one.next(oneEnd);
        four.next(fourEnd);

        int share = one.drain(single).size();
        assertThat(share).isBetween(280, 520);
        assertThat(several.stream().mapToInt(sid -> four.drain(sid).size()).sum())
                .isEqualTo(2000 - share);
        assertThat(publisher.drain(local)).hasSize(100);
    }

    @Test
    void whatAServerHasTakenStillCrossesWhenItStops() {
        WireClient subscriber = cluster.wire(1);
        int sid = subscriber.sub("last");
        cluster.awaitInterest();
        WireClient publisher = cluster.wire(0);
        String large = "x".repeat(1 << 20);
        IntStream.range(0, 12).forEach(i -> publisher.pub("last", large));
        publisher.flush();
        cluster.stop(0);
        IntStream.range(0, 12)
                .forEach(i -> assertThat(subscriber.next(sid).payload().length).isEqualTo(1 << 20));
    }
}
