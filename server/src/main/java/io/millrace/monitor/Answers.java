package io.millrace.monitor;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.millrace.account.Account;
import io.millrace.auth.Grant;
import io.millrace.cluster.leaf.LeafNodes;
import io.millrace.config.ConfigException;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.net.ClientReport;
import io.millrace.net.Clients;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What each request of the system account is answered with. An empty answer is not sent. Runs on the worker. */
final class Answers {
    private static final Logger LOG = LoggerFactory.getLogger(Answers.class);
    private static final int BAD_REQUEST = 400;
    private static final int FORBIDDEN = 403;
    private static final int FAILED = 500;
    private static final int TIMEOUT_SECONDS = 10;
    private static final CompletableFuture<Optional<Object>> SILENCE = completedFuture(Optional.empty());

    private final MonitoredServer server;
    private final Shard shard;

    record Reply(
            Signature server,
            @OmitEmpty @Nullable Object data,
            @OmitEmpty @Nullable Failure error) {}

    record Failure(int code, String description) {}

    record Identity(String name, String host, String id) {}

    record Probed(@JsonUnwrapped Object verdict, int statusCode) {}

    Answers(MonitoredServer server, Shard shard) {
        this.shard = shard;
        this.server = server;
    }

    /** It never fails. */
    CompletableFuture<Optional<Object>> to(Account asker, Message request) {
        CompletableFuture<Optional<Object>> answer =
                completedFuture(request).thenCompose(unused -> route(asker, request));
        // Most answers are made by the time this runs, and then the timer's thread is not woken.
        server.worker().execute(() -> {
            var unused = answer.orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS);
        });
        return answer.exceptionally(this::failed);
    }

    private CompletableFuture<Optional<Object>> route(Account asker, Message request) {
        if (request.subject().toString().equals(SystemService.COUNT_EVERYWHERE)) {
            return SubscriberCount.of(request.payload().toString(), server, shard)
                    .thenApply(Optional::of);
        }
        if (request.subject().toString().equals(SystemService.CHECKUP_EVERYWHERE)) {
            return checkups(asker, request.sender(), RequestBody.read(request.payload()));
        }
        // The other subscriptions admit $SYS.REQ.<kind>.<target> and at most one token more.
        List<String> tokens = List.of(request.subject().toString().split("\\.", -1));
        String kind = tokens.get(2);
        if (kind.equals("USER")) {
            return userInfo(asker, request.sender());
        }
        String target = tokens.get(3);
        String name = tokens.size() > 4 ? tokens.get(4) : "STATSZ";
        Query query = RequestBody.read(request.payload());
        if (!RequestBody.selects(query, server)) {
            return SILENCE;
        } else if (!asker.equals(server.accounts().system())) {
            return aboutAccount(asker.name(), name, query);
        } else if (kind.equals("SERVER")) {
            return aboutServer(name, query);
        } else if (tokens.size() == 4) {
            return Subsz.countReached(server, query).thenApply(Optional::of);
        }
        return target.equals("PING") && name.equals("STATZ")
                ? data(Accstatz.report(server, query))
                : aboutAccount(target, name, query);
    }

    private CompletableFuture<Optional<Object>> aboutServer(String name, Query query) {
        Clients clients = server.clients().clients();
        return switch (name) {
            case "IDZ" ->
                bare(new Identity(
                        server.info().name(),
                        server.options().client().host(),
                        server.info().id()));
            case "STATSZ" ->
                Statsz.of(server).thenCompose(stats -> bare(new Events.Heartbeat(Signature.next(server), stats)));
            case "HEALTHZ" ->
                Health.report(server, query).thenApply(report -> reply(new Probed(report.body(), report.status())));
            case "CHECKUP" -> Checkups.here(server, query).thenApply(this::reply);
            case "RELOAD" ->
                CompletableFuture.supplyAsync(this::reload, server.worker().sideBySide());
            case "KICK" -> kick(query.id("cid"));
            case "LDM" -> clients.askToMove(query.id("cid")).thenApply(found -> done(found, "no such client id"));
            default ->
                data(Endpoint.named(name.toLowerCase(Locale.ROOT)).reporter().apply(server, query));
        };
    }

    /** Whatever account the request names, it is replaced. */
    private CompletableFuture<Optional<Object>> aboutAccount(String accountName, String name, Query asked) {
        Query query = asked.with("acc", accountName);
        Account account = server.accounts().find(accountName);
        boolean isInUse = account != null && Accstatz.of(server, account).totalConns() > 0;
        return switch (name) {
            case "SUBSZ" -> data(Subsz.report(server, query.with("subs", "true")));
            case "INFO" -> completedFuture(reply(Accountz.detail(server, accountName)));
            case "JSZ" ->
                account == null
                        ? refusal("account " + Json.quote(accountName) + " not found")
                        : jetStreamOf(accountName, query);
            case "STATZ" ->
                isInUse || (account != null && query.flag("unused"))
                        ? data(Accstatz.report(server, query.with("accounts", accountName)))
                        : SILENCE;
            case "CONNS" -> account != null && isInUse ? bare(Events.connectionsOf(server, account)) : SILENCE;
            default ->
                data(Endpoint.named(name.toLowerCase(Locale.ROOT)).reporter().apply(server, query));
        };
    }

    private CompletableFuture<Optional<Object>> jetStreamOf(String account, Query query) {
        return Jsz.report(server, query).thenCompose(report -> {
            List<Jsz.AccountDetail> details = ((Jsz.Totals) report.body()).accountDetails();
            return details.isEmpty()
                    ? refusal("account " + Json.quote(account) + " not jetstream enabled")
                    : completedFuture(reply(details.get(0)));
        });
    }

    /** A request that came through an import, or from a leaf node, is not of a client of this account and server. */
    private CompletableFuture<Optional<Grant>> grantOf(Account asker, @Nullable ClientIdentity sender) {
        if (sender == null) {
            return completedFuture(Optional.empty());
        }
        return server.clients()
                .clients()
                .report(sender.id(), false)
                .thenApply(found -> found.stream()
                        .filter(client -> client.identity().equals(sender))
                        .findFirst()
                        .map(ClientReport::grant)
                        .filter(grant -> grant.account().equals(asker)));
    }

    private CompletableFuture<Optional<Object>> userInfo(Account asker, @Nullable ClientIdentity sender) {
        return grantOf(asker, sender)
                .thenApply(found -> found.flatMap(grant -> reply(UserInfo.of(grant, server.now()))));
    }

    private CompletableFuture<Optional<Object>> checkups(Account asker, @Nullable ClientIdentity sender, Query query) {
        List<String> rights = Checkups.rightsNeededIn(asker, server);
        return grantOf(asker, sender)
                .thenComposeAsync(
                        found -> found.filter(grant -> rights.stream().allMatch(grant.rules()::mayPublishAll))
                                .map(grant -> Checkups.round(grant, query, server, shard)
                                        .thenApply(Optional::<Object>of))
                                .orElseGet(() -> completedFuture(error(
                                        FORBIDDEN,
                                        "a checkup is for the account's own clients that may publish to "
                                                + String.join(" and ", rights)))),
                        server.worker());
    }

    private CompletableFuture<Optional<Object>> kick(long id) {
        LeafNodes leaves = server.leaves().get();
        return leaves != null && leaves.kick(id)
                ? completedFuture(reply(null))
                : server.clients().clients().kick(id).thenApply(found -> done(found, "no such client or leafnode id"));
    }

    private Optional<Object> reload() {
        try {
            server.config().reload();
            server.options().notices().forEach(notice -> LOG.warn("{}", notice));
            LOG.info("Reloaded server configuration");
            return reply(null);
        } catch (IOException | ConfigException | InvalidPathException e) {
            LOG.error("Failed to reload server configuration, and nothing has changed: {}", e.getMessage());
            return error(FAILED, String.valueOf(e.getMessage()));
        }
    }

    private Optional<Object> done(List<ClientReport> found, String ifNone) {
        return found.isEmpty() ? error(FAILED, ifNone) : reply(null);
    }

    private Optional<Object> failed(Throwable failure) {
        Throwable cause = Futures.causeOf(failure);
        String text = String.valueOf(cause.getMessage());
        if (cause instanceof Query.BadOption bad) {
            return bad.rulesThisServerOut() ? Optional.empty() : error(bad.isMalformed() ? BAD_REQUEST : FAILED, text);
        } else if (cause instanceof ApiException) {
            return error(BAD_REQUEST, text);
        } else if (cause instanceof TimeoutException) {
            return error(FAILED, "the report took too long");
        }
        LOG.error("Could not make a monitoring report", cause);
        return error(FAILED, "internal error");
    }

    private CompletableFuture<Optional<Object>> data(CompletableFuture<Report> report) {
        return report.thenApply(made -> reply(made.body()));
    }

    private static CompletableFuture<Optional<Object>> bare(Object body) {
        return completedFuture(Optional.of(body));
    }

    private CompletableFuture<Optional<Object>> refusal(String description) {
        return completedFuture(error(FAILED, description));
    }

    private Optional<Object> reply(@Nullable Object data) {
        return Optional.of(new Reply(Signature.next(server), data, null));
    }

    private Optional<Object> error(int code, String description) {
        return Optional.of(new Reply(Signature.next(server), null, new Failure(code, description)));
    }
}
