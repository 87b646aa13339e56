package io.millrace.store;

import io.millrace.io.Timer;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Gives up the data files of one stream's segments once parcels hold their messages, and keeps their indexes. Every
 * replica does that by itself, since each has segments of its own.
 */
final class Stripper {
    private static final long RETRY_NANOS = Duration.ofSeconds(1).toNanos();

    private final StreamStorage storage;
    private final MessageStore messages;
    private final Timer check;
    /** Parcels through this sequence are known to be committed. */
    private long committedThrough;

    private boolean verifying;

    Stripper(StreamStorage storage) {
        this.storage = storage;
        this.messages = storage.messages();
        this.check = storage.newTimer(this::check);
    }

    boolean isBehind() {
        return !due(messages.parcels.through()).isEmpty();
    }

    void checkSoon() {
        check.startWithin(0);
    }

    /** The parcels are now another replica's. */
    void startOver() {
        committedThrough = 0;
    }

    /** For a segment that has proved damaged. Returns whether parcels have its messages, and now serve them. */
    boolean fallBackOnParcels(Segment segment) {
        // A replica is filled anew instead, since these parcels may not be committed.
        if (storage.isReplicated() || segment.lastSequence() > messages.parcels.through()) {
            return false;
        }
        storage.home.findings.mendable(
                storage.name(), storage.folder.file(segment, false) + " is damaged or missing; the bucket serves");
        segment.setDamaged(false);
        strip(segment);
        return true;
    }

    private void check() {
        messages.countTieredBytes();
        if (storage.home.settings.tiering() == null
                || verifying
                || due(messages.parcels.through()).isEmpty()) {
            return;
        }
        check.restart(RETRY_NANOS);
        boolean isDeposed = storage.isReplicated()
                && storage.replica().isAhead()
                && !storage.log().isLeading();
        if (storage.isRecovering() || storage.isHollow() || isDeposed) {
            return;
        }
        long through = messages.parcels.through();
        if (through > committedThrough) {
            storage.log().afterCommit(() -> {
                committedThrough = storage.isHollow() ? committedThrough : through;
                storage.later(this::verifyIndexes);
            });
        } else {
            verifyIndexes();
        }
    }

    private long safeThrough() {
        return Math.min(committedThrough, messages.parcels.through());
    }

    private List<Segment> due(long through) {
        return messages.chain.all().stream()
                .filter(segment -> !segment.isBare() && segment.lastSequence() <= through)
                .filter(segment -> segment.liveBytes() > 0 && !segment.isDamaged() && !segment.needsRewrite())
                .toList();
    }

    /** An index is never synced while it can be made from its segment, so a power cut may have spoiled it. */
    private void verifyIndexes() {
        List<Segment> segments = verifying ? List.of() : due(safeThrough());
        if (segments.isEmpty()) {
            return;
        }
        if (segments.stream().anyMatch(messages.chain::isTail)) {
            messages.chain.sealTail();
        }
        verifying = true;
        StoreSettings settings = storage.home.settings;
        var unused = storage.flushSegments()
                .thenCompose(written -> Blocking.call(settings.reader(), () -> {
                    List<Segment> unsound = new ArrayList<>();
                    for (Segment segment : segments) {
                        if (!SegmentReader.hasIntactIndex(settings.disk(), storage.folder, segment)) {
                            unsound.add(segment);
                        }
                    }
                    return unsound;
                }))
                .whenCompleteAsync(
                        (unsound, failure) -> {
                            verifying = false;
                            check.restart(RETRY_NANOS);
                            if (failure == null) {
                                storage.guard(() -> strip(segments, unsound));
                            }
                        },
                        storage.home.shard());
    }

    private void strip(List<Segment> segments, List<Segment> unsound) {
        if (storage.isHollow()) {
            return;
        }
        for (Segment segment : segments) {
            if (segment.isDiscarded()
                    || segment.isDamaged()
                    || segment.lastSequence() > safeThrough()
                    || storage.home.compactions.isCopying(segment)
                    || storage.compactor.keepsRemovedOf(segment)) {
                continue;
            }
            if (unsound.contains(segment) || segment.needsRewrite()) {
                segment.markForRewrite();
                storage.compactor.checkSoon();
            } else {
                strip(segment);
            }
        }
    }

    private void strip(Segment segment) {
        messages.chain.strip(segment);
        storage.checkpointVerySoon();
        checkSoon();
    }
}
