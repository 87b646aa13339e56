package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.store.Damage;
import io.millrace.store.MessageStore;
import io.millrace.store.StreamStorage;
import io.millrace.store.record.RecordView;
import io.millrace.store.tier.Parcels;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** All that the replicas of a stream have to agree on, as lines of text. */
public final class ReplicaContent {
    private ReplicaContent() {}

    /** The duplicate window is asked for each of the ids. */
    public static List<String> of(StreamStorage storage, Collection<String> ids) {
        StreamMachine machine = (StreamMachine) storage.machine();
        MessageStore messages = storage.messages();
        List<String> lines = new ArrayList<>();
        lines.add("config " + machine.config() + " created " + machine.createdNanos());
        lines.add("last " + messages.lastSequence() + " at " + messages.lastTimeNanos() + " id "
                + machine.lastMessageId());
        lines.add(messages.count() + " messages of " + messages.bytes() + " bytes");
        lines.add("next expiry " + machine.timetable.expiries.earliest());
        ids.forEach(
                id -> lines.add("id " + id + " of " + machine.duplicates.find(Slice.of(id), messages.lastTimeNanos())));
        lines.add("lost " + storage.damage().lostBytes() + " "
                + Damage.describe(storage.damage().lost()));
        Parcels parcels = messages.parcels();
        lines.add("parcels through " + parcels.through() + ", loose " + parcels.loose());
        parcels.all().forEach(entry -> lines.add(entry.parcel().name() + " tainted " + entry.isTainted()));
        RecordView record = new RecordView();

        for (long sequence = messages.first(); sequence != 0; sequence = messages.next(sequence + 1)) {
            if (messages.read(sequence, record)) {

                lines.add(sequence + " " + record.timeNanos() + " " + record.subject() + " " + record.headers() + " "
                        + record.payload() + " last of subject " + messages.lastOf(record.subject()));
            }
        }
        for (ConsumerState consumer : machine.consumers.all().stream()
                .sorted(Comparator.comparing(each -> each.name))
                .toList()) {
            lines.add("consumer " + consumer.id + " " + consumer.name + " " + SavedConsumer.of(consumer));
        }
        return lines;
    }
}
