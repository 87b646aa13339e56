package io.millrace.monitor;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.account.Account;
import io.millrace.auth.Grant;
import io.millrace.io.GoDuration;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.net.ClientReport;
import io.millrace.net.Clients;
import io.millrace.protocol.ClientIdentity;
import io.millrace.subject.Subjects;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Client connections, open or lately closed. */
final class Connz {
    private static final Comparator<ClientReport> BY_ID =
            comparingLong(client -> client.identity().id());

    private final MonitoredServer server;
    private final Timestamp now;
    private final boolean wantsOpen;
    private final boolean wantsClosed;
    private final boolean showsUsers;
    private final boolean showsDetails;
    private final boolean showsSubjects;
    private final boolean wantsMqtt;
    private final long id;
    private final String account;
    private final String user;
    private final String subject;
    private final Page page;
    private final Comparator<ClientReport> order;

    record Listing(
            String serverId,
            Timestamp now,
            int numConnections,
            int total,
            long offset,
            long limit,
            List<Connection> connections) {}

    record Connection(
            long cid,
            String kind,
            String type,
            String ip,
            int port,
            Timestamp start,
            Timestamp lastActivity,
            @OmitEmpty @Nullable Timestamp stop,
            @OmitEmpty String reason,
            @OmitEmpty String rtt,
            String uptime,
            String idle,
            long pendingBytes,
            long inMsgs,
            long outMsgs,
            long inBytes,
            long outBytes,
            @OmitEmpty long stalls,
            int subscriptions,
            @OmitEmpty String name,
            @OmitEmpty String lang,
            @OmitEmpty String version,
            @OmitEmpty String tlsVersion,
            @OmitEmpty String tlsCipherSuite,
            @OmitEmpty String authorizedUser,
            @OmitEmpty String account,
            @OmitEmpty List<String> subscriptionsList,
            @OmitEmpty List<SubscriptionDetail> subscriptionsListDetail,
            @OmitEmpty String issuerKey,
            @OmitEmpty String nameTag,
            @OmitEmpty List<String> tags) {}

    private Connz(MonitoredServer server, Query query) {
        this.server = server;
        now = server.now();
        String state = query.text("state").toLowerCase(Locale.ROOT);
        if (!List.of("", "open", "closed", "any", "all").contains(state)) {
            throw new Query.BadOption("Error decoding state for " + query.text("state"));
        }
        wantsOpen = !state.equals("closed");
        wantsClosed = !state.isEmpty() && !state.equals("open");
        showsUsers = query.flag("auth");
        showsDetails = query.text("subs").equalsIgnoreCase("detail");
        showsSubjects = !showsDetails && query.flag("subs");
        wantsMqtt = !query.text("mqtt_client").isEmpty();
        id = query.id("cid");
        account = query.text("acc");
        user = query.text("user");
        subject = query.text("filter_subject");
        if (!subject.isEmpty() && account.isEmpty()) {
            throw new Query.BadOption("filter by subject only valid with account filtering");
        } else if (!subject.isEmpty() && !Subjects.isValidFilter(subject)) {
            throw new Query.BadOption("invalid filter subject: " + subject);
        }
        page = id == 0 ? Page.of(query) : new Page(0, 1);
        order = orderBy(query.text("sort")).thenComparing(BY_ID);
    }

    static CompletableFuture<Report> report(MonitoredServer server, Query query) {
        Connz connz = new Connz(server, query);
        return connz.open().thenApplyAsync(connz::list, server.worker());
    }

    private CompletableFuture<List<ClientReport>> open() {
        if (!wantsOpen) {
            return completedFuture(List.of());
        }
        boolean withSubscriptions = showsSubjects || showsDetails || !subject.isEmpty();
        Clients clients = server.clients().clients();
        return id == 0 ? clients.reports(account, withSubscriptions) : clients.report(id, withSubscriptions);
    }

    private Report list(List<ClientReport> open) {
        List<ClientReport> all = new ArrayList<>(open);
        if (wantsClosed) {
            List<ClientReport> closed = server.clients().stats().closed().all();
            // One that closed while the open ones were gathered is in both lists.
            Set<Long> closedIds =
                    closed.stream().map(client -> client.identity().id()).collect(Collectors.toSet());
            all.removeIf(client -> closedIds.contains(client.identity().id()));
            all.addAll(closed);
        }
        all.removeIf(client -> !isWanted(client));
        all.sort(order);
        List<Connection> shown = page.from(all).map(this::describe).toList();
        return Report.ok(
                new Listing(server.info().id(), now, shown.size(), all.size(), page.offset(), page.limit(), shown));
    }

