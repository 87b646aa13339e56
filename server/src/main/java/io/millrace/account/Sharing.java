package io.millrace.account;

import io.millrace.config.AccountOptions;
import io.millrace.config.Export;
import io.millrace.config.Import;
import io.millrace.config.Mapping;
import io.millrace.subject.Renaming;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the imports and mappings in force in step with the accounts' options. What a change leaves as it was goes on
 * undisturbed. Used under the lock of {@link Accounts}.
 */
final class Sharing {
    private static final Logger LOG = LoggerFactory.getLogger(Sharing.class);

    /** An import that an export admits. Of a service's export it has the terms; a stream's has none. */
    private record Agreement(Import wanted, ServiceImport.@Nullable Terms terms) {}

    /** What is in force for one account. */
    private static final class Arrangements {
        final Map<Agreement, Runnable> endings = new HashMap<>();
        Set<String> exporters = Set.of();
        List<Mapping> mapped = List.of();
        List<Subscription> marks = List.of();
    }

    private final Accounts accounts;
    private final Mailboxes mailboxes;
    private final RequestInfo.Place place;
    private final ReplyRoom[] rooms;
    private final Map<Account, Arrangements> byAccount = new HashMap<>();
    private final Map<String, Set<Account>> importersOf = new HashMap<>();

    Sharing(Accounts accounts, Mailboxes mailboxes, String serverName, String clusterName) {
        this.accounts = accounts;
        this.mailboxes = mailboxes;
        this.place = new RequestInfo.Place(serverName, clusterName);
        this.rooms = ReplyRoom.forShards(mailboxes.count());
    }

    void follow(List<Account> changed) {
        Set<Account> affected = new LinkedHashSet<>(changed);
        changed.forEach(account -> affected.addAll(importersOf.getOrDefault(account.name(), Set.of())));
        for (Account account : affected) {
            AccountOptions options = account.options();
            Arrangements inForce = byAccount.computeIfAbsent(account, added -> new Arrangements());
            settleImports(account, inForce, options == null ? List.of() : options.imports());
            settleMappings(account, inForce, options == null ? List.of() : options.mappings());
        }
    }

    private void settleImports(Account importer, Arrangements inForce, List<Import> imports) {
        inForce.exporters.forEach(name -> importers(name).remove(importer));
        inForce.exporters = imports.stream().map(Import::account).collect(Collectors.toSet());
        inForce.exporters.forEach(name -> importers(name).add(importer));

        Map<Agreement, Account> agreed = new LinkedHashMap<>();
        for (Import wanted : imports) {
            Account exporter = accounts.find(wanted.account());
            AccountOptions offer = exporter == null ? null : exporter.options();
            Export export = offer == null ? null : admitting(offer, importer, wanted);
            if (exporter != null && export != null) {
                boolean isService = wanted.kind() == Export.Kind.SERVICE;
                agreed.put(new Agreement(wanted, isService ? ServiceImport.Terms.of(export) : null), exporter);
            }
        }
        for (Agreement earlier : List.copyOf(inForce.endings.keySet())) {
            Runnable ending = agreed.containsKey(earlier) ? null : inForce.endings.remove(earlier);
            if (ending != null) {
                ending.run();
            }
        }
        agreed.forEach((agreement, exporter) ->
                inForce.endings.computeIfAbsent(agreement, added -> begin(added, importer, exporter)));
    }

    private Set<Account> importers(String exporter) {
        return importersOf.computeIfAbsent(exporter, name -> new LinkedHashSet<>());
    }

    private static @Nullable Export admitting(AccountOptions offer, Account importer, Import wanted) {
        String problem = "no export admits it";
        try {
            wanted.toExporter();
            Export export = offer.exportFor(importer.name(), wanted);
            if (export != null) {
                return export;
            }
        } catch (IllegalArgumentException invalid) {
            problem = String.valueOf(invalid.getMessage());
        }
        LOG.warn(
                "Account {} does not import '{}' from {}: {}",
                importer.name(),
                wanted.subject(),
                offer.name(),
                problem);
        return null;
    }

    /** Returns what ends it. */
    private Runnable begin(Agreement agreement, Account importer, Account exporter) {
        Import wanted = agreement.wanted();
        Renaming toExporter = wanted.toExporter();
        ServiceImport.Terms terms = agreement.terms();
        if (terms == null) {
            return importer.streamImports().begin(exporter, toExporter, wanted.allowTrace());
        }
        ServiceImport service = new ServiceImport(
                importer, exporter, toExporter, wanted.share(), terms, place, rooms, mailboxes.anyShard());
        Subscription entrance = importer.subscribeAs(Subscription.Scope.IMPORT, toExporter.source(), service);
        return () -> {
            importer.unsubscribe(entrance);
            service.end();
        };
    }

    private void settleMappings(Account account, Arrangements inForce, List<Mapping> wanted) {
        if (wanted.equals(inForce.mapped)) {
            return;
        }
        inForce.mapped = wanted;
        List<Mapping> valid =
                wanted.stream().filter(mapping -> isValid(account, mapping)).toList();
        Mappings mappings = new Mappings(valid, place.cluster(), mailboxes);
        account.setMappings(valid.isEmpty() ? null : mappings);
        List<Subscription> earlier = inForce.marks;
        inForce.marks = mappings.markSourcesIn(account);
        earlier.forEach(account::unsubscribe);
    }

    private static boolean isValid(Account account, Mapping mapping) {
        try {
            mapping.check();
            return true;
        } catch (IllegalArgumentException invalid) {
            LOG.warn("Account {} does not map '{}': {}", account.name(), mapping.source(), invalid.getMessage());
            return false;
        }
    }
}
