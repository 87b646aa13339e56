package io.millrace.jetstream.api;

import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.stream.DeadLetterRule;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** On a server that stands alone, the catalogs have every stream. */
record LocalNeighbours(Tenants tenants) implements Neighbours {
    @Override
    public @Nullable StreamConfig configOf(StreamName stream) {
        return catalogOf(stream.account()).configOf(stream.name());
    }

    @Override
    public List<StreamConfig> capturing(String account, String filter) {
        return catalogOf(account).capturing(filter).stream()
                .map(StreamHandle::config)
                .toList();
    }

    @Override
    public Set<String> copiersOf(StreamName origin) {
        return catalogOf(origin.account()).copiersOf(origin.name());
    }

    @Override
    public CompletableFuture<List<DeadLetterRule>> deadLetterRulesOf(StreamName stream) {
        return catalogOf(stream.account()).named(stream.name()).read(DeadLetterRule::allOf);
    }

    private Catalog catalogOf(String account) {
        return tenants.of(account).catalog();
    }
}
