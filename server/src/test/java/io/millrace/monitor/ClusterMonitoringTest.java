package io.millrace.monitor;

import static io.millrace.monitor.Watched.each;
import static io.millrace.monitor.Watched.json;
import static io.millrace.monitor.Watched.login;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ClusterMonitoringTest {
    @Test
    void everyServerAnswersAndItsEventsCrossTheCluster() {
        try (TestCluster cluster = TestCluster.start(3, 1, node -> Watched.ACCOUNTS)) {
            WireClient sys = cluster.wire(0, login("sys", "operator"));
            int replies = sys.sub("r");
            int connects = sys.sub("$SYS.ACCOUNT.APP.CONNECT");
            int shutdowns = sys.sub("$SYS.SERVER.*.SHUTDOWN");
            cluster.awaitInterest();

            sys.pubWithReply("$SYS.REQ.SERVER.PING", "r", "");
            assertThat(Stream.generate(() -> json(sys.next(replies).text()).at("/server/id"))
                            .limit(3))
                    .doesNotHaveDuplicates();

            sys.sub("t");
            cluster.wire(2, login("sys", "second")).sub("*");
            Await.untilAsserted(
                    () -> assertThat(sys.request("$SYS.DEBUG.SUBSCRIBERS", "t").text())
                            .isEqualTo("2"));

            WireClient near = cluster.wire(1, login("app", "near"));
            assertThat(sys.next(connects).text()).contains("\"name\":\"near\"");
            cluster.wire(2, login("app", "far"));
            cluster.wire(2, login("other", "foreign"));
            int pages = near.sub("r");
            near.pubWithReply("$SYS.REQ.ACCOUNT.PING.CONNZ", "r", "");
            assertThat(Stream.generate(() -> json(near.next(pages).text()).at("/data/connections"))
                            .limit(3)
                            .flatMap(connections -> each(connections, "name").stream()))
                    .containsExactlyInAnyOrder("near", "far");

            String last = json(near.info()).get("server_id").asString();
            cluster.stop(1);
            assertThat(sys.next(shutdowns).subject()).contains(last);
        }
    }
}
