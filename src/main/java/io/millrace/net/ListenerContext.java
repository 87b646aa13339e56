package io.millrace.net;

import io.millrace.account.Accounts;
import io.millrace.auth.Gate;
import io.millrace.config.ClientOptions;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import tools.jackson.core.json.JsonFactory;

/** What all the connections of a listener share. Any thread may use each part. */
record ListenerContext(
        AtomicReference<ClientOptions> inForce,
        Accounts accounts,
        Gate gate,
        InfoLine info,
        JsonFactory json,
        ClientStats stats,
        AtomicLong subscriptionRoom,
        Tracer tracer) {
    ClientOptions options() {
        return Objects.requireNonNull(inForce.get());
    }
}
