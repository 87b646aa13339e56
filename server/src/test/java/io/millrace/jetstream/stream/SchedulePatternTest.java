package io.millrace.jetstream.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jetstream.model.Timestamp;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SchedulePatternTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            @hourly                 | 2030-01-01T01:00:00Z   | 2030-01-01T02:00:00Z
            @midnight               | 2030-01-02T00:00:00Z   | 2030-01-03T00:00:00Z
            @weekly                 | 2030-01-06T00:00:00Z   | 2030-01-13T00:00:00Z
            @monthly                | 2030-02-01T00:00:00Z   | 2030-03-01T00:00:00Z
            @annually               | 2031-01-01T00:00:00Z   | 2032-01-01T00:00:00Z
            @every 1500ms           | 2030-01-01T00:00:01.5Z | 2030-01-01T00:00:03Z
            5/50 * * ? * ?          | 2030-01-01T00:00:05Z   | 2030-01-01T00:00:55Z
            */100 10-50/30,7 * * * *| 2030-01-01T00:07:00Z   | 2030-01-01T00:10:00Z
            0 0 12 * Feb-mar SAT    | 2030-02-02T12:00:00Z   | 2030-02-09T12:00:00Z
            0 0 0 29 2 *            | 2032-02-29T00:00:00Z   | 2036-02-29T00:00:00Z
            0 0 0 3 * fri           | 2030-01-03T00:00:00Z   | 2030-01-04T00:00:00Z
            0 0 0 */2 * fri         | 2030-01-03T00:00:00Z   | 2030-01-04T00:00:00Z
            0 0 0 */1 * fri         | 2030-01-04T00:00:00Z   | 2030-01-11T00:00:00Z
            """)
    void aPatternThatStartsOnATuesdayFiresThen(String pattern, String first, String second) {
        assertThat(firings(SchedulePattern.parse(pattern, null), "2030-01-01T00:00:00.3Z", 2))
                .containsExactly(first, second);
    }

    @Test
    void aTimeThatTheClocksSkipIsSkippedAndOneThatTheyRepeatIsRepeated() {
        SchedulePattern nightly = SchedulePattern.parse("0 30 2 * * *", SchedulePattern.zoneNamed("Europe/Amsterdam"));
        assertThat(firings(nightly, "2030-03-29T12:00:00Z", 2))
                .containsExactly("2030-03-30T02:30:00+01:00", "2030-04-01T02:30:00+02:00");
        assertThat(firings(nightly, "2030-10-26T12:00:00Z", 3))
                .containsExactly("2030-10-27T02:30:00+02:00", "2030-10-27T02:30:00+01:00", "2030-10-28T02:30:00+01:00");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "@at tomorrow",
                "@at 2030-01-01T00:00:00",
                "@every 999ms",
                "@every 5",
                "@Hourly",
                "* * * * *",
                "* * * * * * *",
                "60 * * * * *",
                "* * 24 * * *",
                "* * * 0 * *",
                "* * * * * 7",
                "* * * * * fri-mon",
                "*/0 * * * * *",
                "1/2/3 * * * * *",
                "-1 * * * * *",
                ", * * * * *",
                "* * * L * *",
                "0 0 0 30 2 *"
            })
    void thisIsNoPattern(String text) {
        assertThat(SchedulePattern.parse(text, null)).isNull();
    }

    @Test
    void onlyCronTakesAZoneAndOnlyByName() {
        assertThat(SchedulePattern.parse("@every 1h", ZoneOffset.UTC)).isNull();
        assertThat(SchedulePattern.parse("@at 2030-01-01T00:00:00Z", ZoneOffset.UTC))
                .isNull();
        assertThat(List.of("UTC", "Local", "EST", "CET", "Etc/GMT+2"))
                .map(SchedulePattern::zoneNamed)
                .doesNotContainNull();
        assertThat(List.of("utc", "Z", "+02:00", "GMT+2", "PST", "../UTC"))
                .map(SchedulePattern::zoneNamed)
                .containsOnlyNulls();
    }

    private static List<String> firings(SchedulePattern pattern, String start, int count) {
        List<String> times = new ArrayList<>();
        for (long due = pattern.first(Timestamp.parse(start).epochNanos());
                times.size() < count;
                due = pattern.next(due, due)) {
            times.add(pattern.spell(due).toString());
        }
        return times;
    }
}