    private boolean isWanted(ClientReport client) {
        return !wantsMqtt
                && (id == 0 || client.identity().id() == id)
                && (account.isEmpty() || account.equals(client.accountName()))
                && (user.isEmpty() || user.equals(client.user()))
                && (subject.isEmpty()
                        || client.subscriptions().stream()
                                .anyMatch(each -> Subjects.overlaps(each.subject(), subject)));
    }

    private Comparator<ClientReport> orderBy(String key) {
        if (wantsOpen && (key.equals("stop") || key.equals("reason"))) {
            throw new Query.BadOption("sort by " + key + " only valid on closed connections");
        }
        return switch (key) {
            case "", "cid" -> BY_ID;
            case "start" -> comparing(client -> client.identity().connectedAt());
            case "subs" -> mostFirst(ClientReport::subscriptionCount);
            case "pending" -> mostFirst(ClientReport::pendingBytes);
            case "msgs_to" -> mostFirst(client -> client.traffic().outMessages());
            case "msgs_from" -> mostFirst(client -> client.traffic().inMessages());
            case "bytes_to" -> mostFirst(client -> client.traffic().outBytes());
            case "bytes_from" -> mostFirst(client -> client.traffic().inBytes());
            case "rtt" -> mostFirst(ClientReport::rttNanos);
            case "last" -> comparing(ClientReport::lastActivity).reversed();
            case "idle" -> comparing(ClientReport::lastActivity);
            case "uptime" -> comparing(client -> until(client.identity().connectedAt(), client));
            case "stop" ->
                comparing((ClientReport client) ->
                                Objects.requireNonNull(client.end()).time())
                        .reversed();
            case "reason" ->
                comparing(client -> Objects.requireNonNull(client.end()).reason());
            default -> throw new Query.BadOption("invalid sorting option: " + key);
        };
    }

    private static Comparator<ClientReport> mostFirst(ToLongFunction<ClientReport> figure) {
        return comparingLong(figure).reversed();
    }

    /** Up to its end, or else to now. */
    private Duration until(Instant from, ClientReport client) {
        Instant to = client.end() == null
                ? Instant.ofEpochSecond(0, now.epochNanos())
                : client.end().time();
        return to.isBefore(from) ? Duration.ZERO : Duration.between(from, to);
    }

    static String roundTrip(long nanos) {
        return nanos == 0 ? "" : GoDuration.format(nanos - nanos % 1000);
    }

    private Connection describe(ClientReport client) {
        ClientIdentity who = client.identity();
        ClientReport.End end = client.end();
        String shownAccount = showsUsers && !client.accountName().equals(Account.GLOBAL) ? client.accountName() : "";
        Grant.Terms terms = showsUsers ? client.terms() : Grant.Terms.NONE;
        return new Connection(
                who.id(),
                "Client",
                client.transport().clientType(),
                who.host(),
                who.port(),
                Timestamp.of(who.connectedAt()),
                Timestamp.of(client.lastActivity()),
                end == null ? null : Timestamp.of(end.time()),
                end == null ? "" : end.reason(),
                roundTrip(client.rttNanos()),
                Varz.uptime(until(who.connectedAt(), client)),
                Varz.uptime(until(client.lastActivity(), client)),
                client.pendingBytes(),
                client.traffic().inMessages(),
                client.traffic().outMessages(),
                client.traffic().inBytes(),
                client.traffic().outBytes(),
                client.stalls(),
                client.subscriptionCount(),
                who.name(),
                who.language(),
                who.version(),
                client.transport().tlsVersion(),
                client.transport().tlsCipher(),
                showsUsers ? client.user() : "",
                shownAccount,
                showsSubjects
                        ? client.subscriptions().stream()
                                .map(ClientReport.Subscribed::subject)
                                .toList()
                        : List.of(),
                showsDetails
                        ? client.subscriptions().stream()
                                .map(each -> SubscriptionDetail.of("", client, each))
                                .toList()
                        : List.of(),
                terms.issuer(),
                shownAccount.isEmpty() ? "" : server.nameTagOf(shownAccount),
                terms.tags());
    }
}
