package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.AccountOptions;
import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.jetstream.model.StreamName;
import io.millrace.sim.SimClient;
import io.millrace.sim.SimServer;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class AccountsFormatTest {
    private final StoreScenario store = new StoreScenario(1);

    private SimClient startWith(String account) {
        store.server
                .withAccounts(AccountOptions.plain(account, JetStreamLimits.NONE))
                .start();
        return store.server.newClient(store.server.accounts().find(account), "_INBOX.");
    }

    private JsonNode call(SimClient client, String operation, Map<String, ?> body) {
        return store.server.simulation().await(client.api(operation, body));
    }

    @Test
    void aStreamStaysInItsAccountThroughAPowerCut() {
        call(startWith("A"), "STREAM.CREATE.S", Map.of("name", "S"));
        store.server.cutPower();

        assertThat(call(startWith("A"), "STREAM.INFO.S", Map.of()).has("error")).isFalse();
        assertThat(store.errorCodeOf("STREAM.INFO.S")).isEqualTo(10059);
    }

    @Test
    void aFolderThatIsAllThatIsLeftOfAStreamNamesItsOwnAccountOrNone() {
        StoreLayout layout = new StoreLayout(store.disk, SimServer.STORE);
        Function<String, StreamName> fromFolder = stored -> StreamName.parse(
                StoreLayout.labelOf(layout.streamFolder(stored, 1).getFileName().toString()));

        assertThat(fromFolder.apply("A/S")).isEqualTo(new StreamName("A", "S"));
        assertThat(fromFolder.apply("A@S")).isEqualTo(StreamName.global("A_S"));
        assertThat(fromFolder.apply("A$B/S").account()).isEqualTo("A_B.");
    }
}
