package io.millrace.cluster;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.Formats;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.Roster;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Operation;
import io.millrace.config.AccountOptions;
import io.millrace.io.Futures;
import io.millrace.jetstream.api.ApiRequest;
import io.millrace.jetstream.api.Paged;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.api.Tenant;
import io.millrace.jetstream.model.AccountInfo;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamTally;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** The API that speaks of all of an account's streams. Any server answers, once its directory is up to date. */
final class ListingHandlers {
    private static final Operation<AccountName, AccountInfo> USAGE =
            Operation.of("usage", AccountName.class, AccountInfo.class);

    private final MetaGroup meta;
    private final Calls calls;
    private final StreamCalls streams;
    private final InfoHandlers infos;

    ListingHandlers(Wiring wiring, InfoHandlers infos) {
        this.meta = wiring.meta();
        this.calls = wiring.calls();
        this.streams = wiring.streams();
        this.infos = infos;

        calls.serve(USAGE, (origin, named) -> {
            Tenant tenant = wiring.tenants().find(named.account());
            if (tenant == null) {
                throw ErrorCode.NO_ACCOUNT.exception();
            }
            return CompletableFuture.completedFuture(tenant.usage());
        });
    }

    List<Route> routes() {
        return List.of(
                new Route("STREAM.NAMES", ResponseType.STREAM_NAMES, this::names),
                new Route("STREAM.LIST", ResponseType.STREAM_LIST, this::list),
                new Route("INFO", ResponseType.ACCOUNT_INFO, request -> accountInfo(request.tenant())));
    }

    private CompletableFuture<Paged<Assignment>> page(ApiRequest request, int limit) {
        Requests.StreamList body = request.body(Requests.StreamList.class);
        return meta.sync()
                .thenApply(synced -> Paged.of(
                        meta.directory().capturing(request.tenant().name(), body.subject()), body.offset(), limit));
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

    private CompletableFuture<List<Object>> accountInfo(Tenant tenant) {
        return meta.sync()
                .thenCompose(synced -> Futures.all(meta.roster().all().stream()
                        .map(Roster.Status::server)
                        // One that knows no accounts would answer for $G.
                        .filter(server -> server.newestFormat() >= Formats.ACCOUNTS
                                || tenant.name().equals(AccountOptions.GLOBAL))
                        .map(server -> calls.call(server.name(), USAGE, new AccountName(tenant.name()))
                                .handle((usage, failure) -> Optional.ofNullable(usage)))
                        .toList()))
                .thenApply(answers -> List.of(tenant.report(
                        StreamTally.of(meta.directory().configsOf(tenant.name())),
                        answers.stream().flatMap(Optional::stream).toList())));
    }
}
