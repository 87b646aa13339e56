package io.millrace.cluster.leaf;

import io.millrace.account.Account;
import io.millrace.auth.Applicant;
import io.millrace.auth.Authenticator;
import io.millrace.auth.Grant;
import io.millrace.config.ConnectionType;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Admits leaf nodes by the listener's own users or, if it has none, as the server admits clients. */
record LeafEntry(Function<ConnectionType, Authenticator> users, Supplier<Account> ofNobody) implements Authenticator {
    @Override
    public CompletableFuture<Grant> admit(Applicant applicant) {
        return users.apply(applicant.type()).admit(applicant).thenApply(this::placed);
    }

    @Override
    public CompletableFuture<Grant> review(Applicant applicant, Grant earlier) {
        return users.apply(applicant.type()).review(applicant, earlier).thenApply(this::placed);
    }

    private Grant placed(Grant grant) {
        return grant.user().isEmpty() && grant.account().name().equals(Account.GLOBAL)
                ? new Grant(ofNobody.get(), "", grant.rules(), grant.expiry(), grant.terms())
                : grant;
    }

    @Override
    public Duration timeToConsult() {
        return users.apply(ConnectionType.LEAFNODE).timeToConsult();
    }

    /** A leaf node always introduces itself. */
    @Override
    public @Nullable Grant anonymous() {
        return null;
    }

    @Override
    public boolean asksForCredentials() {
        return true;
    }

    @Override
    public boolean asksForSignature() {
        return true;
    }
}
