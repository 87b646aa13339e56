package io.millrace.cluster;

import static io.millrace.cluster.peer.Operation.NOTHING;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Operation;
import io.millrace.io.Futures;
import io.millrace.jetstream.api.ApiRequest;
import io.millrace.jetstream.api.Paged;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.model.AccountInfo;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The API that speaks of all of a cluster's streams. Any server answers, once its directory is up to date. */
final class ListingHandlers {
    private static final Operation<Operation.Nothing, AccountInfo> USAGE =
            Operation.of("usage", Operation.Nothing.class, AccountInfo.class);

    private final MetaGroup meta;
    private final Calls calls;
    private final StreamCalls streams;
    private final InfoHandlers infos;
    private final Supplier<AccountInfo> ownUsage;

    ListingHandlers(Wiring wiring, InfoHandlers infos, Supplier<AccountInfo> ownUsage) {
        this.meta = wiring.meta();
        this.calls = wiring.calls();
        this.streams = wiring.streams();
        this.infos = infos;
        this.ownUsage = ownUsage;
        calls.serve(USAGE, (origin, nothing) -> CompletableFuture.completedFuture(ownUsage.get()));
    }

    List<Route> routes() {
        return List.of(
                new Route("STREAM.NAMES", ResponseType.STREAM_NAMES, this::names),
                new Route("STREAM.LIST", ResponseType.STREAM_LIST, this::list),
                new Route("INFO", ResponseType.ACCOUNT_INFO, request -> accountInfo()));
    }

    private CompletableFuture<Paged<Assignment>> page(ApiRequest request, int limit) {
        Requests.StreamList body = request.body(Requests.StreamList.class);
        return meta.sync()
                .thenApply(synced -> Paged.of(meta.directory().capturing(body.subject()), body.offset(), limit));
    }

    private CompletableFuture<List<Object>> names(ApiRequest request) {
        return page(request, Replies.Page.NAMES_LIMIT)
                .thenApply(page -> List.of(
                        page.page(),
                        new Replies.StreamNames(
                                page.items().stream().map(Assignment::name).toList())));
    }

    private CompletableFuture<List<Object>> list(ApiRequest request) {
        return page(request, Replies.Page.LIST_LIMIT).thenCompose(page -> {
            List<String> missing = new ArrayList<>();
            Map<String, String> offline = new TreeMap<>();
            List<CompletableFuture<StreamInfo>> answers = page.items().stream()
                    .map(assignment -> streams.infoIfLed(assignment).exceptionally(failure -> {
                        missing.add(assignment.name());
                        if (StreamCalls.isRefusal(failure, ErrorCode.STREAM_OFFLINE_REASON)) {
                            String prefix =
                                    ErrorCode.STREAM_OFFLINE_REASON.error("").description();
                            offline.put(
                                    assignment.name(),
                                    String.valueOf(Futures.causeOf(failure).getMessage())
                                            .substring(prefix.length()));
                        }
                        return infos.withoutState(assignment);
                    }))
                    .toList();
            return Futures.all(answers)
                    .thenApply(all -> List.of(
                            page.page(),
                            new Replies.StreamInfos(all),
                            new Replies.Missing(missing.stream().sorted().toList()),
                            new Replies.Offline(offline)));
        });
    }

    private CompletableFuture<List<Object>> accountInfo() {
        return meta.sync()
                .thenCompose(synced -> Futures.all(meta.roster().names().stream()
                        .map(server -> calls.call(server, USAGE, NOTHING)
                                .handle((usage, failure) -> Optional.ofNullable(usage)))
                        .toList()))
                .thenApply(answers ->
                        List.of(sum(answers.stream().flatMap(Optional::stream).toList())));
    }

    private AccountInfo sum(List<AccountInfo> usages) {
        AccountInfo own = ownUsage.get();
        return new AccountInfo(
                usages.stream().mapToLong(AccountInfo::memory).sum(),
                usages.stream().mapToLong(AccountInfo::storage).sum(),
                Holdings.reserved(meta.directory().all(), StorageType.MEMORY),
                Holdings.reserved(meta.directory().all(), StorageType.FILE),
                meta.directory().all().size(),
                usages.stream().mapToInt(AccountInfo::consumers).sum(),
                own.limits(),
                own.domain(),
                new AccountInfo.ApiStats(
                        own.api().level(),
                        usages.stream().mapToLong(usage -> usage.api().total()).sum(),
                        usages.stream().mapToLong(usage -> usage.api().errors()).sum(),
                        0));
    }
}
