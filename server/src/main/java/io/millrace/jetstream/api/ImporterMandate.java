package io.millrace.jetstream.api;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.config.AccountOptions;
import io.millrace.config.Export;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Json;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Mandate;
import io.millrace.protocol.Message;
import io.millrace.subject.Subjects;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** What an account that imports a part of another's API may have done there: what the services that it imports allow. */
record ImporterMandate(String account, List<String> services) implements Mandate {
    private static final byte[] REQUEST_INFO = "Nats-Request-Info".getBytes(US_ASCII);
    private static final Pattern DOMAIN = Pattern.compile("^\\$JS\\.[^.]+\\.API\\.");

    /** Null for a request from within the account, and for one from an account that may change any of its streams. */
    static @Nullable Mandate of(Message request, Account exporter, Accounts accounts) {
        AccountOptions offer = exporter.options();
        Slice info = new Slice();
        if (offer == null
                || !exporter.exportsServices()
                || request.headers().isEmpty()
                || !Headers.find(request.headers(), REQUEST_INFO, info)) {
            return null;
        }
        ObjectNode caller = Json.read(info, ObjectNode.class, false);
        String name = caller.path(caller.has("svc") ? "svc" : "acc").asString("");
        Account importer = accounts.find(name);
        AccountOptions wishes = importer == null ? null : importer.options();
        List<String> services = wishes == null
                ? List.of()
                : wishes.imports().stream()
                        .filter(each -> each.kind() == Export.Kind.SERVICE
                                && each.account().equals(exporter.name())
                                && offer.exportFor(name, each) != null)
                        .map(each -> DOMAIN.matcher(each.subject()).replaceFirst("\\$JS.API."))
                        .toList();
        ImporterMandate mandate = new ImporterMandate(exporter.name(), services);
        return mandate.importsAll(Dispatcher.PREFIX + "STREAM.UPDATE.*") ? null : mandate;
    }

    private boolean importsAll(String filter) {
        return services.stream().anyMatch(service -> Subjects.isSubset(filter, service));
    }

    /** Mirrors and sources have their deliveries sent below {@code $JS}. */
    @Override
    public boolean mayPublishAll(String filter) {
        return importsAll(filter) || (filter.startsWith("$JS.") && !Subjects.hasWildcard(filter) && !isServed(filter));
    }

    private static boolean isServed(String subject) {
        return subject.startsWith(Dispatcher.PREFIX)
                || subject.startsWith("$JS.ACK.")
                || DOMAIN.matcher(subject).find();
    }

    @Override
    public boolean deniesAny(String filter) {
        return filter.startsWith(Dispatcher.PREFIX) && !importsAll(filter);
    }

    @Override
    public boolean maySubscribe(String filter) {
        return false;
    }
}
