package io.millrace.auth;

import io.millrace.account.Account;
import io.millrace.config.AccountOptions;
import io.millrace.config.Permissions;
import io.millrace.jwt.Jwt;
import io.millrace.jwt.UserClaims;
import io.millrace.protocol.Violation;
import io.millrace.subject.Subjects;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a user's JWT that is trusted into a grant. Any thread may use it. */
public final class JwtGrants {
    private static final int MOST_RULEBOOKS = 4096;

    private final Recent<Permissions, Rulebook> rulebooks = new Recent<>(MOST_RULEBOOKS);

    /**
     * Where a user is to go, and what its account adds.
     *
     * @param scope replaces the user's own terms
     * @param defaults the permissions of a user that is given none
     * @param hostsCallout the user must be kept from the callout's subjects
     */
    public record Place(
            Account account,
            @Nullable UserClaims scope,
            @Nullable UserClaims defaults,
            @Nullable Instant expiry,
            boolean hostsCallout,
            Templates templates) {}

    /** Throws a {@link Refusal} unless the JWT lets that applicant in now. */
    public Grant grant(Applicant applicant, Grant.Voucher voucher, Place place, Instant now) {
        Jwt<UserClaims> user = voucher.jwt();
        if (!user.isInForce(now)) {
            throw user.hasExpired(now)
                    ? new Refusal(Violation.USER_EXPIRED, "its JWT has expired")
                    : new Refusal("its JWT is not valid yet");
        }
        UserClaims terms = place.scope != null ? place.scope : user.claims();
        Instant ownExpiry = earlier(user.expiry(), Restrictions.check(terms, applicant, now));
        Instant expiry = earlier(ownExpiry, place.expiry);
        UserClaims permitting = terms.givesPermissions() || place.defaults == null ? terms : place.defaults;
        boolean hasTemplates = terms.givesPermissions() && (place.scope != null || voucher.isCalledOut());
        // Tools leave out a limit of zero. In a template, though, what is left out is no limit.
        long unsaid = place.scope != null ? AccountOptions.NO_LIMIT : 0;
        return new Grant(
                place.account,
                voucher.isCalledOut() && !user.name().isEmpty() ? user.name() : user.subject(),
                rulebook(permissions(permitting, hasTemplates ? place.templates : null, place.hostsCallout)),
                expiry,
                new Grant.Terms(
                        user.subject(),
                        user.issuer(),
                        user.name(),
                        user.claims().tags(),
                        limit(terms.subs(), unsaid),
                        limit(terms.payload(), unsaid),
                        expiry == null || expiry.equals(ownExpiry) ? Violation.USER_EXPIRED : Violation.ACCOUNT_EXPIRED,
                        voucher));
    }

    private static long limit(@Nullable Long given, long unsaid) {
        return given == null ? unsaid : Math.max(given, AccountOptions.NO_LIMIT);
    }

    private static @Nullable Instant earlier(@Nullable Instant one, @Nullable Instant other) {
        return one == null || (other != null && other.isBefore(one)) ? other : one;
    }

    private Rulebook rulebook(Permissions permissions) {
        Rulebook rules = rulebooks.get(permissions);
        if (rules == null) {
            rules = Rulebook.of(permissions);
            rulebooks.put(permissions, rules);
        }
        return rules;
    }

    private static Permissions permissions(UserClaims claims, @Nullable Templates templates, boolean hostsCallout) {
        Permissions.Rules publish = rules(claims.publishing(), templates, false, hostsCallout);
        Permissions.Rules subscribe = rules(claims.subscribing(), templates, true, hostsCallout);
        UserClaims.Responses responses = claims.resp();
        if (responses == null) {
            return new Permissions(publish, subscribe, null);
        }
        Permissions.Responses byDefault = Permissions.Responses.DEFAULT;
        // One who may answer requests may publish nothing else, unless that is said too.
        return new Permissions(
                publish.allow() == null ? new Permissions.Rules(List.of(), publish.deny()) : publish,
                subscribe,
                new Permissions.Responses(
                        responses.max() == 0 ? byDefault.most() : responses.max(),
                        responses.ttl() == 0 ? byDefault.expiry() : Duration.ofNanos(responses.ttl())));
    }

    private static Permissions.Rules rules(
            UserClaims.Subjects given, @Nullable Templates templates, boolean withQueues, boolean hostsCallout) {
        List<String> allow = new ArrayList<>();
        for (String rule : given.allow()) {
            expand(rule, templates).stream()
                    .filter(each -> isRule(each, withQueues))
                    .forEach(allow::add);
        }
        List<String> deny = new ArrayList<>(hostsCallout ? Callouts.SUBJECTS : List.of());
        for (String rule : given.deny()) {
            List<String> denied = expand(rule, templates);
            if (denied.isEmpty() || !denied.stream().allMatch(each -> isRule(each, withQueues))) {
                throw new Refusal("one of its denials is not a valid subject");
            }
            deny.addAll(denied);
        }
        return new Permissions.Rules(given.allow().isEmpty() ? null : List.copyOf(allow), List.copyOf(deny));
    }

    private static List<String> expand(String rule, @Nullable Templates templates) {
        return templates == null ? List.of(rule) : templates.expand(rule);
    }

    private static boolean isRule(String rule, boolean withQueues) {
        String[] words = rule.split(" ", -1);
        return Subjects.isValidFilter(words[0])
                && (words.length == 1 || (withQueues && words.length == 2 && !words[1].isEmpty()));
    }
}
