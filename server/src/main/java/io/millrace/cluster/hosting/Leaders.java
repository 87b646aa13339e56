package io.millrace.cluster.hosting;

import static io.millrace.cluster.peer.Operation.NOTHING;

import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Links;
import io.millrace.cluster.peer.Operation;
import io.millrace.io.Shard;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Which server serves each stream, as the servers say of themselves. It belongs to the first shard. */
public final class Leaders implements Links.Watcher {
    private static final Operation<News, Operation.Nothing> LEADS =
            Operation.of("leads", News.class, Operation.Nothing.class);
    private static final Comparator<Claim> OLDEST_FIRST =
            Comparator.comparingLong(Claim::generation).thenComparingInt(Claim::term);

    /** Generation 0 takes an earlier claim back. */
    record Claim(long id, long generation, int term) {}

    /** With {@code isAll}, the server's earlier claims no longer hold. */
    record News(boolean isAll, List<Claim> claims) {}

    private final Links links;
    private final Calls calls;
    private final Shard shard;
    /** By server, then by stream. A deposed leader that is cut off goes on claiming for a while. */
    private final Map<String, Map<Long, Claim>> claims = new TreeMap<>();

    private final List<LongConsumer> listeners = new ArrayList<>();
    private List<Claim> untold = new ArrayList<>();

    public Leaders(Links links, Calls calls, Shard shard) {
        this.links = links;
        this.calls = calls;
        this.shard = shard;
        links.watch(this);
        calls.serve(LEADS, (server, news) -> {
            if (links.reaches(server)) {
                take(server, news);
            }
            return CompletableFuture.completedFuture(NOTHING);
        });
    }

    public @Nullable String of(long id) {
        String leader = null;
        Claim newest = null;
        for (Map.Entry<String, Map<Long, Claim>> server : claims.entrySet()) {
            Claim claim = server.getValue().get(id);
            if (claim != null && (newest == null || OLDEST_FIRST.compare(claim, newest) > 0)) {
                newest = claim;
                leader = server.getKey();
            }
        }
        return leader;
    }

    /** The listener is given the id of each stream whose leader may have changed. */
    public void onChange(LongConsumer listener) {
        listeners.add(listener);
    }

    void claim(long id, long generation, int term) {
        announce(new Claim(id, generation, term));
    }

    void resign(long id) {
        announce(new Claim(id, 0, 0));
    }

    private void announce(Claim claim) {
        take(links.self(), new News(false, List.of(claim)));
        if (untold.isEmpty()) {
            shard.atEndOfTurn(Shard.Phase.WORK, this::tell);
        }
        untold.add(claim);
    }

    private void tell() {
        News news = new News(false, untold);
        untold = new ArrayList<>();
        links.servers().forEach(server -> calls.tell(server, LEADS, news));
    }

    private void take(String server, News news) {
        if (news.isAll) {
            lost(server);
        }
        Map<Long, Claim> known = claims.computeIfAbsent(server, added -> new HashMap<>());
        for (Claim claim : news.claims) {
            known.compute(claim.id, (id, earlier) -> claim.generation == 0 ? null : claim);
            listeners.forEach(listener -> listener.accept(claim.id));
        }
    }

    @Override
    public void found(String server) {
        List<Claim> own =
                List.copyOf(claims.getOrDefault(links.self(), Map.of()).values());
        calls.tell(server, LEADS, new News(true, own));
    }

    @Override
    public void lost(String server) {
        Map<Long, Claim> gone = claims.remove(server);
        if (gone != null) {
            gone.keySet().forEach(id -> listeners.forEach(listener -> listener.accept(id)));
        }
    }
}
