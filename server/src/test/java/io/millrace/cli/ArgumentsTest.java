package io.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.config.ClientOptions.Trace;
import io.millrace.config.ClusterOptions;
import io.millrace.config.ConfigException;
import io.millrace.config.Credentials;
import io.millrace.config.LogOptions;
import io.millrace.config.MonitorOptions;
import io.millrace.config.RouteUrl;
import io.millrace.config.ServerOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArgumentsTest {
    private static ServerOptions options(String... args) {
        return new Arguments(args).toOptions(Map.of("HOME", "/h"));
    }

    private static ServerOptions optionsOf(String line) {
        return options(line.split(" ", -1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"-p 7", "--p 7", "-port 7", "--port 7", "-p=7", "--port=7", "-p 1 -port 7"})
    void aFlagTakesOneDashOrTwoAndItsValueEitherWay(String line) {
        assertThat(optionsOf(line).client().port()).isEqualTo(7);
    }

    @Test
    void everyFlagReachesItsOption() {
        ServerOptions options = optionsOf("-a :: -p -1 -m 2 -n n1 --client_advertise h:3 -js -sd /s -P /p"
                + " --ports_file_dir /d -l /l --log_size_limit 4KB -T=false --logtime_utc -DVV --max_traced_msg_len 5");
        assertThat(options.client().host()).isEqualTo("::");
        assertThat(options.client().port()).isZero();
        assertThat(options.client().clientAdvertise()).isEqualTo("h:3");
        assertThat(options.client().trace()).isEqualTo(new Trace(true, true, false, 5));
        assertThat(options.monitor()).isEqualTo(new MonitorOptions("::", 2, "", false));
        assertThat(options.serverName()).isEqualTo("n1");
        assertThat(options.jetStream().storeDir()).isEqualTo(Path.of("/s"));
        assertThat(options.pidFile()).isEqualTo(Path.of("/p"));
        assertThat(options.portsFileDir()).isEqualTo(Path.of("/d"));
        assertThat(options.log()).isEqualTo(new LogOptions(true, true, false, true, Path.of("/l"), 4096, 0));
    }

    @ParameterizedTest
    @CsvSource({"-D, true, false", "-V, false, true", "-DV, true, true", "-DV -V=false, true, false"})
    void debugAndTraceAreSeparate(String line, boolean debug, boolean trace) {
        assertThat(optionsOf(line).log().debug()).isEqualTo(debug);
        assertThat(optionsOf(line).log().trace()).isEqualTo(trace);
    }

    @Test
    void flagsOverrideTheFileWhereverTheyStand(@TempDir Path folder) throws IOException {
        String config = "listen: 10.0.0.1:1, debug: true, jetstream { store: /a, max_mem: 9 }";
        String file = Files.writeString(folder.resolve("a.conf"), config).toString();

        ServerOptions options = options("-p", "2", "-c", file, "-sd", "/b", "-D=false");

        assertThat(options.client().host()).isEqualTo("10.0.0.1");
        assertThat(options.client().port()).isEqualTo(2);
        assertThat(options.log().debug()).isFalse();
        assertThat(options.jetStream().storeDir()).isEqualTo(Path.of("/b"));
        assertThat(options.jetStream().maxMemoryStore()).hasValue(9);
        assertThat(options("-c", file, "-js=false").jetStream()).isNull();
        assertThat(options("-c", file, "-sd", "").jetStream().storeDir()).isEqualTo(Path.of("/a"));
    }

    @Test
    void flagsAloneMakeACluster() {
        ClusterOptions cluster = optionsOf("--cluster nats://u:p@0.0.0.0:7 --routes nats://a:1,nats://b:2"
                        + " --cluster_name C --cluster_advertise me:8 --no_advertise --connect_retries 3")
                .cluster();
        assertThat(cluster)
                .extracting("name", "host", "port", "credentials", "advertise", "noAdvertise", "connectRetries")
                .containsExactly("C", "0.0.0.0", 7, new Credentials("u", "p"), "me:8", true, 3);
        assertThat(cluster.routes()).containsExactly(new RouteUrl("a", 1, null), new RouteUrl("b", 2, null));
    }

    @ParameterizedTest
    @ValueSource(strings = {"@file", "${HOME}", "$HOME", "\"q\"", "a=b", "a\\n", "null"})
    void aValueIsTakenAsItIs(String name) {
        assertThat(options("-n", name).serverName()).isEqualTo(name);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            --pass hunter2            | command line: --pass must be given together with a user
            -js -profile=hunter2      | flag -profile is not supported yet
            --cluster u:hunter2@h:1   | command line: --cluster must be a URL such as nats://host:6222 or nats://user:password@host:6222
            -ms 8222                  | command line: TLS cert and key required for HTTPS
            --pas hunter2             | unknown flag --pas; did you mean --pass?
            -jetstraem                | unknown flag -jetstraem; did you mean --jetstream?
            -p4222                    | unknown flag -p4222; -h lists the flags
            -js server.conf           | unrecognized command "server.conf"; -h lists the flags
            -p 99999                  | command line: -p must be between -1 and 65535
            """)
    void whatCannotBeUsedIsRefusedByNameWithoutItsValue(String line, String message) {
        assertThatThrownBy(() -> optionsOf(line))
                .isInstanceOf(ConfigException.class)
                .hasMessage(message);
    }

    @ParameterizedTest
    @CsvSource({"-sd, store_dir", "-sd -js, store_dir", "-js=maybe, jetstream"})
    void aMissingOrWrongValueNamesTheFlag(String line, String flag) {
        assertThatThrownBy(() -> optionsOf(line))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(flag);
    }
}
