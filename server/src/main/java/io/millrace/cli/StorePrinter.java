package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.io.BucketException.Fault;
import io.millrace.jetstream.api.StoppedStreams.Summary;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.StoredMessage;
import io.millrace.jetstream.model.StreamState;
import io.millrace.jetstream.model.TierStatus;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.store.Findings.Finding;
import io.millrace.store.TierCheck;
import io.millrace.store.record.RecordView;
import java.io.BufferedOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Prints what the store tools found, as tables or as JSON. Users' text never reaches a terminal as control codes. */
final class StorePrinter {
    private static final List<String> COLUMNS =
            List.of("STREAM", "MESSAGES", "BYTES", "FIRST", "LAST", "SUBJECTS", "CONSUMERS", "LOST");

    private static final int PREVIEW_BYTES = 120;
    private static final int MESSAGES_PER_CHECK = 4096;

    private final PrintStream target;
    private final PrintStream out;
    private final boolean json;
    private long printed;

    record Report(List<Summary> streams, List<Finding> damage) {}

    StorePrinter(PrintStream target, boolean json) {
        this.target = target;
        this.out = new PrintStream(new BufferedOutputStream(target, 1 << 16), false, UTF_8);
        this.json = json;
    }

    void report(List<Summary> streams, List<Finding> findings, boolean repaired) {
        if (json) {
            line(new Report(streams, findings));
        } else {
            List<List<String>> rows = new ArrayList<>(List.of(COLUMNS));
            streams.forEach(stream -> rows.add(row(stream)));
            table(rows);
            streams.forEach(this::tier);
            boolean isAllChecked = streams.stream().allMatch(stream -> stream.unchecked() == null);
            out.println(
                    !findings.isEmpty()
                            ? ""
                            : isAllChecked ? "\nNo damage found." : "\nNo damage found in what was checked.");
            findings.forEach(finding -> out.println(describe(finding, repaired)));
            streams.stream()
                    .filter(Summary::incomplete)
                    .forEach(stream -> out.println("INCOMPLETE  "
                            + LogFormat.escape(stream.streamName().toString())
                            + ": a replica, which its cluster fills once this server runs"));
            streams.forEach(this::unchecked);
        }
        flush();
    }

    private void tier(Summary stream) {
        TierStatus tier = stream.tier();
        if (tier != null && tier.objects() > 0) {
            out.println("TIERED  " + LogFormat.escape(stream.streamName().toString()) + ": " + tier.tieredBytes()
                    + " bytes are only in the bucket, in " + tier.objects() + " object(s) under " + tier.folder());
        }
    }

    private void unchecked(Summary stream) {
        TierCheck.Unchecked left = stream.unchecked();
        if (left != null) {
            String reason = left.reason().is(Fault.NOT_CONFIGURED)
                    ? "to read them, name a config that has the object_store with -c"
                    : left.reason().describe();
            out.println("NOT CHECKED  "
                    + LogFormat.escape(
                            stream.streamName() + ": " + left.messages() + " message(s) in the bucket; " + reason));
        }
    }

    private static String describe(Finding finding, boolean repaired) {
        String kind = !finding.mendable() ? "DAMAGE" : repaired ? "MENDED" : "MENDABLE";
        String stream = finding.stream().isEmpty() ? "" : finding.stream() + ": ";
        return kind + "  " + LogFormat.escape(stream + finding.problem());
    }

    private static List<String> row(Summary stream) {
        StreamState state = stream.state();
        List<String> cells =
                new ArrayList<>(List.of(LogFormat.escape(stream.streamName().toString())));
        if (state == null) {
            cells.add("offline");
            return cells;
        }
        List.of(
                        state.messages(),
                        state.bytes(),
                        state.firstSeq(),
                        state.lastSeq(),
                        state.numSubjects(),
                        state.consumerCount(),
                        stream.lostMessages())
                .forEach(figure -> cells.add(figure.toString()));
        return cells;
    }

    private void table(List<List<String>> rows) {
        int[] widths = IntStream.range(0, COLUMNS.size())
                .map(column -> rows.stream()
                        .mapToInt(row -> column < row.size() ? row.get(column).length() : 0)
                        .max()
                        .orElseThrow())
                .toArray();
        for (List<String> row : rows) {
            out.printf("%-" + widths[0] + "s", row.get(0));
            for (int column = 1; column < row.size(); column++) {
                out.printf("  %" + widths[column] + "s", row.get(column));
            }
            out.println();
        }
    }

    /** Returns false once nobody reads the output any more. */
    boolean message(RecordView record) {
        String subject = record.subject().toString();
        Timestamp time = Timestamp.of(record.timeNanos());
        byte[] payload = record.payload().toBytes();
        if (json) {
            line(new StoredMessage(subject, record.sequence(), record.headers().toBytes(), payload, time));
        } else {
            String preview = new String(payload, 0, Math.min(payload.length, PREVIEW_BYTES), UTF_8);
            out.printf(
                    "%10d  %-30s  %s  %d bytes  %s%n",
                    record.sequence(),
                    time,
                    LogFormat.escape(subject),
                    payload.length,
                    LogFormat.escape(preview) + (payload.length > PREVIEW_BYTES ? "..." : ""));
        }
        return ++printed % MESSAGES_PER_CHECK != 0 || !target.checkError();
    }

    void flush() {
        out.flush();
    }

    private void line(Object value) {
        out.writeBytes(Json.write(value));
        out.println();
    }
}
