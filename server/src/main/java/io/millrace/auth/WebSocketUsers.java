package io.millrace.auth;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.account.Accounts;
import io.millrace.config.AccessOptions;
import io.millrace.config.CalloutOptions;
import io.millrace.config.ConnectionType;
import io.millrace.config.Permissions;
import io.millrace.config.UserOptions;
import io.millrace.config.WebSocketOptions;
import io.millrace.protocol.Login;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The rules of entry that the websocket block adds to the server's, or puts in their place. */
public final class WebSocketUsers {
    private WebSocketUsers() {}

    /** The users are those that {@code usual} knows. */
    public static Authenticator before(
            Authenticator usual,
            WebSocketOptions.Entry entry,
            AccessOptions access,
            Accounts accounts,
            Secrets secrets) {
        Authenticator own = ofOwnSecret(entry, Objects.toString(entry.user(), ""), accounts, secrets);
        if (own != null) {
            return own;
        }
        CalloutOptions callout = access.callout();
        for (UserOptions user : access.users()) {
            if (user.name().equals(entry.noAuthUser())) {
                boolean allowed = user.connectionTypes().isEmpty()
                        || user.connectionTypes().contains(ConnectionType.WEBSOCKET);
                Grant grant =
                        new Grant(accounts.open(user.account()), user.name(), Rulebook.of(user.permissions()), null);
                boolean isExempt = callout == null || callout.exempts(user);
                return new WithGuest(usual, allowed && isExempt ? grant : null);
            }
        }
        return usual;
    }

    /** Admits to the global account as {@code shownAs}. Null if the block has neither a user nor a token. */
    static @Nullable Authenticator ofOwnSecret(
            WebSocketOptions.Entry entry, String shownAs, Accounts accounts, Secrets secrets) {
        String token = entry.token();
        if (entry.user() == null && token == null) {
            return null;
        }
        Grant grant = new Grant(accounts.global(), shownAs, Rulebook.of(Permissions.ALL), null);
        return new OneSecret(entry.user(), token == null ? entry.password() : token, grant, secrets);
    }

    /** A token if there is no user, and else that user's password. */
    private static final class OneSecret implements Authenticator {
        private final @Nullable String user;
        private final String secret;
        private final Grant grant;
        private final Secrets secrets;

        OneSecret(@Nullable String user, String secret, Grant grant, Secrets secrets) {
            this.user = user;
            this.secret = secret;
            this.grant = grant;
            this.secrets = secrets;
        }

        @Override
        public CompletableFuture<Grant> admit(Applicant applicant) {
            Login login = applicant.login();
            return secrets.matches(secret, user == null ? login.token() : login.password())
                    .thenCompose(matches -> matches && (user == null || user.equals(login.user()))
                            ? completedFuture(grant)
                            : failedFuture(new Refusal("wrong credentials for WebSocket")));
        }

        @Override
        public @Nullable Grant anonymous() {
            return null;
        }

        @Override
        public boolean asksForCredentials() {
            return true;
        }
    }

    /** The guest is null if that user may not connect by WebSocket, or a callout service decides on it. */
    private record WithGuest(Authenticator usual, @Nullable Grant guest) implements Authenticator {
        @Override
        public CompletableFuture<Grant> admit(Applicant applicant) {
            if (!applicant.login().equals(Login.NONE)) {
                return usual.admit(applicant);
            }
            return guest != null ? completedFuture(guest) : usual.admitStranger(applicant, noGuests());
        }

        private static Refusal noGuests() {
            return new Refusal("the no_auth_user may not connect by WEBSOCKET");
        }

        @Override
        public CompletableFuture<Grant> review(Applicant applicant, Grant earlier) {
            if (!applicant.login().equals(Login.NONE) || earlier.terms().voucher() != null) {
                return usual.review(applicant, earlier);
            }
            return guest != null ? completedFuture(guest) : failedFuture(noGuests());
        }

        @Override
        public @Nullable Grant anonymous() {
            return guest;
        }

        @Override
        public boolean asksForCredentials() {
            return guest == null;
        }

        @Override
        public boolean asksForSignature() {
            return usual.asksForSignature();
        }

        @Override
        public CompletableFuture<Grant> admitStranger(Applicant applicant, Refusal otherwise) {
            return usual.admitStranger(applicant, otherwise);
        }

        @Override
        public Duration timeToConsult() {
            return usual.timeToConsult();
        }
    }
}
