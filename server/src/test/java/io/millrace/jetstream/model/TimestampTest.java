package io.millrace.jetstream.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.ByteSink;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimestampTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "0000-01-01T00:00:00Z",
                "0001-01-01T00:00:00Z",
                "1969-12-31T23:59:59.000000001Z",
                "2000-02-29T12:00:00.5+02:00",
                "2024-12-31T23:59:59.12-09:30",
                "9999-12-31T23:59:59.999999999Z"
            })
    void textSurvivesARoundTrip(String text) {
        assertThat(Timestamp.parse(text)).hasToString(text);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "2020-01-01",
                "2020-01-01T00:00:00",
                "2020-13-01T00:00:00Z",
                "2021-02-29T00:00:00Z",
                "2020-01-01T00:00Z"
            })
    void otherTextIsNoTime(String text) {
        assertThat(Timestamp.parse(text)).isNull();
    }

    @Test
    void anyNanosecondIsWrittenAsTheJdkWritesIt() {
        Random random = new Random(1);
        ByteSink out = new ByteSink(1);
        for (int i = 0; i < 20_000; i++) {
            long precision = (long) Math.pow(10, i % 11);
            long nanos = random.nextLong() / precision * precision;
            Timestamp.write(nanos, out.clear());
            String expected = DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(
                    Instant.ofEpochSecond(0, nanos).atOffset(ZoneOffset.UTC));
            assertThat(new String(out.toBytes(), UTF_8)).isEqualTo(expected);
            assertThat(Timestamp.parse(expected).epochNanos()).isEqualTo(nanos);
        }
    }

    @Test
    void farTimesAreClampedRatherThanWrapped() {
        assertThat(Timestamp.ZERO.epochNanos()).isEqualTo(Long.MIN_VALUE);
        assertThat(Timestamp.parse("9999-01-01T00:00:00Z").nanosAfter(1_700_000_000_000_000_000L))
                .isEqualTo(Long.MAX_VALUE);
        assertThat(Timestamp.parse("1970-01-01T01:00:02+01:00").nanosAfter(500_000_000))
                .isEqualTo(1_500_000_000);
    }
}
