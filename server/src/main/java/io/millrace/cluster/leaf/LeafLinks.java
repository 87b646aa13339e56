package io.millrace.cluster.leaf;

import io.millrace.account.Account;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A server's leaf connections that have joined an account. Any thread may use it. */
final class LeafLinks {
    private static final class Joined {
        final InterestLedger ledger = new InterestLedger();
        final Set<LeafLink> links = new LinkedHashSet<>();
    }

    private final Map<Account, Joined> byAccount = new LinkedHashMap<>();

    volatile @Nullable LeafWatcher watcher;

    /**
     * Returns null if the account has as many as it may. An earlier connection that was accepted from the same peer
     * is closed, since the peer has given up on it.
     */
    synchronized @Nullable InterestLedger join(LeafLink link, long most) {
        Joined joined = byAccount.get(link.account);
        Set<LeafLink> others = joined == null ? new HashSet<>() : joined.links;
        for (LeafLink earlier : List.copyOf(others)) {
            if (link.wire.isAccepted() && earlier.wire.isAccepted() && earlier.peer.equals(link.peer)) {
                others.remove(earlier);
                earlier.wire.shard().execute(() -> earlier.wire.fail("Duplicate Remote LeafNode Connection"));
            }
        }
        if (others.stream().filter(other -> other.wire.isAccepted()).count() >= most) {
            return null;
        }
        if (joined == null) {
            joined = new Joined();
            byAccount.put(link.account, joined);
            link.account.observe(joined.ledger::changed);
        }
        joined.links.add(link);
        return joined.ledger;
    }

    synchronized void leave(LeafLink link) {
        Joined joined = byAccount.get(link.account);
        if (joined != null) {
            joined.links.remove(link);
            if (joined.links.isEmpty()) {
                byAccount.remove(link.account);
                link.account.observe(null);
            }
        }
    }

    synchronized List<LeafLink> all() {
        return byAccount.values().stream()
                .flatMap(joined -> joined.links.stream())
                .toList();
    }
}
