package io.millrace.monitor;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.account.Account;
import io.millrace.config.AccountOptions;
import io.millrace.config.Export;
import io.millrace.config.Import;
import io.millrace.config.Mapping;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jwt.AccountClaims;
import io.millrace.jwt.Jwt;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The names of the accounts, or what one of them shares and has. */
final class Accountz {
    private Accountz() {}

    record Listing(
            String serverId,
            Timestamp now,
            String systemAccount,
            @OmitEmpty List<String> accounts,
            @OmitEmpty @Nullable Detail accountDetail) {}

    record Detail(
            String accountName,
            Timestamp updateTime,
            @OmitEmpty boolean isSystem,
            boolean expired,
            boolean complete,
            boolean jetstreamEnabled,
            long leafnodeConnections,
            long clientConnections,
            int subscriptions,
            @OmitEmpty Map<String, List<Target>> mappings,
            @OmitEmpty List<Offered> exports,
            @OmitEmpty List<Taken> imports,
            @OmitEmpty String jwt,
            @OmitEmpty String issuerKey,
            String nameTag,
            @OmitEmpty List<String> tags,
            SublistStats sublistStats) {}

    record Target(
            String subject, int weight, @OmitEmpty @Nullable String cluster) {}

    record Offered(
            String subject,
            String type,
            @OmitEmpty boolean tokenReq,
            @OmitEmpty String responseType,
            @OmitEmpty int accountTokenPosition,
            @OmitEmpty List<String> approvedAccounts) {}

    record Taken(
            String subject, String account, @OmitEmpty String to, String localSubject, String type, boolean share) {}

    record SublistStats(int numSubscriptions) {}

    static CompletableFuture<Report> report(MonitoredServer server, Query query) {
        String name = query.text("acc");
        return completedFuture(Report.ok(new Listing(
                server.info().id(),
                server.now(),
                server.accounts().system().name(),
                name.isEmpty()
                        ? server.accounts().defined().stream()
                                .map(Account::name)
                                .toList()
                        : List.of(),
                name.isEmpty() ? null : detail(server, name))));
    }

    static Detail detail(MonitoredServer server, String name) {
        Account account = server.accounts().find(name);
        AccountOptions options = account == null ? null : account.options();
        if (account == null || options == null) {
            throw new Query.BadOption("Account " + name + " does not exist");
        }
        Accstatz.Stat stat = Accstatz.of(server, account);
        Map<String, List<Target>> mappings = new LinkedHashMap<>();
        for (Mapping mapping : options.mappings()) {
            mappings.put(
                    mapping.source(),
                    mapping.destinations().stream()
                            .map(to -> new Target(to.subject(), to.weight(), to.cluster()))
                            .toList());
        }
        Jwt<AccountClaims> jwt = options.jwt();
        return new Detail(
                name,
                Timestamp.of(server.config().loadedAt()),
                account.equals(server.accounts().system()),
                jwt != null
                        && jwt.hasExpired(Instant.ofEpochSecond(0, server.now().epochNanos())),
                true,
                options.jetStream() != null && server.enabledJetStream() != null,
                stat.leafnodes(),
                stat.conns(),
                stat.numSubscriptions(),
                mappings,
                options.exports().stream().map(Accountz::describe).toList(),
                options.imports().stream().map(Accountz::describe).toList(),
                jwt == null ? "" : jwt.text(),
                jwt == null ? "" : jwt.issuer(),
                options.nameTag(),
                jwt == null ? List.of() : jwt.claims().tags(),
                new SublistStats(stat.numSubscriptions()));
    }

    private static Offered describe(Export export) {
        Set<String> approved = export.accounts();
        String responses = switch (export.responseType()) {
            case SINGLETON -> "Singleton";
            case STREAM -> "Stream";
            case CHUNKED -> "Chunked";
        };
        return new Offered(
                export.subject(),
                nameOf(export.kind()),
                approved != null && approved.isEmpty(),
                export.kind() == Export.Kind.SERVICE ? responses : "",
                export.accountTokenPosition(),
                approved == null ? List.of() : approved.stream().sorted().toList());
    }

    private static Taken describe(Import taken) {
        String to = taken.kind() == Export.Kind.SERVICE ? taken.localSubject() : "";
        return new Taken(
                taken.subject(), taken.account(), to, taken.localSubject(), nameOf(taken.kind()), taken.share());
    }

    private static String nameOf(Export.Kind kind) {
        return kind.name().toLowerCase(Locale.ROOT);
    }
}
