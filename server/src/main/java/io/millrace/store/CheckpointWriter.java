package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the sections of one checkpoint on the shard, for a worker to write. */
public final class CheckpointWriter {
    private final boolean whole;
    private final List<Section> sections = new ArrayList<>();

    record Section(int type, ByteSink head, @Nullable Slice tail) {}

    CheckpointWriter(boolean whole) {
        this.whole = whole;
    }

    /** Whether all state is to be written, and not only what changed since the previous checkpoint. */
    public boolean isWhole() {
        return whole;
    }

    /** Begins a section, which should stay within a few megabytes. */
    public ByteSink section(int type) {
        return add(type, null);
    }

    /** Begins a section that ends with bytes which will never change, and so need not be copied now. */
    public ByteSink sectionEndingWith(int type, Slice tail) {
        return add(type, tail);
    }

    private ByteSink add(int type, @Nullable Slice tail) {
        Section section = new Section(type, new ByteSink(64), tail);
        sections.add(section);
        return section.head;
    }

    List<Section> sections() {
        return sections;
    }
}
