package io.millrace.subject;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SubjectTransformTest {
    private static String mapped(SubjectTransform transform, String subject) {
        Slice padded = Slice.of("x." + subject + ".y");
        ByteSink out = new ByteSink(1).put("=");
        boolean matched = transform.apply(padded.wrap(padded.array(), 2, padded.length() - 4), out);
        return (matched ? "" : "unmatched") + out.viewIn(new Slice());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''    | ''                            | a.b             | a.b
            ''    | x.>                           | a.b             | x.a.b
            a     | b                             | a               | b
            a.*.> | $1.>                          | a.b.c.d         | b.c.d
            a.*.* | $2.$1.$1                      | a.b.c           | c.b.b
            a.*.* | $KV.$1x.{{}}                  | a.b.c           | $KV.$1x.{{}}
            a.*.* | $0                            | a.b.c           | a
            a.*.* | {{ Wildcard ( 2 ) }}          | a.b.c           | c
            a.*.* | {{partition(1000,1,2)}}       | a.12345.xy      | 187
            a.*.* | {{partition(1000, 2, 1)}}     | a.12345.xy      | 633
            a.>   | {{partition(1000)}}.>         | a.12345.xy      | 822.12345.xy
            a.*.* | {{partition(2147483647,1)}}   | a.12345.xy      | 1136836824
            a.*.* | {{partition(0,1)}}            | a.12345.xy      | 0
            a     | {{random(0)}}                 | a               | 0
            *     | {{split(1,-)}}                | -abc-def--ghij- | abc.def.ghij
            *     | {{split(1,34)}}               | 123453          | 12.53
            *     | {{split(1,)}}                 | 1é3             | 1.é.3
            *     | x.{{split(1,-)}}.y            | --              | x.--.y
            *     | {{splitfromleft(1,2)}}        | 12345           | 12.345
            *     | {{SplitFromRight(1,2)}}       | 12345           | 123.45
            *     | {{slicefromleft(1,2)}}        | 12345           | 12.34.5
            *     | {{slicefromright(1,2)}}       | 12345           | 1.23.45
            *     | {{slicefromright(1,2)}}       | 123456          | 12.34.56
            *     | {{left(1,2)}}.{{right(1,2)}}  | 12345           | 12.45
            *     | {{left(1,0)}}.{{right(1,5)}}  | 12345           | 12345.12345
            """)
    void aMatchingSubjectIsMapped(String source, String destination, String subject, String expected) {
        assertThat(mapped(SubjectTransform.of(source, destination), subject)).isEqualTo("=" + expected);
    }

    @Test
    void anotherSubjectWritesNothing() {
        assertThat(mapped(SubjectTransform.of("a.*", "$1"), "a.b.c")).isEqualTo("unmatched=");
    }

    @Test
    void randomPicksEveryNumberBelowItsArgument() {
        SubjectTransform transform = SubjectTransform.of("a", "{{random(3)}}", new Random(1));
        assertThat(IntStream.range(0, 100).mapToObj(i -> mapped(transform, "a")))
                .containsOnly("=0", "=1", "=2");
    }

    @ParameterizedTest
    @CsvSource({"a..b,x", "a.*,*", "a.*,x.>", "a.>,x", "'',x"})
    void sourceAndDestinationMustFitEachOther(String source, String destination) {
        assertThatThrownBy(() -> SubjectTransform.of(source, destination)).hasMessage("invalid subject");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a.* | x..y                        | invalid transform
            a.* | a b                         | invalid transform
            a.> | >.x                         | invalid transform in x
            a.* | {{WILDCARD(1)}}             | unknown function in {{WILDCARD(1)}}
            a.* | $2                          | wildcard index out of range in $2: [2]
            a.* | {{partition(10,3)}}         | wildcard index out of range in {{partition(10,3)}}: [3]
            a   | $1                          | wildcard index out of range in $1
            a.* | {{wildcard()}}              | not enough arguments passed to the function in {{wildcard()}}
            a.* | {{split(1)}}                | not enough arguments passed to the function in {{split(1)}}
            a.* | {{left(1,2,3)}}             | too many arguments passed to the function in {{left(1,2,3)}}
            a.* | {{partition(2147483648,1)}} | function argument is invalid or in the wrong format in {{partition(2147483648,1)}}
            a.* | {{split(1,3 )}}             | function argument is invalid or in the wrong format in {{split(1,3 )}}
            """)
    void aBadDestinationIsExplained(String source, String destination, String reason) {
        assertThatThrownBy(() -> SubjectTransform.of(source, destination))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("invalid mapping destination: " + reason);
    }
}
