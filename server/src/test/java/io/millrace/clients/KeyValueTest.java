package io.millrace.clients;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WithOfficialClient;
import io.nats.client.KeyValue;
import io.nats.client.MessageTtl;
import io.nats.client.PushSubscribeOptions;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.DeliverPolicy;
import io.nats.client.api.KeyValueConfiguration;
import io.nats.client.api.KeyValueEntry;
import io.nats.client.api.KeyValueOperation;
import io.nats.client.api.KeyValueWatcher;
import io.nats.client.api.Mirror;
import io.nats.client.api.Source;
import io.nats.client.api.SubjectTransform;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class KeyValueTest extends WithOfficialClient {
    private KeyValue prices;

    @BeforeEach
    void createTheBucket() throws Exception {
        admin.keyValueManagement()
                .create(KeyValueConfiguration.builder()
                        .name("prices")
                        .maxHistoryPerKey(3)
                        .ttl(ofHours(1))
                        .build());
        prices = admin.keyValue("prices");
    }

    @Test
    void aKeyKeepsItsLatestValuesAcrossARestartUntilTheyExpire() throws Exception {
        for (int price = 1; price <= 5; price++) {
            prices.put("tea", price);
        }
        restart();
        prices = admin.keyValue("prices");

        assertThat(prices.get("tea").getValueAsLong()).isEqualTo(5);
        assertThat(prices.history("tea"))
                .extracting(KeyValueEntry::getValueAsLong)
                .containsExactly(3L, 4L, 5L);
        clock.advance(ofHours(2));
        assertThat(prices.get("tea")).isNull();
    }

    @Test
    void aBucketCanMirrorOrSourceAnother() throws Exception {
        prices.create("tea", bytes("1"));
        admin.keyValueManagement()
                .create(KeyValueConfiguration.builder()
                        .name("copy")
                        .mirror(Mirror.builder().name("prices").build())
                        .build());
        admin.keyValueManagement()
                .create(KeyValueConfiguration.builder()
                        .name("all")
                        .addSource(Source.builder()
                                .name("prices")
                                .subjectTransforms(new SubjectTransform("$KV.prices.>", "$KV.all.>"))
                                .build())
                        .build());
        prices.update("tea", "2", 1);

        for (String bucket : List.of("KV_copy", "KV_all")) {
            var second = admin.jetStream()
                    .subscribe(
                            null,
                            PushSubscribeOptions.builder().stream(bucket)
                                    .configuration(ConsumerConfiguration.builder()
                                            .filterSubject(">")
                                            .deliverPolicy(DeliverPolicy.ByStartSequence)
                                            .startSequence(2)
                                            .build())
                                    .build())
                    .nextMessage(ofSeconds(10));
            assertThat(second.getData()).isEqualTo(bytes("2"));
        }
        assertThat(admin.keyValue("all").get("tea").getValueAsString()).isEqualTo("2");
    }

    @Test
    void aKeyWithItsOwnTtlLeavesAMarkerAndCanBeCreatedAgain() throws Exception {
        admin.keyValueManagement()
                .create(KeyValueConfiguration.builder()
                        .name("locks")
                        .limitMarker(ofHours(1))
                        .build());
        KeyValue locks = admin.keyValue("locks");
        locks.create("door", bytes("mine"), MessageTtl.seconds(5));
        locks.create("gate", bytes("mine"));
        locks.purge("gate", MessageTtl.seconds(5));

        clock.advance(ofSeconds(6));
        assertThat(locks.get("door")).isNull();
        assertThat(locks.history("door"))
                .extracting(KeyValueEntry::getOperation)
                .containsExactly(KeyValueOperation.PURGE);
        assertThat(locks.history("gate")).isEmpty();
        assertThat(locks.create("door", bytes("yours"))).isEqualTo(5);
    }

    @Test
    void aWriteThatHasMissedAnotherIsRefused() throws Exception {
        long revision = prices.create("tea", bytes("1"));
        prices.update("tea", "2", revision);

        assertRefused(10071, () -> prices.update("tea", "3", revision));
        assertRefused(10071, () -> prices.create("tea", bytes("4")));
        assertThat(prices.get("tea").getValueAsString()).isEqualTo("2");
    }

    @Test
    void aDeleteKeepsTheHistoryAndAPurgeDoesNot() throws Exception {
        for (String key : List.of("tea", "coffee", "milk")) {
            prices.put(key, 1);
        }
        prices.delete("tea");
        prices.purge("coffee");

        assertThat(prices.keys()).containsExactly("milk");
        assertThat(prices.history("tea"))
                .extracting(KeyValueEntry::getOperation)
                .containsExactly(KeyValueOperation.PUT, KeyValueOperation.DELETE);
        assertThat(prices.history("coffee"))
                .extracting(KeyValueEntry::getOperation)
                .containsExactly(KeyValueOperation.PURGE);
    }

    @Test
    void aWatcherSeesThePresentValueAndThenEachChange() throws Exception {
        prices.put("tea.green", 1);
        prices.put("tea.green", 2);
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        prices.watch("tea.*", new KeyValueWatcher() {
            @Override
            public void watch(KeyValueEntry entry) {
                seen.add(entry.getKey() + "=" + entry.getValueAsString());
            }

            @Override
            public void endOfData() {
                seen.add("up to date");
            }
        });
        assertThat(List.of(seen.take(), seen.take())).containsExactly("tea.green=2", "up to date");

        prices.put("coffee", 3);
        prices.put("tea.black", 4);
        assertThat(seen.take()).isEqualTo("tea.black=4");
    }
}
