package io.millrace.io;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NuidTest {
    @Test
    void idsAreDistinctRunsOfTwentyTwoLettersAndDigits() {
        Random random = new Random(1);
        assertThat(IntStream.range(0, 1000).mapToObj(i -> Nuid.next(random)))
                .doesNotHaveDuplicates()
                .allMatch(id -> id.matches("[0-9A-Za-z]{22}"));
    }
}
