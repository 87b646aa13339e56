package io.millrace.subject;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import java.util.Objects;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RenamingTest {
    private static String renamed(Renaming renaming, String subject) {
        return renaming.apply(Slice.of(subject), new ByteSink(0), new Slice()).toString();
    }

    @ParameterizedTest
    @CsvSource({
        "a.>, p.a.>, a.b.c, p.a.b.c",
        "a.*.*, $2.x.{{wildcard(1)}}, a.one.two, two.x.one",
        "*.*, $2.$1, a.b, b.a",
        "*.b.>, *.>, a.b.c.d, a.c.d",
        "$JS.API.>, JS.é.API.>, $JS.API.INFO, JS.é.API.INFO",
        "a, $1, a, $1"
    })
    void aSubjectIsRenamedAndBack(String filter, String format, String subject, String expected) {
        Renaming renaming = Renaming.of(filter, format);

        assertThat(renamed(renaming, subject)).isEqualTo(expected);
        assertThat(renamed(renaming.reversed(), expected)).isEqualTo(subject);
    }

    @ParameterizedTest
    @CsvSource({
        "a.>, p.>, >, p.>",
        "a.>, p.>, *.b.*, p.b.*",
        "a.*.*, $2.$1, a.x.>, *.x",
        "a.*.>, *.p.>, *.x.y.>, x.p.y.>",
        "a.*, p.*, a.b.c,",
        "a.*, p.*, b.>,"
    })
    void aFilterIsNarrowedToTheSourceAndRenamed(String filter, String format, String other, String expected) {
        assertThat(Objects.toString(Renaming.of(filter, format).applyToFilter(Slice.of(other)), null))
                .isEqualTo(expected);
    }
}
