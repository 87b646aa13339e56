package io.millrace.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GoDurationTest {
    @ParameterizedTest
    @CsvSource({
        "0s, 0",
        "999ns, 999",
        "1.5µs, 1500",
        "100ms, 100000000",
        "1.5s, 1500000000",
        "10s, 10000000000",
        "1m0s, 60000000000",
        "-2m0.5s, -120500000000",
        "1h0m0s, 3600000000000",
        "-2562047h47m16.854775808s, -9223372036854775808"
    })
    void canonicalSpellingsGoBothWays(String text, long nanos) {
        assertThat(GoDuration.format(nanos)).isEqualTo(text);
        assertThat(GoDuration.parseNanos(text)).isEqualTo(nanos);
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "-0, 0", "+5us, 5000", ".5s, 500000000", "1.s, 1000000000", "1s1m, 61000000000", "1.9ns, 1"})
    void looserSpellingsAreRead(String text, long nanos) {
        assertThat(GoDuration.parseNanos(text)).isEqualTo(nanos);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-", "5", "s", ".s", "1d", "1 s", "1S", "1.2.3s", "1e3s", "1m-1s", "2562048h"})
    void anythingElseIsRefused(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> GoDuration.parseNanos(text));
    }

    @Property(seed = "1", tries = 300)
    void everyDurationSurvivesARoundTrip(@ForAll long nanos) {
        assertThat(GoDuration.parseNanos(GoDuration.format(nanos))).isEqualTo(nanos);
    }
}
