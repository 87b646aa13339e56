package io.millrace.jetstream.model;

import java.util.stream.IntStream;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.PrettyPrinter;
import tools.jackson.core.SerializableString;
import tools.jackson.core.io.SerializedString;

/** Lays JSON out as nats-server's monitoring pages are, with one write for each break. It serves one document. */
final class PageLayout implements PrettyPrinter {
    private static final int DEEPEST_INDENT = 32;
    private static final SerializableString COLON = new SerializedString(": ");
    private static final SerializableString[] BREAKS = breaksAfter("");
    private static final SerializableString[] COMMAS = breaksAfter(",");

    private int depth;

    private static SerializableString[] breaksAfter(String text) {
        return IntStream.rangeClosed(0, DEEPEST_INDENT)
                .mapToObj(depth -> new SerializedString(text + "\n" + "  ".repeat(depth)))
                .toArray(SerializableString[]::new);
    }

    @Override
    public void writeRootValueSeparator(JsonGenerator out) {
        indent(out, BREAKS);
    }

    @Override
    public void writeStartObject(JsonGenerator out) {
        open(out, '{');
    }

    @Override
    public void beforeObjectEntries(JsonGenerator out) {
        indent(out, BREAKS);
    }

    @Override
    public void writeObjectNameValueSeparator(JsonGenerator out) {
        out.writeRaw(COLON);
    }

    @Override
    public void writeObjectEntrySeparator(JsonGenerator out) {
        indent(out, COMMAS);
    }

    @Override
    public void writeEndObject(JsonGenerator out, int members) {
        close(out, members, '}');
    }

    @Override
    public void writeStartArray(JsonGenerator out) {
        open(out, '[');
    }

    @Override
    public void beforeArrayValues(JsonGenerator out) {
        indent(out, BREAKS);
    }

    @Override
    public void writeArrayValueSeparator(JsonGenerator out) {
        indent(out, COMMAS);
    }

    @Override
    public void writeEndArray(JsonGenerator out, int values) {
        close(out, values, ']');
    }

    private void open(JsonGenerator out, char bracket) {
        depth++;
        out.writeRaw(bracket);
    }

    private void close(JsonGenerator out, int count, char bracket) {
        depth--;
        if (count > 0) {
            indent(out, BREAKS);
        }
        out.writeRaw(bracket);
    }

    private void indent(JsonGenerator out, SerializableString[] byDepth) {
        out.writeRaw(byDepth[Math.min(depth, DEEPEST_INDENT)]);
    }
}
