package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.record.RecordView;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentScan;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Makes a stream out of its segment files and objects when both copies of its checkpoint are gone. What was deleted since the last
 * checkpoint that can still be read comes back, so this is done only when an operator asks.
 */
final class Salvage implements TierSalvage.Intake {
    private final StreamStorage storage;
    private final MessageStore messages;
    private final Disk disk;
    private final SequenceSet knownLive = new SequenceSet();
    private final TreeMap<Long, Segment> adopted = new TreeMap<>();
    private long knownThrough;

    Salvage(StreamStorage storage) {
        this.storage = storage;
        this.messages = storage.messages();
        this.disk = storage.home.settings.disk();
    }

    /** {@code lastSequence} is the last that the manifest knows to have been given out. */
    void run(List<StateFiles.Copy> copies, long lastSequence) throws IOException {
        boolean hasOlder = storage.checkpoints.load(copies, 0);
        knownThrough = messages.lastSequence();
        ByteSink live = new ByteSink(64);
        messages.live.save(live, true);
        knownLive.restore(new ByteSource(live.array(), 0, live.size()));
        messages.forgetAll();
        for (String name : largestFirst()) {
            adopt(name);
        }
        new TierSalvage(storage, adopted, this).run();
        messages.chain.adopt(adopted.values());
        messages.skipThrough(Math.max(
                Math.max(lastSequence, messages.parcels.through()),
                adopted.isEmpty() ? 0 : adopted.lastEntry().getValue().lastSequence()));
        if (!hasOlder) {
            storage.machine().assumeDefaults();
        }
        storage.machine().revived();
        storage.checkpoints.rewriteNext();
        storage.home.findings.loss(
                storage.name(),
                "rebuilt from " + adopted.size() + " segment(s)"
                        + (hasOlder
                                ? " and an older checkpoint; later config changes, acks and deletions may be undone"
                                : "; its config and consumers are lost, and deleted messages may be back"));
    }

    /** Where a compaction left two files with the same messages, the larger is the complete one. */
    private List<String> largestFirst() throws IOException {
        Map<String, Long> sizes = new HashMap<>();
        for (String name : disk.list(storage.path())) {
            if (Segment.isFileName(name) && name.endsWith(Segment.DATA_SUFFIX)) {
                sizes.put(name, disk.size(storage.path().resolve(name)));
            }
        }
        return sizes.keySet().stream()
                .sorted(Comparator.<String, Long>comparing(sizes::get)
                        .reversed()
                        .thenComparing(name -> name))
                .toList();
    }

    private void adopt(String name) throws IOException {
        byte[] content;
        try (DiskFile file = disk.read(storage.path().resolve(name))) {
            content = file.readAll();
        }
        storage.folder.keystream(Segment.idOf(name)).apply(0, content, 0, content.length);
        Segment segment = SegmentScan.survey(name, content, storage.salt);
        Map.Entry<Long, Segment> before = segment == null ? null : adopted.floorEntry(segment.lastSequence());
        if (segment == null || (before != null && before.getValue().lastSequence() >= segment.firstSequence())) {
            return;
        }
        adopted.put(segment.firstSequence(), segment);
        SegmentScan.forEach(content, content.length, storage.salt, (record, storedAt, storedLength) -> {
            if (wants(record.sequence())) {
                take(record, segment);
            }
        });
    }

    @Override
    public boolean wants(long sequence) {
        return (sequence > knownThrough || knownLive.contains(sequence)) && !messages.live.contains(sequence);
    }

    @Override
    public void take(RecordView record, Segment segment) {
        storage.damage.include(messages.subjects.intern(record.subject()), record.sequence(), record.size(), segment);
        messages.noteTime(record.timeNanos());
    }
}
