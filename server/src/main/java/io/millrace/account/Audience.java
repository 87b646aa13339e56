package io.millrace.account;

import io.millrace.protocol.Message;
import io.millrace.subject.Matches;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.ToIntFunction;

/**
 * The subscriptions that match a subject, laid out for one router: plain ones first, then each queue group, and in
 * each of these the remote ones last, those of leaf connections before those of routes. How to
 * reach each is worked out once, so that a sender does not read memory that the receiver's shard is writing.
 */
final class Audience extends Matches<Subscription> {
    private static final Comparator<Subscription> BY_QUEUE =
            Comparator.comparing(Subscription::queue, Comparator.nullsFirst(Comparator.naturalOrder()));

    private static final Comparator<Subscription> LAYOUT =
            BY_QUEUE.thenComparing(Subscription::isRemote).thenComparing(Subscription::isRouted);

    private final ToIntFunction<Subscription> chooseRoute;
    private int[] routes = new int[2];
    private int[] lastRounds = new int[2];
    private int[] groupEnds = new int[2];
    private int[] localEnds = new int[2];
    private int plainCount;
    private boolean anyFromLeaf;
    private int markCount;

    Audience(ToIntFunction<Subscription> chooseRoute) {
        this.chooseRoute = chooseRoute;
    }

    int plainCount() {
        return plainCount;
    }

    /** Not counting those that only mark a mapping. */
    int listenerCount() {
        return size() - markCount;
    }

    /** The index just past the group that starts at the given one. */
    int groupEnd(int groupStart) {
        return groupEnds[groupStart];
    }

    /** The index just past that group's members on this server. */
    int localEnd(int groupStart) {
        return localEnds[groupStart];
    }

    /** Whether the subscription is from the far side of the leaf connection that the message came by. */
    boolean leadsBack(int index, Message message) {
        String origin = anyFromLeaf ? message.leafOrigin() : null;
        return origin != null && origin.equals(get(index).leafOrigin());
    }

    int route(int index) {
        return routes[index];
    }

    /** True only the first time it is asked about a subscription in a round. Rounds are never 0. */
    boolean isFirstInRound(int index, int round) {
        if (lastRounds[index] == round) {
            return false;
        }
        lastRounds[index] = round;
        return true;
    }

    @Override
    protected void refilled() {
        int size = size();
        if (routes.length < size) {
            routes = Arrays.copyOf(routes, Math.max(size, 2 * routes.length));
            lastRounds = new int[routes.length];
            groupEnds = new int[routes.length];
            localEnds = new int[routes.length];
        }
        plainCount = 0;
        anyFromLeaf = false;
        markCount = 0;
        boolean anyRemote = false;
        boolean anyStream = false;
        for (int i = 0; i < size; i++) {
            plainCount += get(i).queue() == null ? 1 : 0;
            markCount += get(i).scope() == Subscription.Scope.MAPPED ? 1 : 0;
            anyRemote |= get(i).isRemote();
            anyFromLeaf |= get(i).leafOrigin() != null;
            anyStream |= get(i).isStream();
        }
        if (plainCount < size || anyRemote) {
            formGroups();
        }
        for (int i = 0; i < size; i++) {
            Subscription.Scope scope = get(i).scope();
            boolean needless = (anyStream && scope == Subscription.Scope.FALLBACK)
                    || (listenerCount() > 1 && scope == Subscription.Scope.LAST_RESORT)
                    || scope == Subscription.Scope.MAPPED;
            routes[i] = needless ? Router.SKIPPED : chooseRoute.applyAsInt(get(i));
            lastRounds[i] = 0;
        }
        if (anyRemote && anyStream) {
            keepNewestStream();
        }
        if (anyRemote) {
            heedLeafBarrier();
        }
    }

    private void heedLeafBarrier() {
        boolean barred = false;
        for (int i = 0; i < plainCount; i++) {
            if (!get(i).isRemote() && get(i).receiver().isLeafBarrier()) {
                barred = true;
                routes[i] = Router.SKIPPED;
            }
        }
        for (int i = 0; barred && i < size(); i++) {
            if (get(i).isRemote() && !get(i).isRouted()) {
                routes[i] = Router.SKIPPED;
            }
        }
    }

    /** Two servers claim a stream while one has yet to learn that it is deposed. Both might store the message. */
    private void keepNewestStream() {
        int newest = -1;
        for (int i = 0; i < plainCount; i++) {
            if (get(i).isStream() && routes[i] != Router.SKIPPED) {
                boolean isNewer = newest < 0 || get(i).number() > get(newest).number();
                if (newest >= 0) {
                    routes[isNewer ? newest : i] = Router.SKIPPED;
                }
                newest = isNewer ? i : newest;
            }
        }
    }

    private void formGroups() {
        sort(LAYOUT);
        int start = plainCount;
        for (int i = start + 1; i <= size(); i++) {
            if (i == size() || BY_QUEUE.compare(get(start), get(i)) != 0) {
                groupEnds[start] = i;
                int localEnd = i;
                while (localEnd > start && get(localEnd - 1).isRemote()) {
                    localEnd--;
                }
                localEnds[start] = localEnd;
                start = i;
            }
        }
    }
}
