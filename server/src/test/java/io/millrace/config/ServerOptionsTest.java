package io.millrace.config;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.config.ClientOptions.Trace;
import io.millrace.config.ClientOptions.WriteTimeout;
import io.millrace.config.JetStreamOptions.Batch;
import io.millrace.config.JetStreamOptions.Cipher;
import io.millrace.config.JetStreamOptions.Encryption;
import io.millrace.config.JetStreamOptions.Inflight;
import io.millrace.config.JetStreamOptions.Limits;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ServerOptionsTest {
    private static ServerOptions parse(String config) {
        return ServerOptions.parse(config, Map.of("HOME", "/home/ann"));
    }

    @Test
    void leftAloneTheServerListensOnLoopbackWithTheLimitsOfNatsServer() {
        ServerOptions options = parse("");
        assertThat(options.client())
                .isEqualTo(new ClientOptions(
                        "127.0.0.1",
                        4222,
                        true,
                        null,
                        1 << 20,
                        4096,
                        64 << 20,
                        65_536,
                        0,
                        0,
                        10_000,
                        ofMinutes(2),
                        2,
                        ofSeconds(10),
                        WriteTimeout.CLOSE,
                        ofMinutes(2),
                        ofSeconds(10),
                        false,
                        false,
                        new Trace(false, false, false, 0)));
        assertThat(options.monitor()).isNull();
        assertThat(options.jetStream()).isNull();
        assertThat(options.notices()).isEmpty();
    }

    @Test
    void everyClientAndLogKeyReachesItsOption() {
        ServerOptions options = parse("""
                listen: "[::1]:5", client_advertise: "example.com:6"
                max_payload: 7, max_control_line: 8, max_pending: 9, max_conn: 10, max_subs: 11, max_sub_tokens: 12
                ping_interval: 13s, ping_max: 14, write_deadline: 15s, write_timeout: retry
                lame_duck_duration: 60s, lame_duck_grace_period: 17s, no_header_support: yes
                trace_headers: on, max_traced_msg_len: 18
                debug: true, logtime: false, logtime_utc: true, logfile: /l, log_size_limit: 19, log_max_num: 20
                """);
        assertThat(options.client())
                .isEqualTo(new ClientOptions(
                        "::1",
                        5,
                        false,
                        "example.com:6",
                        7,
                        8,
                        9,
                        10,
                        11,
                        12,
                        10_000,
                        ofSeconds(13),
                        14,
                        ofSeconds(15),
                        WriteTimeout.RETRY,
                        ofSeconds(60),
                        ofSeconds(17),
                        true,
                        false,
                        new Trace(true, false, true, 18)));
        assertThat(options.log()).isEqualTo(new LogOptions(true, true, false, true, Path.of("/l"), 19, 20));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            listen: 5, http: 6                   | ''      | 127.0.0.1 | 127.0.0.1 | true
            listen: ":5", http_port: 6           | 0.0.0.0 | 0.0.0.0   | 0.0.0.0   | false
            listen: 10.0.0.1:5, http: 6          | 0.0.0.0 | 10.0.0.1  | 10.0.0.1  | false
            port: 5, http: 0.0.0.0:6             | ''      | 127.0.0.1 | 0.0.0.0   | true
            net: 127.0.0.1, port: 5, http: "h:6" | ''      | 127.0.0.1 | h         | false
            """)
    void anAddressComesFromTheConfigThenFromMillraceHost(
            String config, String millraceHost, String clientHost, String monitorHost, boolean isDefault) {
        ServerOptions options = ServerOptions.parse(config, Map.of("MILLRACE_HOST", millraceHost));
        assertThat(options.client().host()).isEqualTo(clientHost);
        assertThat(options.client().port()).isEqualTo(5);
        assertThat(options.client().hostIsDefault()).isEqualTo(isDefault);
        assertThat(options.monitor()).isEqualTo(new MonitorOptions(monitorHost, 6, "", false));
    }

    @Test
    void portMinusOnePicksAFreeOne() {
        ServerOptions options = parse("listen: 127.0.0.1:-1, http_port: -1, http_base_path: a/../nats/");
        assertThat(options.client().port()).isZero();
        assertThat(options.monitor()).isEqualTo(new MonitorOptions("127.0.0.1", 0, "/nats", false));
    }

    @ParameterizedTest
    @ValueSource(strings = {"jetstream: true", "jetstream: enabled", "jetstream {}", "jetstream { sync: always }"})
    void byDefaultJetStreamSyncsEveryWriteToAFolderOfTheUser(String config) {
        assertThat(parse(config).jetStream())
                .isEqualTo(new JetStreamOptions(
                        Path.of("/home/ann/.local/share/millrace"),
                        OptionalLong.empty(),
                        OptionalLong.empty(),
                        Duration.ZERO,
                        null,
                        null,
                        true,
                        Limits.DEFAULT,
                        null,
                        null));
    }

    @ParameterizedTest
    @ValueSource(strings = {"jetstream: off", "jetstream: disabled", "jetstream { enabled: false }", "store_dir: /s"})
    void jetStreamCanStayOff(String config) {
        assertThat(parse(config).jetStream()).isNull();
    }

    @ParameterizedTest
    @CsvSource({"/xdg, /xdg/millrace", "relative, /h/.local/share/millrace", "'', /h/.local/share/millrace"})
    void anAbsoluteXdgDataHomeComesBeforeHome(String dataHome, Path store) {
        Map<String, String> environment = Map.of("XDG_DATA_HOME", dataHome, "HOME", "/h");
        assertThat(ServerOptions.parse("jetstream: on", environment).jetStream().storeDir())
                .isEqualTo(store);
    }

    @Test
    void withoutAHomeTheStoreMustBeNamed() {
        assertThatThrownBy(() -> ServerOptions.parse("jetstream: on", Map.of())).hasMessageContaining("store_dir");
    }

    @Test
    void everyJetStreamKeyReachesItsOption() {
        ServerOptions options = parse("""
                store_dir: /s
                jetstream {
                  max_mem: 1, max_file: 2, sync_interval: 3s, domain: hub, unique_tag: "AZ:", strict: false
                  key: new-secret, prev_key: old-secret, cipher: AES
                  limits {
                    max_ha_assets: 10, max_ack_pending: 4, max_request_batch: 5, duplicate_window: 6s, default_max_consumers: -1
                    batch { max_inflight_per_stream: 7, max_inflight_total: 8, max_msgs: 9, timeout: 1m }
                  }
                }""");
        assertThat(options.jetStream())
                .isEqualTo(new JetStreamOptions(
                        Path.of("/s"),
                        OptionalLong.of(1),
                        OptionalLong.of(2),
                        ofSeconds(3),
                        "hub",
                        "az:",
                        false,
                        new Limits(
                                4,
                                5,
                                ofSeconds(6),
                                0,
                                10,
                                new Batch(new Inflight(7, 8), new Inflight(7, 8), 9, ofMinutes(1))),
                        new Encryption("new-secret", "old-secret", Cipher.AES),
                        null));
        assertThat(options.toString()).doesNotContain("secret");
    }

    @Test
    void aConfigAsAHelmChartRendersItIsRead() {
        String config = """
                {
                  "http_port": 8222,
                  "jetstream": {
                    "max_file_store": 10Gi,
                    "max_memory_store": 0,
                    "store_dir": "/data"
                  },
                  "lame_duck_duration": "30s",
                  "pid_file": "/var/run/nats/nats.pid",
                  "server_name": $SERVER_NAME
                }
                """;
        ServerOptions options = ServerOptions.parse(config, Map.of("SERVER_NAME", "nats-0"));
        assertThat(options.serverName()).isEqualTo("nats-0");
        assertThat(options.pidFile()).isEqualTo(Path.of("/var/run/nats/nats.pid"));
        assertThat(options.jetStream().maxFileStore()).hasValue(10L << 30);
        assertThat(options.jetStream().maxMemoryStore()).hasValue(0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            max_paylod: 1                       | 1:1: unknown field "max_paylod"; did you mean "max_payload"?
            jetstream { StoreDri: /s }          | 1:13: unknown field "StoreDri"; did you mean "storedir"?
            max_file_store: 1G                  | 1:1: unknown field "max_file_store"; it belongs in the jetstream block
            zzzzzz: 1                           | 1:1: unknown field "zzzzzz"
            Gateway { name: g }                 | 1:1: "gateway" is not supported yet
            accounts { "A.B" {} }               | 1:12: an account's name must be one token of a subject, without spaces, dots or wildcards
            system: "$G", accounts { $G {} }    | 1:26: "$G" is a reserved account
            system_account: S                   | 1:17: system_account must be the name of an account in the accounts block
            accounts { $SYS { users: [{proxy_required: true}] } } | 1:28: "proxy_required" is not supported yet
            accounts { $SYS { users: [{user: a, pass: ""}] } } | 1:43: pass must be a secret that is not empty
            accounts { $SYS { users: [{user: a, pass: $2a$11$x}] } } | 1:43: pass must be a whole bcrypt hash, of 60 characters
            accounts { $SYS { users: [{user: a, pass: b}, {user: a, pass: c}] } } | 1:54: user must be different for each user
            mqtt {}                             | 1:1: "mqtt" is not supported yet
            gateway { name: c }, port: 1        | 1:1: "gateway" is not supported yet
            accounts { $SYS { jetstream: on } } | 1:10: the system account cannot have JetStream
            jetstream { tpm { pcr: 1 } }        | 1:13: "tpm" is not supported yet
            feature_flags { js_ack_fc_v2: on }  | 1:17: "js_ack_fc_v2" is not supported yet
            port: 70000                         | 1:7: port must be between -1 and 65535
            listen: localhost                   | 1:9: listen must be a port, host:port or "[IPv6 address]:port"
            debug: 1                            | 1:8: debug must be true or false
            max_payload: 65MB, max_pending: 1GB | 1:14: max_payload must be between 0 and 67108864
            max_pending: 1KB                    | 1:14: max_payload (1048576) cannot be higher than max_pending (1024)
            ping_interval: 1d                   | 1:16: ping_interval must be a duration such as 500ms, 30s or 1h30m
            ping_interval: -1s                  | 1:16: ping_interval must be zero or more
            lame_duck_duration: 29s             | 1:21: lame_duck_duration must be at least 30s
            lame_duck_grace_period: 2m          | 1:25: lame_duck_grace_period must be shorter than lame_duck_duration
            write_timeout: never                | 1:16: write_timeout must be default, close or retry
            server_name: "a b"                  | 1:14: server_name must be a name without spaces
            jetstream { limits: 1 }             | 1:21: limits must be a block in { }
            jetstream { domain: a.b }           | 1:21: domain must be a name without spaces, '.', '*' or '>'
            jetstream { key: "" }               | 1:18: key must be left out, or not empty
            jetstream { prev_key: k }           | 1:23: prev_key must be given together with key
            store_dir: a, jetstream { store: b }| 1:34: store must be given once, but config:1:12 names another folder
            """)
    void aSettingThatCannotBeUsedIsRefusedWhereItStands(String config, String message) {
        assertThatThrownBy(() -> parse(config))
                .isInstanceOf(ConfigException.class)
                .hasMessage("config:" + message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.5MB", "1x", "MB", "0x10", "9EB", "99999999999999999999", "1mbi"})
    void aSizeIsAWholeNumberWithAKnownUnit(String size) {
        assertThatThrownBy(() -> parse("max_pending: " + size)).hasMessageContaining("must be a whole number");
    }

    @Test
    void aWindowsPathWhoseBackslashesReadAsEscapesIsRefused() {
        assertThatThrownBy(() -> parse("pid_file: \"C:\\temp\\nats\"")).hasMessageContaining("'single quotes'");
    }

    @Test
    void anUnsupportedFeatureMayBeTurnedOff() {
        assertThat(parse("syslog: false, proxy_protocol: off")).isEqualTo(parse(""));
    }

    @Test
    void whatIsIgnoredIsMentioned() {
        assertThat(parse("jetstream { domain: a }\njetstream { max_buffered_msgs: 5 }")
                        .notices())
                .containsExactly(
                        "config:2:1: \"jetstream\" replaces the whole block at config:1:1",
                        "config:2:13: \"max_buffered_msgs\" has no effect in Millrace");
    }
}
