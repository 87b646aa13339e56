package io.millrace.store;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import io.millrace.io.ByteSink;
import io.millrace.jetstream.model.BucketTrouble;
import io.millrace.store.record.RecordView;
import io.millrace.store.segment.Segment;
import io.millrace.store.tier.Parcel;
import io.millrace.store.tier.ParcelReader;
import io.millrace.store.tier.Parcels;
import io.millrace.store.tier.PartContent;
import java.io.UncheckedIOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Verifies what a stopped store's streams have in the bucket, with one request for each object. What it cannot reach is
 * unchecked, and not lost. It waits for the bucket on the streams' shard.
 */
public final class TierCheck {
    private final ByteSink content = new ByteSink(0);
    /** Once the bucket has failed as a whole, no other object waits for it. */
    private @Nullable BucketException unreachable;

    /** Messages that could not be verified, and the first reason. */
    public record Unchecked(long messages, BucketTrouble reason) {}

    /** Null if it has checked everything. */
    public @Nullable Unchecked verify(StreamStorage storage) {
        Pass pass = new Pass(storage);
        storage.guard(pass::run);
        return pass.reason == null ? null : new Unchecked(pass.unchecked, BucketTrouble.of(pass.reason, "", 0));
    }

    private final class Pass {
        private final StreamStorage storage;
        private final MessageStore messages;
        private long unchecked;
        private @Nullable BucketException reason;

        Pass(StreamStorage storage) {
            this.storage = storage;
            this.messages = storage.messages();
        }

        void run() {
            for (Parcels.Entry entry : List.copyOf(messages.parcels.all())) {
                verify(entry.parcel());
            }
            for (Segment segment : List.copyOf(messages.chain.all())) {
                if (segment.isBare()) {
                    verifyIndex(segment);
                }
            }
        }

        private void verifyIndex(Segment segment) {
            try {
                long next = messages.next(segment.firstSequence());
                while (next != 0 && next <= segment.lastSequence()) {
                    var unused = messages.chain.pageOf(next);
                    next = messages.next(segment.pageSequenceLimit(segment.pageOf(next)));
                }
            } catch (UncheckedIOException e) {
                BucketException cause = failureOf(e);
                storage.home.findings.mendable(
                        storage.name(),
                        storage.folder.file(segment, true)
                                + " is damaged or missing; the index is rebuilt once the bucket can be read");
                skip(0, cause);
            }
        }

        private void verify(Parcel parcel) {
            Bucket bucket = storage.home.bucket;
            BucketException obstacle = bucket == null ? TierReport.notConfigured(storage) : unreachable;
            long[] from = {parcel.first()};
            if (bucket != null && obstacle == null && tieredIn(parcel.first(), parcel.last()) > 0) {
                obstacle = download(bucket, parcel, from);
            }
            long left = obstacle == null ? 0 : tieredIn(from[0], parcel.last());
            if (obstacle != null && left > 0) {
                skip(left, obstacle);
            }
        }

        /** Moves {@code from} past what it has dealt with, and returns why that is not all. */
        private @Nullable BucketException download(Bucket bucket, Parcel parcel, long[] from) {
            ParcelReader.Receiver receiver = new ParcelReader.Receiver() {
                @Override
                public byte[] arrayFor(int part) {
                    return content.reserve(parcel.parts().get(part).plainLength());
                }

                @Override
                public void received(int part, PartContent records) {
                    compare(records, from[0], parcel.lastOf(part));
                    from[0] = parcel.lastOf(part) + 1;
                }
            };
            BucketException failure;
            try {
                new ParcelReader(bucket, messages.parcels.folder(), parcel)
                        .read(0, parcel.parts().size(), receiver);
                return null;
            } catch (BucketException e) {
                failure = e;
            } catch (UncheckedIOException e) {
                failure = failureOf(e);
            }
            // A refusal may be for this object alone, such as an archived one.
            unreachable = failure.fault() == Fault.REFUSED ? null : failure;
            return failure;
        }

        private void compare(PartContent records, long from, long last) {
            BucketException flaw = records.flaw();
            for (long next = messages.next(from); next != 0 && next <= last; next = messages.next(next + 1)) {
                if (!messages.isTiered(next) || records.has(next)) {
                    continue;
                }
                if (flaw != null && storage.isReplicated()) {
                    skip(1, reason != null ? reason : leftToTheLeader(flaw));
                } else {
                    // The ordinary read accounts for the loss.
                    messages.read(next, new RecordView());
                }
            }
        }

        private long tieredIn(long from, long last) {
            long count = 0;
            for (long next = messages.next(from); next != 0 && next <= last; next = messages.next(next + 1)) {
                count += messages.isTiered(next) ? 1 : 0;
            }
            return count;
        }

        private void skip(long count, BucketException cause) {
            unchecked += count;
            reason = reason == null ? cause : reason;
        }
    }

    private static BucketException leftToTheLeader(BucketException flaw) {
        return new BucketException(
                flaw.fault(),
                flaw.getMessage() + ", but this replica may be behind, and its leader may have replaced the object");
    }

    private static BucketException failureOf(UncheckedIOException thrown) {
        if (thrown.getCause() instanceof BucketException cause) {
            return cause;
        }
        throw thrown;
    }
}
