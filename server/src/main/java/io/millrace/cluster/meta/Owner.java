package io.millrace.cluster.meta;

import io.millrace.config.AccountOptions;
import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.jetstream.api.Tenant;
import io.millrace.jetstream.model.StreamName;

/** An account and its limits, as the server knows them that took its request. The metadata's leader may not. */
public record Owner(String account, JetStreamLimits limits) {
    /** Of every request from a release that knows no accounts. */
    public static final Owner GLOBAL = new Owner(AccountOptions.GLOBAL, JetStreamLimits.NONE);

    /** Refuses an account without JetStream. */
    public static Owner of(Tenant tenant) {
        return new Owner(tenant.name(), tenant.budget().limits());
    }

    public StreamName stream(String name) {
        return new StreamName(account, name);
    }
}
