package io.millrace.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServerEncoderTest {
    @ParameterizedTest
    @ValueSource(strings = {"1", "1234567", "12345678", "a-much-longer-sid", "\u00ff\u00fe", "x\u0000"})
    void aSidOfAnyLengthAndBytesComesBackAsItWasGiven(String text) {
        Message message = new Message();
        message.subject().wrap(Slice.of("a.b"));
        message.reply().wrap(Slice.of("r"));
        byte[] sid = text.getBytes(ISO_8859_1);

        ByteSink line = ServerEncoder.messageLine(new ByteSink(0), message, sid, ServerEncoder.packSid(sid), false);

        assertThat(new String(line.toBytes(), ISO_8859_1)).isEqualTo("MSG a.b " + text + " r 0\r\n");
    }
}
