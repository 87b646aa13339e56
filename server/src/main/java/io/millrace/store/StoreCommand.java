package io.millrace.store;

/** The types of the commands that the store logs for itself. They are part of the storage format. */
final class StoreCommand {
    static final int CREATE = 1;
    static final int DELETE = 2;
    static final int SKIP = 3;
    static final int LOSE = 4;
    static final int REPLICA = 5;
    static final int VOTE = 6;
    static final int ENTRY = 7;
    static final int PLACE = 8;
    static final int PARCELS = 9;
    /** As {@link #LOSE}, for messages that the bucket has lost and no segment is to blame for. */
    static final int LOSE_TIERED = 10;

    /** The sections of a checkpoint that have the same bodies as {@link #REPLICA} and {@link #ENTRY}. */
    static final int REPLICA_SECTION = 8;

    static final int ENTRY_SECTION = 9;

    private StoreCommand() {}
}
