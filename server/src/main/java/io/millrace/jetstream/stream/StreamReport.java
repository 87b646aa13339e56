package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.StreamState;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.store.Damage;
import io.millrace.store.MessageStore;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.index.SubjectTable;
import io.millrace.subject.Subjects;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.objects.Object2LongArrayMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A stream's state as the API shows it, and the page of subjects in it. */
public record StreamReport(StreamState state, Replies.Page page) {
    /** The lists of deleted and of lost sequences stop here; without details, that of lost ones stops far sooner. */
    private static final int MAX_LISTED = 1_000_000;

    private static final int MAX_LISTED_BRIEFLY = 10_000;

    static StreamReport of(StreamMachine machine, Requests.StreamDetails details) {
        MessageStore messages = machine.messages;
        long last = messages.lastSequence();
        long first = messages.first() != 0 ? messages.first() : last == 0 ? 0 : last + 1;
        int[] subjects = subjects(messages, details.subjectsFilter());
        long offset = Math.max(0, details.offset());
        Map<String, Long> page =
                offset < subjects.length ? page(messages.subjects(), subjects, (int) offset) : Map.of();
        StreamState state = new StreamState(
                messages.count(),
                messages.bytes(),
                first,
                Timestamp.of(messages.count() == 0 ? 0 : messages.timeOf(first)),
                last,
                Timestamp.of(messages.lastTimeNanos()),
                messages.subjects().size(),
                page,
                messages.count() == 0 ? 0 : last - first + 1 - messages.count(),
                details.deletedDetails() ? deleted(messages) : List.of(),
                lost(machine.storage.damage(), details.deletedDetails() ? MAX_LISTED : MAX_LISTED_BRIEFLY),
                machine.consumers.listedCount());
        return new StreamReport(
                state,
                subjects.length == 0
                        ? Replies.Page.NONE
                        : new Replies.Page(subjects.length, offset, Replies.Page.SUBJECTS_LIMIT));
    }

    /** Their ids, in order of name. */
    private static int[] subjects(MessageStore messages, String filter) {
        if (filter.isEmpty() || !Subjects.isValidFilter(filter)) {
            return new int[0];
        }
        IntArrayList ids = new IntArrayList();
        messages.select(List.of(Slice.of(filter))).forEachSubject(ids::add);
        return SubjectOrder.sort(ids.toIntArray(), messages.subjects());
    }

    /** It is only ever written out, so it needs no index. */
    private static Map<String, Long> page(SubjectTable table, int[] ids, int offset) {
        String[] names = new String[Math.min(ids.length - offset, Replies.Page.SUBJECTS_LIMIT)];
        long[] counts = new long[names.length];
        Slice name = new Slice();
        for (int i = 0; i < names.length; i++) {
            names[i] = table.name(ids[offset + i], name).toString();
            counts[i] = table.count(ids[offset + i]);
        }
        return new Object2LongArrayMap<>(names, counts);
    }

    private static List<Long> deleted(MessageStore messages) {
        LongArrayList gaps = new LongArrayList();
        long wanted = messages.count() == 0 ? 0 : messages.lastSequence() - messages.first() + 1 - messages.count();
        for (long sequence = messages.first(); gaps.size() < Math.min(wanted, MAX_LISTED); sequence++) {
            if (!messages.contains(sequence)) {
                gaps.add(sequence);
            }
        }
        return gaps;
    }

    private static StreamState.@Nullable Lost lost(Damage damage, int most) {
        if (!damage.hasLosses()) {
            return null;
        }
        SequenceSet lost = damage.lost();
        LongArrayList listed = new LongArrayList();
        for (long sequence = lost.next(1); sequence != 0 && listed.size() < most; sequence = lost.next(sequence + 1)) {
            listed.add(sequence);
        }
        return new StreamState.Lost(listed, damage.lostBytes());
    }
}
