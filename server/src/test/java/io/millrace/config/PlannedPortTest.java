package io.millrace.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class PlannedPortTest {
    private static final String JOINS = "cluster { name: C, port: -1, routes: [\"nats://127.0.0.1:1\"] }\n";

    @Test
    void aServerThatOnlyHasToJoinKeepsItsPortClosedUntilThen() {
        assertThat(opensEarly(JOINS)).isFalse();
    }

    @Test
    void aServerWithNobodyToJoinOrAStoreToOpenOpensItsPortEarly() {
        assertThat(opensEarly("port: -1")).isTrue();
        assertThat(opensEarly("cluster { name: C, port: -1 }")).isTrue();
        assertThat(opensEarly(JOINS + "server_name: a, jetstream { store_dir: store }"))
                .isTrue();
    }

    private static boolean opensEarly(String config) {
        return PlannedPort.opensEarly(ServerOptions.parse(config, Map.of()));
    }
}
