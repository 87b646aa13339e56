package io.millrace.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WireClient;
import io.nats.client.Connection;
import io.nats.client.Message;
import io.nats.client.Nats;
import io.nats.client.impl.Headers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RoutingTest extends OnShards {
    @Test
    void theOfficialClientCanRequestAndReplyWithHeadersAndTheLargestPayload() throws Exception {
        String url = "nats://127.0.0.1:" + start("").listener.port();
        Connection service = Nats.connect(url);
        Connection caller = Nats.connect(url);
        try {
            service.createDispatcher(m -> service.publish(m.getReplyTo(), m.getHeaders(), m.getData()))
                    .subscribe("echo.*", "workers");
            service.flush(ofSeconds(30));
            Message reply = caller.request("echo.a", new Headers().add("A", "b"), "hi".getBytes(UTF_8), ofSeconds(30));
            assertThat(reply.getHeaders().getFirst("A")).isEqualTo("b");

            byte[] largest = new byte[1 << 20];
            new Random(1).nextBytes(largest);
            assertThat(caller.request("echo.b", largest, ofSeconds(30)).getData())
                    .isEqualTo(largest);
        } finally {
            caller.close();
            service.close();
        }
    }

    @Test
    void aMessageReachesEveryMatchingSubscriptionBeforeItsPublisherIsAnswered() {
        WireClient publisher = start("").connect();
        WireClient reader = server.connect();
        int star = reader.sub("w.*");
        int tail = reader.sub("w.>");
        for (int round = 0; round < 200; round++) {
            publisher
                    .pub("w", "0")
                    .pub("w.a", "1")
                    .pub("w.a.b", "2")
                    .pub("w..b", "3")
                    .flush();
            assertThat(texts(reader.drain(star))).containsExactly("1");
            assertThat(texts(reader.drain(tail))).containsExactly("1", "2");
        }
    }

    @Test
    void everythingAPublisherSentBeforeLeavingArrivesInOrder() throws IOException {
        WireClient publisher = start("").connect();
        WireClient reader = server.connect();
        int sid = reader.sub("order.*");
        StringBuilder burst = new StringBuilder();
        for (int n = 10_000; n < 90_000; n++) {
            burst.append("PUB order.").append(n % 7).append(" 5\r\n").append(n).append("\r\n");
        }
        publisher.send(burst.toString()).endOutput();
        for (int n = 10_000; n < 90_000; n++) {
            assertThat(Integer.parseInt(reader.next(sid).text())).isEqualTo(n);
        }
    }

    @Test
    void aQueueGroupSharesMessagesAcrossItsFiltersWhileOthersGetThemAll() {
        WireClient publisher = start("").connect();
        WireClient first = server.connect();
        WireClient second = server.connect();
        int literal = first.sub("jobs.new", "workers");
        int audit = second.sub("jobs.new", "audit");
        int wildcard = second.sub("jobs.*", "workers");
        int plain = first.sub("jobs.new");
        List<String> jobs = publish(publisher, "jobs.new", 200);

        List<String> done = new ArrayList<>(texts(first.drain(literal)));
        assertThat(done).hasSizeBetween(20, 180);
        done.addAll(texts(second.drain(wildcard)));
        assertThat(done).containsExactlyInAnyOrderElementsOf(jobs);
        assertThat(texts(second.drain(audit))).isEqualTo(jobs);
        assertThat(texts(first.drain(plain))).isEqualTo(jobs);
    }

    @Test
    void whatAQueueMemberAtItsLimitCannotTakeGoesToAnotherButNeverBackToASenderWithoutEcho() {
        WireClient publisher = start("").connect("\"echo\":false");
        WireClient limited = server.connect();
        WireClient other = server.connect();
        int own = publisher.sub("jobs", "workers");
        int once = limited.sub("jobs", "workers");
        int rest = other.sub("jobs", "workers");
        limited.send("UNSUB " + once + " 1\r\n").flush();
        publisher.send("PUB jobs 0\r\n\r\n".repeat(200)).flush();

        assertThat(limited.drain(once)).hasSize(1);
        for (int taken = 0; taken < 199; taken++) {
            other.next(rest);
        }
        assertThat(other.drain(rest)).isEmpty();
        assertThat(publisher.drain(own)).isEmpty();
    }

    @Test
    void anUnsubscribeLimitCountsFromTheStartAndFreesTheSid() {
        WireClient publisher = start("").connect();
        WireClient reader = server.connect();
        int sid = reader.sub("count");
        publisher.pub("count", "early").flush();
        reader.send("UNSUB " + sid + " 3\r\n").flush();
        publish(publisher, "count", 5);
        assertThat(texts(reader.drain(sid))).containsExactly("early", "0", "1");

        reader.send("SUB again " + sid + "\r\n").pub("again", "reused");
        assertThat(reader.next(sid).text()).isEqualTo("reused");
    }

    @Test
    void withoutEchoAClientHearsOnlyOthers() {
        WireClient quiet = start("").connect("\"echo\":false");
        int sid = quiet.sub("a");
        assertThat(quiet.request("a", "mine").status()).isEqualTo(503);
        server.connect().pub("a", "theirs").flush();
        assertThat(texts(quiet.drain(sid))).containsExactly("theirs");
    }

    @Test
    void aClientsSubscriptionsEndWithIt() throws IOException {
        WireClient leaver = start("").connect();
        leaver.sub("a");
        leaver.endOutput();
        leaver.linesUntilClosed();
        assertThat(server.connect().request("a", "").status()).isEqualTo(503);
    }

    @Test
    void theCountersFollowTheTraffic() {
        WireClient publisher = start("").connect();
        WireClient reader = server.connect();
        reader.sub("a");
        int sid = reader.sub("*");
        publisher.pub("a", "12345").flush();
        reader.drain(sid);
        ClientStats stats = server.stats();
        assertThat(List.of(stats.totalConnections(), stats.subscriptions())).containsExactly(2L, 2L);
        assertThat(List.of(stats.inMessages(), stats.inBytes(), stats.outMessages(), stats.outBytes()))
                .containsExactly(1L, 5L, 2L, 10L);
    }

    private static List<String> publish(WireClient publisher, String subject, int count) {
        List<String> payloads =
                IntStream.range(0, count).mapToObj(Integer::toString).toList();
        payloads.forEach(payload -> publisher.pub(subject, payload));
        publisher.flush();
        return payloads;
    }
}
