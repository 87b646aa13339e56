package io.millrace.jetstream.stream;

import io.millrace.store.StateMachine;

/**
 * The types of a stream's logged commands and checkpoint sections; some serve as both. They are part of the storage
 * format: changing what one means takes a new format version.
 */
final class Command {
    static final int CONFIG = StateMachine.FIRST_TYPE;
    static final int PURGE = 17;
    static final int REMOVE = 18;
    static final int EXPIRE = 19;
    static final int LAST_MESSAGE_ID = 20;
    static final int MESSAGE_IDS = 21;
    static final int ERASE = 22;

    static final int POSTPONE_SCHEDULE = 40;
    static final int REREAD = 41;
    static final int TIMETABLE = 42;
    static final int EXPIRIES = 43;
    static final int FIRINGS = 44;

    static final int SOURCE_MOVED = 48;
    static final int SOURCE_POSITIONS = 49;

    static final int CONSUMER_IDS = 64;
    static final int CONSUMER_CONFIG = 65;
    static final int CONSUMER_POSITION = 66;
    static final int CONSUMER_PENDING = 67;
    static final int CONSUMER_DELETE = 68;
    static final int DELIVERED = 69;
    static final int ACKED = 70;
    static final int POSTPONED = 71;
    static final int GIVEN_UP = 72;
    static final int RESET = 73;
    static final int REFILTERED = 74;

    static final int DEAD_LETTER = 80;
    static final int DEAD_LETTER_MOVED = 81;
    static final int DEAD_LETTERS = 82;
    static final int MOVE_STORED = 83;
    static final int MOVE_MARKS = 84;

    static final int HELD = 90;
    static final int CONSUMER_HELD = 91;

    static final int CONSUMERS_GONE = 100;

    private Command() {}
}
