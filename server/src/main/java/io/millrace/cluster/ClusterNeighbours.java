package io.millrace.cluster;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.peer.Operation;
import io.millrace.jetstream.api.Neighbours;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.stream.DeadLetterRule;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** In a cluster, the metadata has the streams' configs, and each stream's leader its consumers. */
final class ClusterNeighbours implements Neighbours {
    private static final Operation<RulesWanted, Rules> RULES =
            Operation.of("dead-letter-rules", RulesWanted.class, Rules.class);

    record RulesWanted(long id) {}

    record Rules(List<DeadLetterRule> rules) {}

    private final MetaGroup meta;
    private final StreamCalls streams;

    ClusterNeighbours(Wiring wiring) {
        this.meta = wiring.meta();
        this.streams = wiring.streams();
        wiring.calls()
                .serve(
                        RULES,
                        (origin, wanted) ->
                                streams.served(wanted.id).glance(stream -> new Rules(DeadLetterRule.allOf(stream))));
    }

    @Override
    public @Nullable StreamConfig configOf(StreamName stream) {
        return meta.directory().configOf(stream);
    }

    @Override
    public List<StreamConfig> capturing(String account, String filter) {
        return meta.directory().capturing(account, filter).stream()
                .map(Assignment::config)
                .toList();
    }

    @Override
    public Set<String> copiersOf(StreamName origin) {
        return meta.directory().copiersOf(origin);
    }

    @Override
    public CompletableFuture<List<DeadLetterRule>> deadLetterRulesOf(StreamName stream) {
        return streams.call(stream, RULES, RulesWanted::new).thenApply(Rules::rules);
    }
}
