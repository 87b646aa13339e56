package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions;
import io.millrace.jetstream.model.GoneStreams;
import io.millrace.sim.SimServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DeletionsRememberedTest {
    private static final Path FILE = SimServer.STORE.resolve("deletions");

    private final StoreScenario store = new StoreScenario(1);

    @BeforeEach
    void start() {
        store.server.start();
    }

    private String hint(String operation) {
        return store.server.ask(operation, Map.of()).get("hint").asString();
    }

    private void addAndDelete(String stream) {
        store.addStream(stream, Map.of("storage", "memory"));
        store.server.call("STREAM.DELETE." + stream, Map.of());
    }

    private void killAndStart() {
        store.server.kill();
        store.server.start();
    }

    @Test
    void aKillForgetsNoDeletionThatWasAnswered() {
        store.addStream("S", Map.of());
        store.addConsumer("S", "c", "S.a");
        store.server.call("CONSUMER.DELETE.S.c", Map.of());
        addAndDelete("T");
        String ofStream = hint("STREAM.INFO.T");
        String ofConsumer = hint("CONSUMER.INFO.S.c");

        killAndStart();
        assertThat(hint("STREAM.INFO.T")).isEqualTo(ofStream).contains("deleted at");
        assertThat(hint("CONSUMER.INFO.S.c")).isEqualTo(ofConsumer).contains("deleted at");
    }

    @Test
    void onlyTheLastStreamsAreRememberedAndTheFileStaysSmall() throws IOException {
        int count = 3 * GoneStreams.MOST_PER_ACCOUNT;
        for (int i = 0; i < count; i++) {
            addAndDelete("S" + i);
        }
        killAndStart();
        assertThat(hint("STREAM.INFO.S" + (count - GoneStreams.MOST_PER_ACCOUNT)))
                .contains("deleted at");
        assertThat(hint("STREAM.INFO.S" + (count - GoneStreams.MOST_PER_ACCOUNT - 1)))
                .doesNotContain("deleted");
        assertThat(store.disk.size(FILE)).isLessThan(100_000);
    }

    @Test
    void anEncryptedStoreHidesTheNames() {
        StoreScenario hidden = new StoreScenario(2);
        hidden.server
                .withKey(new JetStreamOptions.Encryption("key", null, JetStreamOptions.Cipher.AES))
                .start();
        hidden.addStream("SECRET", Map.of("storage", "memory"));
        hidden.server.call("STREAM.DELETE.SECRET", Map.of());
        hidden.server.kill();
        hidden.server.start();
        assertThat(hidden.filesHolding("SECRET")).isEmpty();
        assertThat(hidden.server.ask("STREAM.INFO.SECRET", Map.of()).get("hint").asString())
                .contains("deleted at");
    }

    @Test
    void aTornRecordCostsOnlyItself() throws IOException {
        addAndDelete("FIRST");
        addAndDelete("SECOND");
        store.server.kill();
        try (var file = store.disk.write(FILE)) {
            file.truncate(file.size() - 3);
        }
        store.server.start();
        addAndDelete("THIRD");
        killAndStart();
        assertThat(hint("STREAM.INFO.FIRST")).contains("deleted at");
        assertThat(hint("STREAM.INFO.SECOND")).doesNotContain("deleted");
        assertThat(hint("STREAM.INFO.THIRD")).contains("deleted at");
    }

    @Test
    void aMemoryStreamThatARestartTookIsNotSaidToBeDeleted() {
        addAndDelete("S");
        store.addStream("S", Map.of("storage", "memory"));
        store.server.stop();
        store.server.start();
        assertThat(hint("STREAM.INFO.S")).doesNotContain("deleted");
    }

    @Test
    void ephemeralConsumersPushOutOnlyEachOther() {
        store.addStream("S", Map.of());
        store.addConsumer("S", "durable", "S.a");
        store.server.call("CONSUMER.DELETE.S.durable", Map.of());
        for (int i = 0; i < 400; i++) {
            store.server.call("CONSUMER.CREATE.S.e" + i, Map.of("stream_name", "S", "config", Map.of()));
            store.server.call("CONSUMER.DELETE.S.e" + i, Map.of());
        }
        store.server.stop();
        store.server.start();
        assertThat(hint("CONSUMER.INFO.S.durable")).contains("deleted at");
        assertThat(hint("CONSUMER.INFO.S.e399")).contains("deleted at");
        assertThat(hint("CONSUMER.INFO.S.e0")).doesNotContain("deleted");
    }
}
