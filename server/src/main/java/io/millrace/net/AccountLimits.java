package io.millrace.net;

import io.millrace.account.Accounts;
import io.millrace.account.Seats;
import io.millrace.auth.Grant;
import io.millrace.config.AccountOptions;
import io.millrace.config.AccountOptions.Limits;
import org.jspecify.annotations.Nullable;

/** What one client's account, and its user's JWT, allow it. A negative limit is none. Used on the client's shard. */
final class AccountLimits {
    private final Accounts accounts;
    private final long clientId;
    private final Runnable evict;
    private @Nullable Grant grant;
    private Limits limits = Limits.NONE;
    private @Nullable Seats seats;
    private boolean isSeated;

    /** Any thread may run {@code evict}. */
    AccountLimits(Accounts accounts, long clientId, Runnable evict) {
        this.accounts = accounts;
        this.clientId = clientId;
        this.evict = evict;
    }

    /** Takes up the limits that are now in force. */
    void follow(Grant next) {
        if (grant != null && grant.account() != next.account()) {
            leave();
        }
        AccountOptions options = next.account().options();
        grant = next;
        limits = options == null ? Limits.NONE : options.limits();
        if (isSeated && limits.connections() >= 0) {
            seats = accounts.seatsOf(next.account());
            seats.keep(clientId, limits.connections(), evict);
        } else {
            giveUpSeat();
        }
    }

    /**
     * Counts the client among its account's connections, and returns false if there are too many. One that needs no
     * credentials is counted only when it acts, since it may yet name another account's user.
     */
    boolean sitDown() {
        if (!isSeated && grant != null && limits.connections() >= 0) {
            seats = accounts.seatsOf(grant.account());
            isSeated = seats.take(clientId, limits.connections(), evict);
            return isSeated;
        }
        isSeated = grant != null;
        return true;
    }

    void leave() {
        isSeated = false;
        giveUpSeat();
    }

    long subscriptions() {
        return Limits.stricter(
                limits.subscriptions(),
                grant == null ? AccountOptions.NO_LIMIT : grant.terms().subscriptions());
    }

    int payloadBytes(int ofServer) {
        long ofUser = grant == null ? AccountOptions.NO_LIMIT : grant.terms().payloadBytes();
        return (int) Limits.stricter(ofServer, Limits.stricter(limits.payloadBytes(), ofUser));
    }

    private void giveUpSeat() {
        if (seats != null) {
            seats.leave(clientId);
            seats = null;
        }
    }
}
