package io.millrace.cluster.meta;

/**
 * The versions of what servers send each other and put in replicated logs that this release can work with. A cluster
 * stays with its version until every server has a newer one, so releases can be rolled out one server at a time.
 */
public record Formats(int oldest, int newest) {
    static final int OLDEST = 1;

    public static final Formats OF_THIS_RELEASE = new Formats(OLDEST, 1);

    boolean include(int format) {
        return format >= oldest && format <= newest;
    }
}
