package io.millrace.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.account.Account;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.net.ClientReport;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** How many subscriptions there are and, on request, those of this server's clients. */
final class Subsz {
    private Subsz() {}

    record Listing(
            String serverId,
            Timestamp now,
            long numSubscriptions,
            int total,
            long offset,
            long limit,
            @OmitEmpty List<SubscriptionDetail> subscriptionsList) {}

    static CompletableFuture<Report> report(MonitoredServer server, Query query) {
        String account = query.text("acc");
        String test = query.text("test");
        if (!test.isEmpty() && !Subjects.isValidLiteral(test)) {
            throw new Query.BadOption("invalid test subject, must be valid publish subject: " + test);
        }
        Page page = Page.of(query);
        CompletableFuture<List<ClientReport>> clients =
                query.flag("subs") ? server.clients().clients().reports(account, true) : completedFuture(List.of());
        return clients.thenApplyAsync(
                reports -> {
                    List<SubscriptionDetail> all = reachedBy(test, reports);
                    return Report.ok(new Listing(
                            server.info().id(),
                            server.now(),
                            count(server, account),
                            all.size(),
                            page.offset(),
                            page.limit(),
                            page.from(all).toList()));
                },
                server.worker());
    }

    /** How many of an account's clients' subscriptions match a subject: in the queue group, if one is named in base 64. */
    static CompletableFuture<Long> countReached(MonitoredServer server, Query query) {
        String account = query.text("acc");
        String subject = query.text("subject");
        if (account.isEmpty() || !Subjects.isValidFilter(subject)) {
            throw new Query.BadOption("an account and a valid subject are required");
        }
        String queue = query.text("queue");
        return server.clients()
                .clients()
                .reports(account, true)
                .thenApplyAsync(
                        clients -> clients.stream()
                                .flatMap(client -> client.subscriptions().stream())
                                .filter(each -> Subjects.isSubset(subject, each.subject()))
                                .filter(each -> queue.isEmpty()
                                        || queue.equals(Base64.getEncoder()
                                                .encodeToString(each.queue().getBytes(UTF_8))))
                                .count(),
                        server.worker());
    }

    private static long count(MonitoredServer server, String only) {
        return server.accounts().defined().stream()
                .filter(account -> only.isEmpty() || account.name().equals(only))
                .mapToLong(Account::subscriptionCount)
                .sum();
    }

    /** In an order that lasts from one page to the next. */
    private static List<SubscriptionDetail> reachedBy(String subject, List<ClientReport> clients) {
        List<SubscriptionDetail> reached = new ArrayList<>();
        for (ClientReport client : clients.stream()
                .sorted(comparingLong(each -> each.identity().id()))
                .toList()) {
            int first = reached.size();
            for (ClientReport.Subscribed each : client.subscriptions()) {
                if (subject.isEmpty() || Subjects.matches(each.subject(), subject)) {
                    reached.add(SubscriptionDetail.of(client.accountName(), client, each));
                }
            }
            reached.subList(first, reached.size()).sort(Subsz::bySid);
        }
        return reached;
    }

    private static int bySid(SubscriptionDetail one, SubscriptionDetail other) {
        int byLength = one.sid().length() - other.sid().length();
        return byLength != 0 ? byLength : one.sid().compareTo(other.sid());
    }
}
