package io.millrace.store;

/** The types of the commands that the store logs for itself. They are part of the storage format. */
final class StoreCommand {
    static final int CREATE = 1;
    static final int DELETE = 2;
    static final int SKIP = 3;
    static final int LOSE = 4;

    private StoreCommand() {}
}
