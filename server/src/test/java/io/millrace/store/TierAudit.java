package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimDisk;
import io.millrace.store.record.RecordSize;
import io.millrace.store.segment.Segment;
import io.millrace.store.tier.Parcel;
import io.millrace.store.tier.ParcelReader;
import io.millrace.store.tier.Parcels;
import io.millrace.store.tier.PartContent;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Holds what stores say that they have, on disk and in the bucket, against what is there. */
public final class TierAudit {
    /** Long enough for the last request to land, and for what it stored to be deleted. */
    public static final Duration UNTIL_SETTLED = Bucket.LONGEST_REQUEST.plusMinutes(1);

    private TierAudit() {}

    /** For all the stores that use the bucket, once they have been left in peace {@link #UNTIL_SETTLED}. */
    public static void assertSettled(SimBucket bucket, Store... stores) {
        SortedSet<String> keys = new TreeSet<>();
        for (Store store : stores) {
            assertTidy(store);
            for (StreamStorage stream : streamsOf(store)) {
                Parcels parcels = stream.messages().parcels;
                parcels.all().forEach(entry -> keys.add(keyOf(stream, entry.parcel())));
                assertThat(parcels.loose()).as("objects to delete").isEmpty();
                assertThat(parcels.all())
                        .as("parcels with erased messages, or no others")
                        .noneMatch(entry -> entry.isTainted() || parcels.isDead(entry.parcel()));
            }
            assertThat(filesIn(store, store.layout.sweeps())).isEmpty();
        }
        assertThat(bucket.objects().keySet()).as("objects").containsExactlyElementsOf(keys);
    }

    /** Its disk has no needless file, and it is charged for just what is not in the bucket. */
    public static void assertTidy(Store store) {
        long localBytes = 0;
        for (StreamStorage stream : streamsOf(store)) {
            MessageStore messages = stream.messages();
            List<Path> needed = new ArrayList<>();
            for (Segment segment : messages.chain.all()) {
                needed.add(stream.folder.file(segment, true));
                if (!segment.isBare()) {
                    needed.add(stream.folder.file(segment, false));
                    assertThat(segment.isDamaged() || segment.lastSequence() > messages.parcels.through())
                            .as("%s of %s is needed on disk", segment.name(), stream.name())
                            .isTrue();
                }
            }
            assertThat(filesIn(store, stream.path()))
                    .filteredOn(file -> Segment.isFileName(file.getFileName().toString()))
                    .isSubsetOf(needed);
            localBytes += messages.bytes();
            for (long sequence : liveOf(stream)) {
                localBytes -= messages.isTiered(sequence) ? RecordSize.length(messages.sizeOf(sequence)) : 0;
            }
        }
        assertThat(store.fileQuota().used()).as("bytes charged to the disk").isEqualTo(localBytes);
    }

    /** The sequences of the records in the stream's parcels, whether or not they are live. */
    public static SortedSet<Long> sequencesInBucket(SimBucket bucket, StreamStorage stream) {
        SortedSet<Long> sequences = new TreeSet<>();
        Parcels parcels = stream.messages().parcels;
        for (Parcels.Entry entry : parcels.all()) {
            sequences.addAll(sequencesIn(bucket.copy(), parcels.folder(), entry.parcel()));
        }
        return sequences;
    }

    static String keyOf(StreamStorage stream, Parcel parcel) {
        return parcel.name().keyIn(stream.messages().parcels.folder());
    }

    static StreamStorage streamOf(Store store, String name) {
        return streamsOf(store).stream()
                .filter(stream -> stream.name().equals(name))
                .findAny()
                .orElseThrow();
    }

    private static List<Long> sequencesIn(Bucket bucket, long folder, Parcel parcel) {
        List<Long> sequences = new ArrayList<>();
        try {
            new ParcelReader(bucket, folder, parcel).read(0, parcel.parts().size(), new ParcelReader.Receiver() {
                @Override
                public byte[] arrayFor(int part) {
                    return new byte[parcel.parts().get(part).plainLength()];
                }

                @Override
                public void received(int part, PartContent content) {
                    content.forEach(record -> sequences.add(record.sequence()));
                }
            });
        } catch (BucketException e) {
            throw new UncheckedIOException(e);
        }
        return sequences;
    }

    private static List<Long> liveOf(StreamStorage stream) {
        MessageStore messages = stream.messages();
        return Stream.iterate(messages.first(), sequence -> sequence != 0, sequence -> messages.next(sequence + 1))
                .toList();
    }

    private static List<StreamStorage> streamsOf(Store store) {
        return store.shards().stream()
                .flatMap(shard -> shard.fileStreams().stream())
                .toList();
    }

    private static List<Path> filesIn(Store store, Path folder) {
        SimDisk disk = (SimDisk) store.settings.disk();
        return disk.size(folder) < 0 ? List.of() : disk.files(folder);
    }
}
