package io.millrace.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class GrammarTest {
    private static ServerOptions parse(String config) {
        return ServerOptions.parse(config, Map.of());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "port: 7",
                "port=7;",
                "port 7,",
                "PORT\t=\t7 # comment",
                "// comment\nport\n7 // comment",
                "'port': 7",
                "{\"port\":7}",
                "{\"port\":\n7\n,\"debug\":true}",
                "{ debug: on }\n{ port: 7, }",
                "port: 1; port: 7",
                "debug: true\rport: 7",
                "\uFEFFdebug: true\r\nport: 7\r\n"
            })
    void separatorsQuotesCommentsAndBracesAreAMatterOfTaste(String config) {
        assertThat(parse(config).client().port()).isEqualTo(7);
    }

    static List<Arguments> strings() {
        return List.of(
                arguments("a#b//c", "a#b//c"),
                arguments("10.0.0.1:80", "10.0.0.1:80"),
                arguments("007", "007"),
                arguments("a$HOME", "a$HOME"),
                arguments("\"$HOME\"", "$HOME"),
                arguments("$2a$11$hash", "$2a$11$hash"),
                arguments("\"a\\t\\\"b\\\\\"", "a\t\"b\\"),
                arguments("a\\x41", "aA"),
                arguments("\"\\xc3\\xa9\\u003e\\/\"", "é>/"),
                arguments("'C:\\new \"x\"'", "C:\\new \"x\""),
                arguments("\"two\r\nlines\"", "two\nlines"),
                arguments("(\n  a (b)\n)", "\n  a (b)\n"));
    }

    @ParameterizedTest
    @MethodSource("strings")
    void stringsAreBareQuotedOrBlocks(String written, String meant) {
        assertThat(parse("server_metadata { v: " + written + "\n}").metadata()).containsEntry("v", meant);
    }

    @ParameterizedTest
    @CsvSource({
        "010, 10",
        "2k, 2000",
        "2KB, 2048",
        "2kib, 2048",
        "1M, 1000000",
        "10Gi, 10737418240",
        "1G, 1000000000",
        "\"1G\", 1073741824",
        "1t, 1000000000000",
        "1PB, 1125899906842624",
        "7EiB, 8070450532247928832"
    })
    void sizesCountInThousandsOrIn1024s(String size, long bytes) {
        assertThat(parse("jetstream { store: /s, max_file: " + size + " }")
                        .jetStream()
                        .maxFileStore())
                .hasValue(bytes);
    }

    @ParameterizedTest
    @CsvSource({"\"2m30s\", PT2M30S", "2m, PT2M", "1.5s, PT1.5S", "45, PT45S"})
    void durationsNeedNoQuotes(String written, Duration meant) {
        assertThat(parse("ping_interval: " + written).client().pingInterval()).isEqualTo(meant);
    }

    @Test
    void arrayItemsAreSeparatedByCommasOrLines() {
        assertThat(parse("server_tags: [a, 'b' # comment\n c\n, d,\n]").tags()).containsExactly("a", "b", "c", "d");
    }

    @Test
    void aVariableComesFromTheNearestBlockAndThenFromTheEnvironment() {
        String config = "A: outer, B: outer\nserver_metadata { A: inner, a: $A, b: $B, c: $C }\nserver_name: $A";
        ServerOptions options = ServerOptions.parse(config, Map.of("A", "env", "B", "env", "C", "env"));
        assertThat(options.metadata()).isEqualTo(Map.of("A", "inner", "a", "inner", "b", "outer", "c", "env"));
        assertThat(options.serverName()).isEqualTo("outer");
    }

    @Test
    void anEnvironmentVariableHoldsAnyOneValue() {
        ServerOptions options = ServerOptions.parse(
                "server_tags: $TAGS, max_payload: $SIZE, server_name: $EMPTY",
                Map.of("TAGS", "[a, $MORE]", "MORE", "\"b c\"", "SIZE", "2KB\n", "EMPTY", ""));
        assertThat(options.tags()).containsExactly("a", "b c");
        assertThat(options.client().maxPayload()).isEqualTo(2048);
        assertThat(options.serverName()).isNull();
    }

    @Test
    void anEnvironmentVariableCannotAddSettingsOrReferToItself() {
        assertThatThrownBy(() -> ServerOptions.parse("server_name: $N", Map.of("N", "a;host=0.0.0.0")))
                .hasMessageStartingWith("config:1:14: environment variable N:1:3: expected one value");
        assertThatThrownBy(() -> ServerOptions.parse("server_name: $A", Map.of("A", "$B", "B", "$A")))
                .hasMessageEndingWith("$A refers to itself");
    }

    @Test
    void variablesThatDoubleEachOtherAreNotExpanded() {
        Map<String, String> environment = new HashMap<>(Map.of("V0", "x"));
        for (int i = 1; i <= 30; i++) {
            environment.put("V" + i, "[$V" + (i - 1) + ", $V" + (i - 1) + "]");
        }
        assertThatThrownBy(() -> ServerOptions.parse("server_tags: $V30", environment))
                .hasMessageContaining("each of server_tags must be a single value");
    }

    static List<Arguments> mistakes() {
        return List.of(
                arguments("port: 1\nserver_name: a b", "config:2:16: expected a new line"),
                arguments("port:\n1", "config:1:6: expected a value"),
                arguments("debug: on\n  port", "config:2:3: this key has no value"),
                arguments("jetstream {\n store: /s", "config:1:11: this '{' is never closed"),
                arguments("port: 1\n}", "config:2:1: this '}' closes nothing"),
                arguments("server_tags: [a, b", "config:1:14: this '[' is never closed"),
                arguments("server_tags: [a b]", "config:1:17: expected a new line, ',' or ']'"),
                arguments("server_name: \"a\nport: 1", "config:1:14: this quote is never closed"),
                arguments("server_name: (a)", "config:1:14: this '(' is never closed"),
                arguments("jetstream{\n}", "config:1:10: put a space between the key and '{'"),
                arguments("pid_file: \"C:\\data\"", "config:1:14: unknown escape"),
                arguments("server_name: \"\\xff\"", "config:1:15: these \\x escapes do not spell UTF-8"),
                arguments("/* c */", "config:1:1: a comment starts with # or //"),
                arguments("server_name: \u201Ca\u201D", "config:1:14: this is a typographic quote"),
                arguments("port:\u00A01", "config:1:6: remove the invisible character U+00A0"),
                arguments("port: $p\np: 1", "config:1:7: variable $p is not defined"),
                arguments("port: ${P}", "config:1:7: write a variable as $NAME"),
                arguments("a: " + "[".repeat(100_000), "config:1:68: blocks, arrays, includes and variables nest"),
                arguments("a " + "{a ".repeat(100_000), "config:1:195: blocks, arrays, includes and variables nest"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("mistakes")
    void aSyntaxErrorNamesItsLineAndColumn(String config, String message) {
        assertThatThrownBy(() -> parse(config))
                .isInstanceOf(ConfigException.class)
                .hasMessageStartingWith(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jetstream { key: $hunter2 }",
                "jetstream { key: hunter2 hunter2 }",
                "jetstream { key: a,hunter2 }",
                "jetstream { key: \"hunter2 }",
                "jetstream { store: /s, key: [hunter2] }",
                "jetstream { key: $SPACED }",
                "jetstream { key: $DOLLAR }",
                "authorization { password: hunter2 }"
            })
    void errorsKeepSecrets(String config) {
        assertThatThrownBy(() -> ServerOptions.parse(config, Map.of("SPACED", "a hunter2", "DOLLAR", "$hunter2")))
                .isInstanceOf(ConfigException.class)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void anyJumbleOfTokensIsReadOrRefusedWithAPosition() {
        String[] tokens = "port listen jetstream limits server_tags x $x $ : = { } [ ] ( ) , ; \" ' \\ \\x # - 1 9e k"
                .split(" ", -1);
        Random random = new Random(1);
        for (int round = 0; round < 5_000; round++) {
            StringBuilder config = new StringBuilder();
            for (int i = random.nextInt(10); i >= 0; i--) {
                config.append(tokens[random.nextInt(tokens.length)]);
                config.append(List.of("", " ", " ", "\n").get(random.nextInt(4)));
            }
            Throwable refusal = catchThrowable(() -> ServerOptions.parse(config.toString(), Map.of("HOME", "/h")));
            if (refusal != null) {
                assertThat(refusal)
                        .as("%s", config)
                        .isInstanceOf(ConfigException.class)
                        .hasMessageMatching("(?s)config:\\d+:\\d+: .*");
            }
        }
    }
}
