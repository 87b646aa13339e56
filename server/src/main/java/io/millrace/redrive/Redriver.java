package io.millrace.redrive;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.client.MessageReader;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StoredMessage;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamInfo;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** One run over a dead-letter stream, as far as that reached when the run began. */
public final class Redriver {
    private static final Pattern STREAM_NAME = Pattern.compile("[^\\x00-\\x20.*>/\\\\]{1,255}");
    private static final int BATCH_LETTERS = 1000;
    private static final int BATCH_BYTES = 8 << 20;
    private static final Duration GLANCE = Duration.ofMillis(100);

    private final Api api;
    private final String name;
    private final StreamInfo atStart;
    private final Selection selection;
    private final Manner manner;
    private final Consumer<String> report;
    private final Tally tally = new Tally();
    private final Journal journal;
    private final Courier courier;
    private volatile boolean stopping;

    /** With {@code resend}, a letter is sent even though an interrupted run may have sent it. */
    public record Manner(boolean dryRun, boolean resend, boolean journaled) {}

    /** Refuses a stream whose letters could not be deleted. */
    public Redriver(Api api, String name, Selection selection, Manner manner, Consumer<String> report) {
        this.api = api;
        this.name = name;
        this.atStart = api.stream(name);
        this.selection = selection;
        this.manner = manner;
        this.report = report;
        this.journal = new Journal(api, atStart);
        this.courier = new Courier(api, atStart, manner, journal, tally, report);
        StreamConfig config = atStart.config();
        if (config.mirror() != null) {
            throw new ClientException(
                    name + " is a mirror; redrive " + config.mirror().name() + " instead");
        }
        if (config.sealed() || config.denyDelete()) {
            throw new ClientException("%s %s, so its letters could not be deleted once they are sent; nothing was done"
                    .formatted(name, config.sealed() ? "is sealed" : "has deny_delete"));
        }
    }

    public static boolean isStreamName(String text) {
        return STREAM_NAME.matcher(text).matches();
    }

    /** Also of a run that has failed. */
    public Tally tally() {
        return tally;
    }

    /** Ends the run after the batch that is under way. Any thread may call it. */
    public void stop() {
        stopping = true;
    }

    public void run() {
        if (!manner.dryRun()) {
            courier.checkMayDelete();
        }
        if (manner.journaled()) {
            openJournal();
        }
        try {
            carryAll();
            forgetVanishedLetters();
        } catch (ClientException failure) {
            try {
                journal.release();
            } catch (ClientException alsoFailed) {
                failure.addSuppressed(alsoFailed);
            }
            throw failure;
        }
        journal.release();
    }

    private void openJournal() {
        try {
            if (manner.dryRun()) {
                journal.load();
                return;
            }
            for (int glances = 0; !stopping && !journal.take(); glances++) {
                if (glances == 0) {
                    report.accept("Waiting for another run on " + name + " to end");
                }
                Api.sleep(GLANCE);
            }
        } catch (ClientException e) {
            throw new ClientException("cannot open the journal, which --no-journal does without: " + e.getMessage());
        }
    }

    private void carryAll() {
        List<Letter> batch = new ArrayList<>();
        long bytes = 0;
        long wanted = selection.limit();
        for (Selection.Range range : selection.rangesThrough(atStart.state().lastSeq())) {
            MessageReader reader = new MessageReader(api, name, range.first(), range.last());
            while (reader.hasMore() && wanted > 0 && !stopping) {
                journal.renew();
                for (StoredMessage message : reader.read()) {
                    Letter letter = Letter.of(name, message);
                    if (letter == null) {
                        tally.foreign++;
                    } else if (selection.takes(letter, atStart.ts())) {
                        batch.add(letter);
                        bytes += letter.size();
                        if (--wanted == 0) {
                            break;
                        }
                    }
                }
                if (batch.size() >= BATCH_LETTERS || bytes >= BATCH_BYTES) {
                    courier.carry(batch);
                    batch.clear();
                    bytes = 0;
                }
            }
        }
        if (!stopping) {
            courier.carry(batch);
        }
    }

    /** Such as those that an interrupted run had deleted. */
    private void forgetVanishedLetters() {
        for (long letter : journal.unsettled()) {
            if (stopping || manner.dryRun()) {
                return;
            }
            journal.renew();
            Api.Call get = api.ask("STREAM.MSG.GET." + name, Map.of("seq", letter));
            if (get.readUnless(ErrorCode.NO_MESSAGE_FOUND, MessageReader.Got.class) == null) {
                journal.forget(letter);
            }
        }
    }
}
