package io.millrace.cluster.route;

/**
 * The frames of a route. Each starts with its type; numbers are varints, and texts follow their length. An account
 * is a number, counted from 0.
 */
final class RouteFrames {
    /**
     * Flags, account, subject, reply, headers, payload, what the flags add, and then to the end of the frame the queue
     * groups that it is for.
     */
    static final int MESSAGE = 1;

    /** Account, filter, queue group or nothing, whether it is a stream's, members, and its leaf origin if it has one. */
    static final int INTEREST = 2;

    static final int GOSSIP = 3;

    /** Answered when all that came before it has been applied. */
    static final int BARRIER = 4;

    static final int BARRIER_PASSED = 5;
    /** The name of the account that takes the next number. */
    static final int ACCOUNT = 6;

    // The flags of a message. Without the first two it is only for queue groups.
    static final int FOR_STREAMS = 1;
    static final int FOR_OTHERS = 1 << 1;

    /** It has crossed a route before. */
    static final int PASSED_ON = 1 << 2;

    /** Adds the subject whose subscribers get it, which is not its own. */
    static final int ADDRESSED = 1 << 3;

    /** Adds the client that sent it. */
    static final int NEW_SENDER = 1 << 4;

    /** It is from the client that was added last. */
    static final int SAME_SENDER = 1 << 5;

    /** Adds the far side of the leaf connection that it came by. */
    static final int FROM_LEAF = 1 << 6;

    private RouteFrames() {}
}
