package io.millrace.account;

import io.millrace.config.Mapping;
import io.millrace.config.Mapping.Destination;
import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.subject.Matches;
import io.millrace.subject.SubjectMatcher;
import io.millrace.subject.SubjectTransform;
import io.millrace.subject.SubjectTree;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An account's subject mappings, as they apply in this cluster. Each shard uses only its own part. */
final class Mappings {
    private static final int ALL = 100;

    private static final class Rule {
        final int order;
        final String source;
        final List<Destination> destinations;

        /** Naming the source as a destination means that the share which no destination has is lost. */
        final boolean losesTheRest;

        /** By shard and destination, compiled at first use. */
        final @Nullable SubjectTransform[][] transforms;

        Rule(int order, Mapping mapping, String cluster, int shardCount) {
            List<Destination> own = mapping.destinations().stream()
                    .filter(each -> cluster.equals(each.cluster()))
                    .toList();
            this.order = order;
            this.source = mapping.source();
            this.destinations = own.isEmpty()
                    ? mapping.destinations().stream()
                            .filter(each -> each.cluster() == null)
                            .toList()
                    : own;
            this.losesTheRest =
                    destinations.stream().anyMatch(each -> each.subject().equals(source));
            this.transforms = new SubjectTransform[shardCount][destinations.size()];
        }

        SubjectTransform transform(Shard shard, int destination) {
            SubjectTransform transform = transforms[shard.index()][destination];
            if (transform == null) {
                transform = SubjectTransform.of(
                        source, destinations.get(destination).subject());
                transforms[shard.index()][destination] = transform;
            }
            return transform;
        }
    }

    private final List<Mapping> mappings;
    private final Mailboxes mailboxes;
    private final SubjectTree<Rule> rules = new SubjectTree<>();
    private final List<SubjectMatcher<Rule>> matchers;

    /** The mappings must be valid. Of several that match a subject, the first applies. */
    Mappings(List<Mapping> mappings, String cluster, Mailboxes mailboxes) {
        this.mappings = mappings;
        this.mailboxes = mailboxes;
        for (int i = 0; i < mappings.size(); i++) {
            rules.add(mappings.get(i).source(), new Rule(i, mappings.get(i), cluster, mailboxes.count()));
        }
        matchers = Stream.generate(rules::newMatcher).limit(mailboxes.count()).toList();
    }

    List<Subscription> markSourcesIn(Account account) {
        Signpost owner = new Signpost(mailboxes.anyShard());
        return mappings.stream()
                .map(mapping -> account.subscribeAs(Subscription.Scope.MAPPED, Slice.of(mapping.source()), owner))
                .toList();
    }

    boolean covers(Slice subject, Shard shard) {
        return !matchers.get(shard.index()).match(subject).isEmpty();
    }

    /** See {@link Account#map}. */
    boolean apply(Slice subject, ByteSink room, Shard shard) {
        Matches<Rule> matches = matchers.get(shard.index()).match(subject);
        if (matches.isEmpty()) {
            return true;
        }
        Rule rule = matches.get(0);
        for (int i = 1; i < matches.size(); i++) {
            rule = matches.get(i).order < rule.order ? matches.get(i) : rule;
        }
        int lot = mailboxes.of(shard).random.nextInt(ALL);
        for (int i = 0; i < rule.destinations.size(); i++) {
            lot -= rule.destinations.get(i).weight();
            if (lot < 0) {
                if (rule.transform(shard, i).apply(subject, room.clear())) {
                    room.viewIn(subject);
                }
                return true;
            }
        }
        return !rule.losesTheRest;
    }
}
