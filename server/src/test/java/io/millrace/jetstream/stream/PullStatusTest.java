package io.millrace.jetstream.stream;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WireMessage;
import java.util.List;
import org.junit.jupiter.api.Test;

class PullStatusTest extends StreamScenario {
    @Test
    void anIdlePullGetsHeartbeatsAndThenHearsWhatItMissed() {
        stream();
        publishTo("a");
        consumer();
        int inbox = pull("{'batch':3,'expires':3000000000,'idle_heartbeat':1000000000}");
        assertThat(heard(inbox)).containsExactly("1#1");
        clock.advance(ofSeconds(1));
        assertThat(heard(inbox)).containsExactly("100 Idle Heartbeat");
        clock.advance(ofSeconds(2));
        WireMessage end = client.next(inbox);
        assertThat(end.statusLine()).isEqualTo("408 Request Timeout");
        assertThat(end.header("Nats-Pending-Messages")).isEqualTo("2");
    }

    @Test
    void aPullBeyondTheConsumersLimitsIsRefused() {
        stream();
        consumer("'max_batch':2", "'max_expires':1000000000", "'max_bytes':100", "'max_waiting':1");
        assertThat(heard(pull("3"))).containsExactly("409 Exceeded MaxRequestBatch of 2");
        assertThat(heard(pull("{'expires':2000000000}"))).containsExactly("409 Exceeded MaxRequestExpires of 1s");
        assertThat(heard(pull("{'max_bytes':101}"))).containsExactly("409 Exceeded MaxRequestMaxBytes of 100");
        assertThat(heard(pull(""))).isEmpty();
        assertThat(heard(pull(""))).containsExactly("409 Exceeded MaxWaiting");
    }

    @Test
    void aPullWithMaxBytesSaysWhichLimitEndedIt() {
        stream();
        publishTo("a");
        consumer();
        assertThat(heard(pull("{'batch':1,'max_bytes':10}"))).containsExactly("409 Message Size Exceeds MaxBytes");
        assertThat(heard(pull("{'batch':1,'max_bytes':999}"))).containsExactly("1#1", "409 Batch Completed");
    }

    @Test
    void aPullThatEndsEarlyLeavesNoClaimOnLaterMessages() {
        stream();
        publishTo("a");
        consumer();
        int inbox = pull("{'batch':3,'expires':1000000000}");
        assertThat(heard(inbox)).containsExactly("1#1");
        clock.advance(ofSeconds(1));
        assertThat(client.next(inbox).statusLine()).isEqualTo("408 Request Timeout");
        publishTo("a");

        assertThat(heard(pull("{'batch':1,'no_wait':true}"))).containsExactly("2#1");
        assertThat(heard(pull("{'batch':1,'no_wait':true}"))).containsExactly("404 No Messages");
    }

    @Test
    void aWaitingPullHearsThatItsStreamIsDeleted() {
        stream();
        consumer();
        int inbox = pull("");
        api("STREAM.DELETE.S", "");
        assertThat(client.next(inbox).statusLine()).isEqualTo("409 Consumer Deleted");
    }

    @Test
    void aShutdownTellsAWaitingPullWhatItMissed() {
        stream();
        consumer();
        int inbox = pull("3");
        server.millrace().close();
        WireMessage end = client.next(inbox);
        assertThat(end.statusLine()).isEqualTo("409 Server Shutdown");
        assertThat(end.header("Nats-Pending-Messages")).isEqualTo("3");
    }

    @Test
    void aPullOrDirectGetThatNeedsANewerServerIsRefused() {
        stream();
        publishTo("a");
        consumer();
        assertThat(List.of("$JS.API.CONSUMER.MSG.NEXT.S.C", "$JS.API.DIRECT.GET.S.s.a"))
                .map(subject -> client.request(subject, "", "Nats-Required-Api-Level: 99")
                        .statusLine())
                .containsOnly("412 Required Api Level");
    }
}
