package io.millrace.jetstream.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.BackupClient;
import io.millrace.testing.WireMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class KeyOrderTest extends StreamScenario {
    private static final String BY_SUBJECT = "'metadata':{'millrace.order_by':'subject'}";
    private static final String NO_MORE = "404 No Messages";

    @Test
    void heldMessagesArePendingAndBelowNoFloorAndTakeNoPlaceOfAnAck() {
        stream();
        consumer(BY_SUBJECT, "'max_ack_pending':2");
        publishTo("aaaab");
        List<WireMessage> first = take(2);
        assertThat(described(first)).containsExactly("1#1", "5#1");
        assertThat(position()).containsExactly(2L, 5L, 0L, 0L, 2L, 0L, 3L);

        answer(first.get(0), "+ACK");
        assertThat(described(take(1))).containsExactly("2#1");
        assertThat(position()).containsExactly(3L, 5L, 1L, 1L, 2L, 0L, 2L);
    }

    @Test
    void aPullHearsThatThereIsNothingWhenAllThatIsLeftIsBlocked() {
        stream();
        consumer(BY_SUBJECT);
        publishTo("aaa");
        assertThat(takeAll()).containsExactly("1#1", NO_MORE);
        assertThat(takeAll()).containsExactly(NO_MORE);

        int patient = pull("{'batch':1,'expires':1000000000}");
        assertThat(heard(patient)).isEmpty();
        clock.advance(Duration.ofSeconds(2));
        assertThat(heard(patient)).containsExactly("408 Request Timeout");
    }

    @Test
    void messagesWithoutTheTokenOrTheHeaderShareOneKey() {
        stream();
        consumer("'metadata':{'millrace.order_by':'token:3'}");
        publishTo("ab");
        assertThat(takeAll()).containsExactly("1#1", NO_MORE);

        api("CONSUMER.DELETE.S.C", "");
        consumer("'metadata':{'millrace.order_by':'header:Key'}");
        publish("s.a", "", "Key: x");
        publish("s.a", "", "key: y");
        assertThat(takeAll()).containsExactly("1#1", "3#1", NO_MORE);
    }

    @Test
    void aMessageOutOfDeliveriesFreesItsKeyWithOrWithoutADeadLetter() {
        stream();
        api("STREAM.CREATE.DEAD", "{'name':'DEAD','subjects':['dead']}");
        publishTo("aa");
        for (String more : List.of("", ",'millrace.dead_letter':'dead'")) {
            consumer("'max_deliver':1,'metadata':{'millrace.order_by':'subject'" + more + "}");
            answer(take(1).get(0), "-NAK");
            assertThat(described(take(1))).containsExactly("2#1");
            api("CONSUMER.DELETE.S.C", "");
        }
    }

    @Test
    void anAckForAHeldMessageSettlesNothing() {
        stream();
        consumer(BY_SUBJECT);
        publishTo("aab");
        WireMessage first = take(2).get(0);
        client.pub("$JS.ACK.S.C.1.2.2.0.0", "+ACK");
        answer(first, "+ACK");
        assertThat(takeAll()).containsExactly("2#1", NO_MORE);
    }

    @Test
    void aLimitThatRemovesTheOutstandingMessageFreesItsKey() {
        stream("'max_msgs_per_subject':2");
        consumer(BY_SUBJECT);
        publishTo("aa");
        take(1);
        publishTo("aa");
        assertThat(takeAll()).containsExactly("3#1", NO_MORE);
    }

    @Test
    void aPurgeLeavesNothingHeld() {
        stream();
        consumer(BY_SUBJECT);
        for (int i = 0; i < 2000; i++) {
            client.pub("s.a", "");
        }
        publishTo("bb");
        take(2);
        api("STREAM.PURGE.S", "");
        publishTo("ab");
        assertThat(takeAll()).containsExactly("2003#1", "2004#1", NO_MORE);
        assertThat(info().get("num_pending").asLong()).isZero();
    }

    @Test
    void aResetStartsEveryKeyOver() {
        stream();
        consumer(BY_SUBJECT);
        publishTo("aabb");
        take(2);
        api("CONSUMER.RESET.S.C", "{'seq':2}");
        assertThat(takeAll()).containsExactly("2#1", "3#1", NO_MORE);
        assertThat(info().get("num_pending").asLong()).isOne();
    }

    @Test
    void newFiltersDropWhatIsHeldForTheOldAndApplyFromTheLastDelivery() throws IOException {
        stream();
        consumer(BY_SUBJECT, "'filter_subjects':['s.a','s.b']");
        publishTo("aabcb");
        List<WireMessage> first = take(2);
        consumer(BY_SUBJECT, "'filter_subjects':['s.b','s.c']");
        restart();
        assertThat(info().get("num_pending").asLong()).isEqualTo(2);

        first.forEach(each -> answer(each, "+ACK"));
        assertThat(takeAll()).containsExactly("4#1", "5#1", NO_MORE);
    }

    @Test
    void lastPerSubjectHoldsOnlyTheLastOfEach() throws IOException {
        stream();
        publishTo("abab");
        consumer(
                "'metadata':{'millrace.order_by':'token:1'}",
                "'deliver_policy':'last_per_subject','filter_subject':'s.*'");
        publishTo("a");
        WireMessage first = take(1).get(0);
        restart();
        assertThat(info().get("num_pending").asLong()).isEqualTo(2);
        answer(first, "+ACK");
        assertThat(takeAll()).containsExactly("4#1", NO_MORE);
    }

    @Test
    void anInterestStreamKeepsWhatIsHeldWhenAnotherConsumerGoes() {
        stream("'retention':'interest'");
        consumer(BY_SUBJECT);
        api("CONSUMER.CREATE.S.D", "{'stream_name':'S','config':{'durable_name':'D','ack_policy':'explicit'}}");
        publishTo("aab");
        answer(take(2).get(1), "+ACK");
        api("CONSUMER.DELETE.S.D", "");
        assertThat(state().get("messages").asLong()).isEqualTo(2);

        api("CONSUMER.DELETE.S.C", "");
        assertThat(state().get("messages").asLong()).isZero();
    }

    @Test
    void aRestoredBackupHoldsWhatWasHeld() {
        stream();
        consumer(BY_SUBJECT);
        publishTo("aabcc");
        List<WireMessage> first = take(3);
        answer(first.get(1), "+ACK");
        List<Long> before = position();
        BackupClient backups = new BackupClient(client);
        JsonNode config = api("STREAM.INFO.S", "").get("config");
        byte[] archive = backups.backup("S");
        api("STREAM.DELETE.S", "");
        assertThat(backups.restore("S", config, archive).get("error")).isNull();

        assertThat(position()).isEqualTo(before);
        answer(first.get(0), "+ACK");
        assertThat(takeAll()).containsExactly("2#1", NO_MORE);
    }

    @Test
    void aQueueGroupOfAPushConsumerGetsOneMessageOfAKeyAtATime() {
        stream();
        consumer(BY_SUBJECT, "'deliver_subject':'work','deliver_group':'workers'");
        publishTo("aab");
        int sid = client.sub("work", "workers");
        WireMessage first = client.next(sid);
        assertThat(described(List.of(first, client.next(sid)))).containsExactly("1#1", "3#1");
        assertThat(heard(sid)).isEmpty();

        answer(first, "+ACK");
        assertThat(described(List.of(client.next(sid)))).containsExactly("2#1");
    }

    @Test
    void otherAckPoliciesAndAChangeOfKeyAreRefusedByName() {
        stream();
        assertThat(refusalOf("'ack_policy':'all'," + BY_SUBJECT)).contains("millrace.order_by needs explicit acks");
        consumer(BY_SUBJECT);
        for (String metadata : List.of("{}", "{'millrace.order_by':'token:2'}")) {
            assertThat(refusalOf("'ack_policy':'explicit','metadata':" + metadata))
                    .contains("millrace.order_by can not be updated");
        }
    }

    private String refusalOf(String settings) {
        String body = "{'stream_name':'S','config':{'durable_name':'C'," + settings + "}}";
        return json(client.request("$JS.API.CONSUMER.CREATE.S.C", body.replace('\'', '"')))
                .at("/error/description")
                .asString();
    }

    private List<WireMessage> take(int count) {
        int sid = pull("{'batch':" + count + "}");
        return Stream.generate(() -> client.next(sid)).limit(count).toList();
    }

    /** What a pull that does not wait gets, up to its status. */
    private List<String> takeAll() {
        int sid = pull("{'batch':100,'no_wait':true}");
        List<WireMessage> heard = new ArrayList<>();
        do {
            heard.add(client.next(sid));
        } while (heard.get(heard.size() - 1).status() == 0);
        return described(heard);
    }

    private List<Long> position() {
        return new BackupClient(client).position("S", "C");
    }
}
