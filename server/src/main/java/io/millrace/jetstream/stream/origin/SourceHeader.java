package io.millrace.jetstream.stream.origin;

import static java.util.stream.Collectors.joining;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.jetstream.model.TransformConfig;
import io.millrace.subject.ByteScan;
import java.util.List;
import java.util.function.Function;

/**
 * The {@code Nats-Stream-Source} header: {@code <origin> <sequence> <filters> <destinations> <subject> <identity>}.
 * Older servers leave out the last fields. The origin, filters and destinations together are the source's key.
 */
public final class SourceHeader {
    private static final byte[] NAME = Slice.of("Nats-Stream-Source: ").toBytes();
    private static final byte[] LINE_END = {'\r', '\n'};

    private final byte[] origin;
    private final byte[] selection;

    public SourceHeader(StreamSource source) {
        this.origin = Slice.of(origin(source) + " ").toBytes();
        this.selection = Slice.of(" " + selection(source) + " ").toBytes();
    }

    public static String keyOf(StreamSource source) {
        return origin(source) + " " + selection(source);
    }

    private static String origin(StreamSource source) {
        StreamSource.External external = source.external();
        StreamSource.DurableConsumer consumer = source.consumer();
        return source.name()
                + (external == null ? "" : ":" + ShortHash.of(external.api()))
                + (consumer == null ? "" : ":C=" + ShortHash.of(consumer.name()));
    }

    private static String selection(StreamSource source) {
        List<TransformConfig> selection = source.identity().selection();
        return field(selection, TransformConfig::src) + " " + field(selection, TransformConfig::dest);
    }

    /** Spaces mean nothing inside a mapping function, and here they would end the field. */
    private static String field(List<TransformConfig> selection, Function<TransformConfig, String> part) {
        return selection.stream().map(part).collect(joining("\f")).replaceAll("[ \r\n]", "");
    }

    /** Adds the header to an unfinished block. An empty identity is left out. */
    public void write(ByteSink out, long sequence, Slice subject, Slice identity) {
        out.put(NAME).put(origin).putDecimal(sequence).put(selection).put(subject);
        if (!identity.isEmpty()) {
            out.putByte(' ').put(identity);
        }
        out.put(LINE_END);
    }

    /** Appends the key and points at the identity. Returns the sequence, or -1 if the value is malformed. */
    static long read(Slice value, ByteSink key, Slice identity) {
        byte[] array = value.array();
        int end = value.end();
        int originEnd = ByteScan.indexOf(array, value.offset(), end, ' ');
        int sequenceEnd = nextSpace(array, originEnd, end);
        int selectionEnd = nextSpace(array, nextSpace(array, sequenceEnd, end), end);
        int identityAt = Math.min(nextSpace(array, selectionEnd, end) + 1, end);
        key.put(array, value.offset(), originEnd - value.offset()).put(array, sequenceEnd, selectionEnd - sequenceEnd);
        identity.wrap(array, identityAt, end - identityAt);
        return Bytes.parseDecimal(array, originEnd + 1, sequenceEnd);
    }

    private static int nextSpace(byte[] array, int after, int end) {
        return after + 1 >= end ? end : ByteScan.indexOf(array, after + 1, end, ' ');
    }
}
