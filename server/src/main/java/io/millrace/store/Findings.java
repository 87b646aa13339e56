package io.millrace.store;

import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The damage that has been found since the store was opened. Any thread may add to it, which also logs it. */
public final class Findings {
    private static final Logger LOG = LoggerFactory.getLogger(Findings.class);
    private static final int MAX_KEPT = 10_000;

    private final List<Finding> found = new ArrayList<>();

    /**
     * One piece of damage.
     *
     * @param stream empty if it concerns the store as a whole
     * @param mendable whether the store makes it good by itself, with nothing lost
     */
    public record Finding(String stream, String problem, boolean mendable) {}

    public synchronized List<Finding> all() {
        return List.copyOf(found);
    }

    void mendable(String stream, String problem) {
        LOG.warn("{}{}", label(stream), problem);
        keep(new Finding(stream, problem, true));
    }

    void loss(String stream, String problem) {
        LOG.error("{}{}", label(stream), problem);
        keep(new Finding(stream, problem, false));
    }

    private synchronized void keep(Finding finding) {
        if (found.size() < MAX_KEPT) {
            found.add(finding);
        }
    }

    private static String label(String stream) {
        return stream.isEmpty() ? "" : "Stream '" + stream + "': ";
    }
}
