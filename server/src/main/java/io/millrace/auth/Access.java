package io.millrace.auth;

import static java.util.Objects.requireNonNull;

import io.millrace.account.Accounts;
import io.millrace.auth.operator.OperatorMode;
import io.millrace.config.AccessOptions;
import io.millrace.config.CalloutOptions;
import io.millrace.config.LiveConfig;
import io.millrace.config.OperatorOptions;
import io.millrace.config.UserOptions;
import io.millrace.config.WebSocketOptions;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts the config's accounts and rules of entry in force, at the start and at each reload. */
public final class Access implements AutoCloseable {
    private final Accounts accounts;
    private final Secrets secrets = new Secrets();
    private final Signatures signatures = new Signatures();
    private final @Nullable Host host;
    private final @Nullable Callouts callouts;
    private final @Nullable OperatorMode operatorMode;
    private final Gate gate;

    public Access(AccessOptions options, Accounts accounts) {
        this(options, accounts, null);
    }

    /** It needs the host if the options {@linkplain AccessOptions#usesJwts use JWTs}. */
    public Access(AccessOptions options, Accounts accounts, @Nullable Host host) {
        this.accounts = accounts;
        this.host = host;
        this.callouts = options.callout() == null ? null : new Callouts(requireNonNull(host), signatures);
        OperatorOptions operator = options.operator();
        if (operator != null) {
            accounts.defineOnly(options.accounts());
        }
        this.operatorMode =
                operator == null ? null : new OperatorMode(operator, accounts, signatures, requireNonNull(host));
        this.gate = new Gate(apply(options), options.timeout());
        if (operatorMode != null) {
            operatorMode.start(gate::reviewAll);
        }
    }

    public Gate gate() {
        return gate;
    }

    /** For a listener that has users of its own. */
    public Authenticator authenticatorOf(List<UserOptions> users) {
        AccessOptions own = new AccessOptions(List.of(), "", users, null, null, gate.timeout(), null, null);
        return new ConfiguredUsers(own, accounts, secrets, signatures);
    }

    /** For leaf nodes, by the websocket block's own user or token. Null if it has neither. */
    public @Nullable Authenticator authenticatorOf(WebSocketOptions.Entry entry) {
        return WebSocketUsers.ofOwnSecret(entry, "", accounts, secrets);
    }

    /** Has it take each reload, and names what no reload may change. */
    public void follow(LiveConfig config) {
        config.fix("the operator's keys", all -> {
            OperatorOptions operator = all.access().operator();
            return operator == null ? null : List.of(operator.issuers(), operator.strictIssuers());
        });
        config.fix("resolver", all -> {
            OperatorOptions operator = all.access().operator();
            return operator == null ? null : operator.resolver();
        });
        config.fix("the issuer or account of auth_callout", all -> {
            CalloutOptions callout = all.access().callout();
            return callout == null ? null : List.of(callout.issuer(), callout.account());
        });
        config.add(
                next -> () -> gate.replace(apply(next.access()), next.access().timeout()));
    }

    private Authenticator apply(AccessOptions options) {
        if (operatorMode != null) {
            return operatorMode.apply(requireNonNull(options.operator()), options.timeout());
        }
        accounts.defineOnly(options.accounts());
        ConfiguredUsers users = new ConfiguredUsers(options, accounts, secrets, signatures);
        return callouts == null ? users : new DelegatedUsers(options, users, accounts, callouts, requireNonNull(host));
    }

    @Override
    public void close() {
        if (operatorMode != null) {
            operatorMode.close();
        }
        secrets.close();
        signatures.close();
    }
}
