package io.millrace.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.IntSupplier;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClientParserTest {
    private static final int MAX_LINE = 100;
    private static final int MAX_PAYLOAD = 1 << 20;

    @Property(tries = 500, seed = "3")
    void anySplitOfValidInputGivesTheOperationsThatWereSent(@ForAll long seed) {
        Random random = new Random(seed);
        Script script = new Script(random);
        int longestPiece = 1 + random.nextInt(200);
        Recorder recorder = parse(script.wire.toString(), () -> 1 + random.nextInt(longestPiece));
        assertThat(recorder.seen).isEqualTo(script.expected);
        assertThat(recorder.parser.heldBytes()).isZero();
    }

    @Property(tries = 2000, seed = "4")
    void anySplitOfDamagedInputGivesWhatTheWholeGives(@ForAll long seed) {
        Random random = new Random(seed);
        StringBuilder wire = new Script(random).wire;
        List<String> damage = List.of("", " ", "\r", "\n", "9", "x", "\0", " ".repeat(170), "y".repeat(90));
        int at = random.nextInt(wire.length());
        wire.replace(at, at + random.nextInt(2), damage.get(random.nextInt(damage.size())));
        wire.setLength(wire.length() - random.nextInt(3));
        int longestPiece = 1 + random.nextInt(30);
        assertThat(parse(wire.toString(), () -> 1 + random.nextInt(longestPiece)).seen)
                .isEqualTo(parse(wire.toString(), wire::length).seen);
    }

    @ParameterizedTest
    @CsvSource({
        "X, UNKNOWN_OPERATION",
        "'|', UNKNOWN_OPERATION",
        "PUBa, UNKNOWN_OPERATION",
        "PUB a 1|xy, UNKNOWN_OPERATION",
        "PUB a|, MALFORMED_ARGUMENTS",
        "PUB a -1|, MALFORMED_ARGUMENTS",
        "PUB a b c 1|, MALFORMED_ARGUMENTS",
        "HPUB a 2 1|, MALFORMED_ARGUMENTS",
        "SUB a|, MALFORMED_ARGUMENTS",
        "SUB a b c d e f|, MALFORMED_ARGUMENTS",
        "UNSUB 1 2 3|, MALFORMED_ARGUMENTS",
        "PUB a 1048577|, PAYLOAD_TOO_LARGE",
        "PUB a 99999999999999999999999|, PAYLOAD_TOO_LARGE"
    })
    void aViolationIsReportedAsSoonAsItIsCertain(String input, Violation expected) {
        assertThat(parse(input.replace("|", "\r\n"), () -> 1).seen).containsExactly(expected.name());
    }

    @Test
    void theLimitOnALineCountsItsArguments() {
        String filter = "a".repeat(MAX_LINE - 2);
        assertThat(parse("SUB  " + filter + " 1\r\n", () -> 1).seen).containsExactly("sub " + filter + "  1");
        assertThat(parse("SUB " + filter + " 12", () -> 1).seen).containsExactly("CONTROL_LINE_TOO_LONG");
        assertThat(parse("SUB" + " ".repeat(1000), () -> 1).seen).containsExactly("CONTROL_LINE_TOO_LONG");
    }

    @Test
    void anAnnouncedPayloadCostsOnlyWhatHasArrived() {
        assertThat(parse("PUB a 1048576\r\n" + "x".repeat(100), () -> 7).parser.heldBytes())
                .isBetween(100, 300);
    }

    @Test
    void theLargestPayloadMayArriveAByteAtATime() {
        String payload = "\n".repeat(MAX_PAYLOAD);
        assertThat(parse("PUB a 1048576\r\n" + payload + "\r\n", () -> 1).seen).containsExactly("pub a   " + payload);
    }

    /** Feeds every piece through one array, as a shard does. */
    private static Recorder parse(String wire, IntSupplier pieceLength) {
        Recorder recorder = new Recorder();
        byte[] bytes = wire.getBytes(ISO_8859_1);
        byte[] shared = new byte[bytes.length + 3];
        for (int at = 0; at < bytes.length; ) {
            int length = Math.min(pieceLength.getAsInt(), bytes.length - at);
            System.arraycopy(bytes, at, shared, 3, length);
            recorder.parser.feed(shared, 3, 3 + length);
            at += length;
        }
        return recorder;
    }

    /** Random operations, both as bytes and as a {@link Recorder} should see them. */
    private static final class Script {
        final StringBuilder wire = new StringBuilder();
        final List<String> expected = new ArrayList<>();
        private final Random random;

        Script(Random random) {
            this.random = random;
            for (int left = 1 + random.nextInt(12); left > 0; left--) {
                addOperation(text("ab.*>\1é", 1, 20), random.nextBoolean() ? text("rq.", 1, 20) : "");
            }
        }

        private void addOperation(String subject, String optional) {
            switch (random.nextInt(8)) {
                case 0 -> add("ping", "PING");
                case 1 -> add("pong", "PONG");
                case 2 -> add("connect {\"a\": 1}", "CONNECT", "{\"a\": 1}");
                case 3 -> add("sub " + subject + " " + optional + " 7", "SUB", subject, optional, "7");
                case 4 -> add("unsub 7 " + (optional.isEmpty() ? 0 : 5), "UNSUB", "7", optional.isEmpty() ? "" : "5");
                default -> addPublish(subject, optional, random.nextBoolean() ? text("h:\r\n", 1, 30) : "");
            }
        }

        private void addPublish(String subject, String reply, String headers) {
            String payload = text("PING \r\n\0ÿ", 0, 150);
            add(
                    String.join(" ", "pub", subject, reply, headers, payload),
                    headers.isEmpty() ? "PUB" : "HPUB",
                    subject,
                    reply,
                    headers.isEmpty() ? "" : "" + headers.length(),
                    "" + (headers + payload).length());
            wire.append(headers).append(payload).append("\r\n");
        }

        private void add(String seen, String verb, String... arguments) {
            expected.add(seen);
            wire.append(random.nextBoolean() ? verb : verb.toLowerCase(Locale.ROOT));
            for (String argument : arguments) {
                wire.append(text(" \t", 1, 2)).append(argument);
            }
            wire.append(random.nextBoolean() ? "\r\n" : "\n");
        }

        private String text(String alphabet, int shortest, int longest) {
            StringBuilder text = new StringBuilder();
            for (int left = random.nextInt(shortest, longest + 1); left > 0; left--) {
                text.append(alphabet.charAt(random.nextInt(alphabet.length())));
            }
            return text.toString();
        }
    }

    private static final class Recorder implements ClientOperations {
        final List<String> seen = new ArrayList<>();
        final ClientParser parser = new ClientParser(this, MAX_LINE, MAX_PAYLOAD);

        Recorder() {
            parser.admit();
            parser.agreeHeaders(true);
        }

        @Override
        public void connect(Slice json) {
            note("connect", json);
        }

        @Override
        public void publish(Message message) {
            note("pub", message.subject(), message.reply(), message.headers(), message.payload());
        }

        @Override
        public void subscribe(Slice filter, Slice queue, Slice sid) {
            note("sub", filter, queue, sid);
        }

        @Override
        public void unsubscribe(Slice sid, long afterMessages) {
            note("unsub", sid, Slice.of(Long.toString(afterMessages)));
        }

        @Override
        public void ping() {
            note("ping");
        }

        @Override
        public void pong() {
            note("pong");
        }

        @Override
        public void error(Slice text) {
            note("error", text);
        }

        @Override
        public void violation(Violation violation) {
            note(violation.name());
        }

        private void note(String name, Slice... arguments) {
            StringBuilder line = new StringBuilder(name);
            for (Slice argument : arguments) {
                line.append(' ').append(new String(argument.toBytes(), ISO_8859_1));
            }
            seen.add(line.toString());
        }
    }
}
