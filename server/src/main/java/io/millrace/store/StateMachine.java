package io.millrace.store;

import io.millrace.io.ByteSource;
import io.millrace.store.record.RecordView;

/** The owner of a stream's storage, as the store sees it. Every call is on the stream's shard. */
public interface StateMachine {
    /** The least type that an owner may give its commands and checkpoint sections; those below are the store's. */
    int FIRST_TYPE = 16;

    /** Stores a logged message again, with all that followed from storing it. */
    void replayMessage(RecordView record);

    void replayCommand(int type, ByteSource body);

    void save(CheckpointWriter out);

    /** About how many bytes a whole checkpoint of the owner's state takes. */
    long savedBytes();

    /** Applies one saved section; they come in the order in which they were saved. */
    void restore(int type, ByteSource section);

    /**
     * A message has left the live set.
     *
     * @param subject its subject's id, or {@code SubjectTable.NONE} if damage has hidden it
     */
    void removed(long sequence, int subject);

    /** Messages came or went without a word for each, so whatever was derived from them is stale. */
    void reindexed();

    /** Some commands before the next one to be replayed are lost. */
    void commandsLost();

    /** False only after a replay in which the owner's first state was lost. */
    boolean isConfigured();

    /** Lost messages have been found again. */
    void revived();

    /** The stream has been rebuilt from its messages alone. */
    void assumeDefaults();

    /** Gives back the heap that was charged, for a state that is dropped. */
    void release();

    /** More messages have become durable. */
    void committed();
}
