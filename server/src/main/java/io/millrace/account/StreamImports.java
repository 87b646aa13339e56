package io.millrace.account;

import io.millrace.account.Subscription.Scope;
import io.millrace.io.Slice;
import io.millrace.subject.Renaming;
import io.millrace.subject.SubjectTree;
import io.millrace.subject.Subjects;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The streams that one account imports. Each of its subscriptions that an import can feed has a {@link Shadow} in the
 * exporting account, so routes, leaf nodes and push consumers there see the interest as any other. Any thread may use it.
 */
final class StreamImports {
    /** What the server serves in an account is for that account's clients, however wide an import is. */
    private static final List<Slice> SERVED = Stream.of(
                    "$JS.API.>", "$JS.*.API.>", "$JS.ACK.>", "$JS.FC.>", "$JSC.>", "$SYS.>", "_R_.>")
            .map(Slice::of)
            .toList();

    /** One import. */
    static final class Feed {
        final Account exporter;
        final Renaming toExporter;
        final Renaming toImporter;
        final boolean allowsTrace;

        /** By the importing account's subscription. */
        private final Map<Subscription, Subscription> shadows = new HashMap<>();

        /** For each shard, made at first use there. */
        final @Nullable Passage[] passagesToClients;

        private Feed(Account exporter, Renaming toExporter, boolean allowsTrace, int shardCount) {
            this.passagesToClients = new Passage[shardCount];
            this.exporter = exporter;
            this.toExporter = toExporter;
            this.toImporter = toExporter.reversed();
            this.allowsTrace = allowsTrace;
        }
    }

    private final Account importer;
    private final int shardCount;
    private final SubjectTree<Feed> feeds = new SubjectTree<>();

    StreamImports(Account importer, int shardCount) {
        this.shardCount = shardCount;
        this.importer = importer;
    }

    /** Returns what ends the import. */
    synchronized Runnable begin(Account exporter, Renaming toExporter, boolean allowsTrace) {
        Feed feed = new Feed(exporter, toExporter, allowsTrace, shardCount);
        feeds.add(toExporter.source(), feed);
        importer.overlapping(toExporter.source()).forEach(subscription -> cast(feed, subscription));
        return () -> end(feed);
    }

    synchronized void added(Subscription subscription) {
        forFeedsOf(subscription, feed -> cast(feed, subscription));
    }

    synchronized void removed(Subscription subscription) {
        forFeedsOf(subscription, feed -> {
            Subscription shadow = feed.shadows.remove(subscription);
            if (shadow != null) {
                feed.exporter.unsubscribe(shadow);
            }
        });
    }

    synchronized void withdrawn(Subscription subscription) {
        forFeedsOf(subscription, feed -> {
            Subscription shadow = feed.shadows.get(subscription);
            if (shadow != null) {
                feed.exporter.withdraw(shadow);
            }
        });
    }

    private synchronized void end(Feed feed) {
        feeds.remove(feed.toExporter.source(), feed);
        feed.shadows.values().forEach(feed.exporter::unsubscribe);
        feed.shadows.clear();
    }

    private void forFeedsOf(Subscription subscription, Consumer<Feed> action) {
        feeds.forEachOverlapping(subscription.filter(), action);
    }

    private static void cast(Feed feed, Subscription original) {
        Slice filter = isFed(original) ? feed.toExporter.applyToFilter(original.filter()) : null;
        if (filter != null && !feed.shadows.containsKey(original)) {
            // Where each server has such a subscription of its own, each has its own shadow.
            Scope scope = original.scope() == Scope.LOCAL || original.isFromHub() ? Scope.LOCAL : Scope.CLUSTER;
            // It is no stream's in the exporting account, where only one stream may take a subject.
            Subscription shadow = new Subscription(
                    feed.exporter,
                    filter.toBytes(),
                    original.queue(),
                    original.sid(),
                    original.receiver(),
                    scope,
                    false);
            shadow.shadow = new Shadow(original, feed);
            feed.shadows.put(original, feed.exporter.add(shadow));
        }
    }

    /** Another server casts the shadows of its own subscriptions. A shadow has none: a stream is not passed on. */
    private static boolean isFed(Subscription subscription) {
        boolean takesMessages = switch (subscription.scope()) {
            case REMOTE, IMPORT, MAPPED, FALLBACK, LAST_RESORT -> false;
            default -> subscription.isActive() && !subscription.isShadow();
        };
        return takesMessages
                && (subscription.receiver().isClient()
                        || subscription.isStream()
                        || SERVED.stream().noneMatch(served -> Subjects.isSubset(subscription.filter(), served)));
    }
}
