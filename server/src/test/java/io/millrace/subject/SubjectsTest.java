package io.millrace.subject;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Slice;
import java.util.List;
import org.junit.jupiter.api.Test;

class SubjectsTest {
    @Test
    void aFilterHasNoEmptyTokenNoWhitespaceAndNothingAfterItsTail() {
        assertThat(List.of("a", "*", ">", "a.*.b.>", "a>.b", "grüße.\0")).allMatch(Subjects::isValidFilter);
        assertThat(List.of("", ".", "a.", ".a", "a..b", ">.a", "a b", "long.enough\t", "a\r\n"))
                .noneMatch(Subjects::isValidFilter);
    }

    @Test
    void onlyAWholeTokenIsAWildcard() {
        assertThat(List.of("a*", "**", "a.>b")).allMatch(Subjects::isValidLiteral);
        assertThat(List.of("*", "a.>", "a.*.b", "a..b")).noneMatch(Subjects::isValidLiteral);
    }

    @Test
    void theLiteralPrefixEndsAtTheFirstWildcard() {
        assertThat(List.of("foo.*.bar", ">", "foo.bar"))
                .map(filter -> Subjects.literalPrefixLength(Slice.of(filter)))
                .containsExactly(4, 0, 7);
    }

    @Test
    void filtersAreComparedByTheSubjectsTheyMatch() {
        assertThat(Subjects.matches("a.*.>", "a.b.c.d")).isTrue();
        assertThat(Subjects.matches("a.>", "a")).isFalse();
        assertThat(Subjects.overlaps("a.*", "*.b")).isTrue();
        assertThat(Subjects.overlaps("a.*", "a.b.>")).isFalse();
        assertThat(Subjects.isSubset("a.*", "a.>")).isTrue();
        assertThat(Subjects.isSubset("a.>", "a.*")).isFalse();
    }
}
