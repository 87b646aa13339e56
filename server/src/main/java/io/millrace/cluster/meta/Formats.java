package io.millrace.cluster.meta;

/**
 * The versions of what servers send each other and put in replicated logs that this release can work with. A cluster
 * stays with its version until every server has a newer one, so releases can be rolled out one server at a time.
 */
public record Formats(int oldest, int newest) {
    static final int OLDEST = 1;

    /** From this one on, assignments and calls name an account. An earlier release would take them all for {@code $G}'s. */
    public static final int ACCOUNTS = 2;

    /** From this one on, logs may hold the commands of dead letters, of order by key, of deletions and of parcels. */
    public static final int CONSUMER_OPTIONS = 3;

    public static final Formats OF_THIS_RELEASE = new Formats(OLDEST, CONSUMER_OPTIONS);

    boolean include(int format) {
        return format >= oldest && format <= newest;
    }
}
