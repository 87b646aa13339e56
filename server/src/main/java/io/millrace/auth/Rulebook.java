package io.millrace.auth;

import io.millrace.config.Permissions;
import io.millrace.io.Slice;
import io.millrace.subject.SubjectTree;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Permissions, filed by subject. It never changes, and is shared by a user's connections on any thread. */
public final class Rulebook {
    /** {@code queue} is a filter for queue groups, or null for a rule that holds in and outside them. */
    record Rule(boolean denies, String filter, @Nullable String queue) {
        boolean concerns(@Nullable String group) {
            return queue == null || (group != null && (queue.equals(group) || Subjects.matches(queue, group)));
        }
    }

    final SubjectTree<Rule> publishing = new SubjectTree<>();
    final SubjectTree<Rule> subscribing = new SubjectTree<>();

    private final Permissions permissions;

    private Rulebook(Permissions permissions) {
        this.permissions = permissions;
        file(permissions.publish(), publishing);
        file(permissions.subscribe(), subscribing);
    }

    /** Each subject in them must be a valid filter. */
    public static Rulebook of(Permissions permissions) {
        return new Rulebook(permissions);
    }

    private static void file(Permissions.Rules rules, SubjectTree<Rule> tree) {
        if (rules.allow() != null) {
            rules.allow().forEach(text -> file(false, text, tree));
        }
        rules.deny().forEach(text -> file(true, text, tree));
    }

    private static void file(boolean denies, String text, SubjectTree<Rule> tree) {
        String[] words = text.split(" ", 2);
        tree.add(words[0], new Rule(denies, words[0], words.length > 1 ? words[1] : null));
    }

    public Permissions permissions() {
        return permissions;
    }

    /** Whether the rules cover all that the filter does. {@link Clearance} is quicker for one connection's messages. */
    public boolean mayPublishAll(String filter) {
        List<Rule> rules = overlapping(publishing, Slice.of(filter));
        return rules.stream().noneMatch(Rule::denies)
                && (permissions.publish().allow() == null
                        || rules.stream().anyMatch(rule -> Subjects.isSubset(filter, rule.filter)));
    }

    public boolean maySubscribe(Slice filter, @Nullable String queue) {
        List<Rule> covering = overlapping(subscribing, filter);
        covering.removeIf(rule -> !Subjects.isSubset(filter, Slice.of(rule.filter)));
        if (covering.stream().anyMatch(rule -> rule.denies && rule.concerns(queue))) {
            return false;
        }
        // Naming queue groups for a subject rules out the others, whatever wider rule there is.
        boolean namesQueues = queue != null && covering.stream().anyMatch(rule -> !rule.denies && rule.queue != null);
        return permissions.subscribe().allow() == null
                || covering.stream()
                        .anyMatch(rule -> !rule.denies && rule.concerns(queue) && (!namesQueues || rule.queue != null));
    }

    /** Whether a subscription that is allowed still matches subjects that are denied. */
    public boolean needsScreening(Slice filter, @Nullable String queue) {
        return overlapping(subscribing, filter).stream().anyMatch(rule -> rule.denies && rule.concerns(queue));
    }

    private static List<Rule> overlapping(SubjectTree<Rule> tree, Slice filter) {
        List<Rule> rules = new ArrayList<>(0);
        if (!tree.isEmpty()) {
            tree.forEachOverlapping(filter, rules::add);
        }
        return rules;
    }
}
