package io.millrace.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterOptionsTest {
    private static ServerOptions parse(String config) {
        return ServerOptions.parse(config, Map.of("HOME", "/h"));
    }

    @Test
    void everyClusterKeyReachesItsOptionAndNoPasswordIsShown() {
        ServerOptions options = parse("""
                cluster {
                  name: C, listen: "0.0.0.0:7", advertise: "me:8", no_advertise: true, connect_retries: 3
                  ping_interval: 4s, ping_max: 6, write_deadline: 9s
                  authorization { user: u, password: secret, timeout: 0.5 }
                  routes: ["nats-route://u:a%2F+@secret@nats_1:1", "nats://[::1]", "nats://NATS_1:1"]
                }""");
        assertThat(options.cluster())
                .isEqualTo(new ClusterOptions(
                        "C",
                        "0.0.0.0",
                        7,
                        List.of(
                                new RouteUrl("nats_1", 1, new Credentials("u", "a/+@secret")),
                                new RouteUrl("::1", 6222, null)),
                        new Credentials("u", "secret"),
                        Duration.ofMillis(500),
                        "me:8",
                        true,
                        3,
                        Duration.ofSeconds(4),
                        6,
                        Duration.ofSeconds(9),
                        null));
        assertThat(options.toString()).doesNotContain("secret");
    }

    @Test
    void theRouteListenerTakesTheAddressOfTheClientListener() {
        String block = "cluster { port: 6222, routes: [\"nats://%s:6222\"] }";
        assertThat(parse(block.formatted("localhost")).cluster().host()).isEqualTo("127.0.0.1");
        assertThat(ServerOptions.parse(block.formatted("nats-1"), Map.of("MILLRACE_HOST", "0.0.0.0"))
                        .cluster()
                        .host())
                .isEqualTo("0.0.0.0");
    }

    @Test
    void withoutAPortTheServerStandsAlone() {
        ServerOptions options = parse("cluster { name: C, pool_size: 3 }");
        assertThat(options.cluster()).isNull();
        assertThat(options.notices()).hasSize(2).first().asString().endsWith("\"pool_size\" has no effect in Millrace");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            cluster { port: 1, routes: ["nats://u:secret@n2:1"] }             | host: 0.0.0.0 in the cluster block
            cluster { routes: ["nats://localhost:1"] }                        | routes need a route listener
            cluster { port: 1, routes: ["u:secret@localhost:1"] }             | each of routes must be a URL
            cluster { port: 1, routes: ["nats://u:secret%@localhost:1"] }     | written as %25
            cluster { port: 1, name: "a b" }                                  | a name without spaces
            cluster { port: 1, tls {} }                                       | needs cert_file and key_file
            cluster { port: 1, permissions {} }                               | "permissions" is not supported yet
            cluster { port: 1, authorization { token: secret } }              | "token" is not supported yet
            cluster { port: 1, authorization { user: u, pass: "" } }          | a password that is not empty
            cluster { port: 1, authorization { pass: secret } }               | together with user
            cluster { port: 1, authorization { user: u, pass: $2a$11$secret } } | bcrypt passwords are not supported
            jetstream: on, cluster { port: 1, name: C }                       | requires `server_name`
            jetstream: on, server_name: a, cluster { port: 1 }                | requires `cluster.name`
            jetstream: on, server_name: a, cluster { port: 1, name: C }       | requires configured routes
            """)
    void aClusterThatCannotWorkIsRefusedWithTheFix(String config, String message) {
        assertThatThrownBy(() -> parse(config)).hasMessageContaining(message).hasMessageNotContaining("secret");
    }
}
