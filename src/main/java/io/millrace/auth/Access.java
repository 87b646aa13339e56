package io.millrace.auth;

import io.millrace.account.Accounts;
import io.millrace.config.AccessOptions;

/** Puts the config's accounts and rules of entry in force, at the start and at each reload. */
public final class Access implements AutoCloseable {
    private final Accounts accounts;
    private final Secrets secrets = new Secrets();
    private final Signatures signatures = new Signatures();
    private final Gate gate;

    public Access(AccessOptions options, Accounts accounts) {
        this.accounts = accounts;
        this.gate = new Gate(apply(options), options.timeout());
    }

    public Gate gate() {
        return gate;
    }

    public void reload(AccessOptions options) {
        gate.replace(apply(options), options.timeout());
    }

    private Authenticator apply(AccessOptions options) {
        accounts.defineOnly(options.accounts());
        return new ConfiguredUsers(options, accounts, secrets, signatures);
    }

    @Override
    public void close() {
        secrets.close();
        signatures.close();
    }
}
