package io.millrace.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HeadersTest {
    private static final byte[] ID = "Id".getBytes(UTF_8);

    private final ByteSink out = new ByteSink(0);

    @Test
    void theFirstFieldWithExactlyThatNameIsFound() {
        assertThat(id("NATS/1.0\r\nid: 1\r\nMyId: 2\r\nId2: 3\r\nId : 4\r\nId:  5 \r\nId: 6\r\n\r\n"))
                .isEqualTo("5 ");
        assertThat(id("NATS/1.0\r\nId:\r\nId: 6\r\n\r\n")).isEmpty();
        assertThat(id("NATS/1.0\r\nId: unfinished")).isEqualTo("unfinished");
    }

    @Test
    void aFieldStartsOnlyAfterAWholeLineBreak() {
        assertThat(id("Id: 1\r\n\r\n")).isNull();
        assertThat(id("NATS/1.0\r\nA: b\nId: 1\r\n\r\n")).isNull();
        assertThat(id("")).isNull();
    }

    @Test
    void aCursorVisitsEveryFieldAndSkipsOtherLines() {
        List<String> fields = new ArrayList<>();
        HeaderCursor cursor = new HeaderCursor().open(Slice.of("NATS/1.0 100 a:b\r\nA: 1:2\r\njunk\r\nB:\r\n\r\n"));
        while (cursor.next()) {
            fields.add(cursor.name() + "=" + cursor.value());
        }
        assertThat(fields).containsExactly("A=1:2", "B=");
    }

    @Test
    void lineBreaksInTextCannotAddAField() {
        Headers.begin(out, 409, "No\r\nId: 1");
        Headers.add(out, ID, "a\r\n\r\nb");
        Headers.add(out, ID, -7);
        assertThat(ended()).isEqualTo("NATS/1.0 409 No  Id: 1\r\nId: a    b\r\nId: -7\r\n\r\n");
    }

    @Test
    void aCopyLeavesOutTheNamedFields() {
        Headers.beginCopy(out, Slice.of("NATS/1.0\r\nId: 1\r\nA:b\r\nId: 2\r\n\r\n"), ID);
        Headers.add(out, ID, 3);
        assertThat(ended()).isEqualTo("NATS/1.0\r\nA:b\r\nId: 3\r\n\r\n");
    }

    @Test
    void aCopyOfAnEmptyOrMalformedBlockIsWellFormed() {
        Headers.beginCopy(out, new Slice());
        assertThat(ended()).isEqualTo("NATS/1.0\r\n\r\n");
        Headers.beginCopy(out.clear(), Slice.of("Id: 1\r\n\r\nA: b"));
        assertThat(ended()).isEqualTo("NATS/1.0\r\nA: b\r\n\r\n");
    }

    private String ended() {
        return Headers.end(out).viewIn(new Slice()).toString();
    }

    private static String id(String block) {
        Slice value = new Slice();
        return Headers.find(Slice.of(block), ID, value) ? value.toString() : null;
    }
}
