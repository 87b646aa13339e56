package io.millrace.auth.operator;

import static io.millrace.config.AccountOptions.NO_LIMIT;

import io.millrace.config.AccountOptions;
import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.config.Export;
import io.millrace.config.Import;
import io.millrace.config.Mapping;
import io.millrace.jwt.AccountClaims;
import io.millrace.subject.Subjects;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Says what an account's JWT says, in the terms of the config. */
final class AccountTerms {
    private static final int ALL_PERCENT = 100;

    private AccountTerms() {}

    static AccountOptions of(
            TrustedAccount account, boolean isSystem, Map<String, TrustedAccount> others, Instant now) {
        AccountClaims claims = account.claims();
        AccountClaims.Limits limits = claims.allowance();
        return new AccountOptions(
                account.key(),
                new AccountOptions.Limits(
                        limit(limits.conn()), limit(limits.subs()), limit(limits.payload()), limit(limits.leaf())),
                isSystem ? null : jetStream(limits),
                claims.exports().stream().map(AccountTerms::export).toList(),
                claims.imports().stream()
                        .map(wanted -> importOf(wanted, account, others.get(wanted.account()), now))
                        .toList(),
                claims.mappings().entrySet().stream()
                        .map(entry -> mapping(entry.getKey(), entry.getValue()))
                        .toList(),
                trace(claims.trace()),
                account.jwt());
    }

    private static AccountOptions.@Nullable MessageTrace trace(AccountClaims.@Nullable Trace given) {
        return given == null || !Subjects.isValidLiteral(given.dest())
                ? null
                : new AccountOptions.MessageTrace(given.dest(), given.sampling() > 0 ? given.sampling() : ALL_PERCENT);
    }

    private static long limit(long given) {
        return Math.max(given, NO_LIMIT);
    }

    private static long limitUnlessZero(long given) {
        return given > 0 ? given : NO_LIMIT;
    }

    private static @Nullable JetStreamLimits jetStream(AccountClaims.Limits limits) {
        Map<String, AccountClaims.Limits> given =
                limits.tieredLimits().isEmpty() ? Map.of("", limits) : limits.tieredLimits();
        if (given.values().stream().allMatch(tier -> tier.memStorage() == 0 && tier.diskStorage() == 0)) {
            return null;
        }
        Map<String, AccountOptions.Tier> tiers = new HashMap<>();
        given.forEach((name, tier) -> tiers.put(
                name,
                new AccountOptions.Tier(
                        limit(tier.memStorage()),
                        limit(tier.diskStorage()),
                        limitUnlessZero(tier.streams()),
                        limitUnlessZero(tier.consumer()),
                        limitUnlessZero(tier.maxAckPending()),
                        limitUnlessZero(tier.memMaxStreamBytes()),
                        limitUnlessZero(tier.diskMaxStreamBytes()),
                        tier.maxBytesRequired())));
        return new JetStreamLimits(Map.copyOf(tiers));
    }

    private static Export.Kind kind(String type) {
        return type.equals("service") ? Export.Kind.SERVICE : Export.Kind.STREAM;
    }

    private static Export export(AccountClaims.Export given) {
        return new Export(
                kind(given.type()),
                given.subject(),
                given.tokenReq() ? Set.of() : null,
                given.accountTokenPosition(),
                switch (given.responseType()) {
                    case "Stream" -> Export.ResponseType.STREAM;
                    case "Chunked" -> Export.ResponseType.CHUNKED;
                    default -> Export.ResponseType.SINGLETON;
                },
                given.responseThreshold() > 0
                        ? Duration.ofNanos(given.responseThreshold())
                        : Export.DEFAULT_RESPONSE_THRESHOLD,
                latency(given.serviceLatency()),
                given.allowTrace());
    }

    private static Export.@Nullable Latency latency(AccountClaims.@Nullable Latency given) {
        if (given == null) {
            return null;
        }
        boolean isPercentage = given.sampling().matches("100|[1-9][0-9]?");
        return new Export.Latency(
                isPercentage ? Integer.parseInt(given.sampling()) : Export.Latency.BY_HEADERS, given.results());
    }

    private static Import importOf(
            AccountClaims.Import wanted, TrustedAccount importer, @Nullable TrustedAccount exporter, Instant now) {
        Export.Kind kind = kind(wanted.type());
        String subject = wanted.subject();
        String local = wanted.localSubject().isEmpty() ? subject : wanted.localSubject();
        if (!wanted.to().isEmpty() && wanted.localSubject().isEmpty()) {
            if (kind == Export.Kind.SERVICE) {
                subject = wanted.to();
            } else {
                local = wanted.to() + "." + subject;
            }
        }
        boolean isActivated = exporter != null && importer.isActivated(wanted, subject, exporter, now);
        return new Import(kind, wanted.account(), subject, local, wanted.share(), wanted.allowTrace(), isActivated);
    }

    private static Mapping mapping(String source, List<AccountClaims.Destination> destinations) {
        return new Mapping(
                source,
                destinations.stream()
                        .map(to -> new Mapping.Destination(
                                to.subject(),
                                to.weight() == 0 ? ALL_PERCENT : to.weight(),
                                to.cluster().isEmpty() ? null : to.cluster()))
                        .toList());
    }
}
