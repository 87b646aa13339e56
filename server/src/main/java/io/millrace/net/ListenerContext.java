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
        Door door,
        Gate gate,
        InfoLine info,
        JsonFactory json,
        ClientStats stats,
        AtomicLong subscriptionRoom,
        Tracer tracer) {
    /** For a connection with rules of entry of its own. */
    ListenerContext behind(Gate other) {
        return new ListenerContext(inForce, accounts, door, other, info, json, stats, subscriptionRoom, tracer);
    }

    /** For another port of the same server. */
    ListenerContext through(Door other) {
        return new ListenerContext(inForce, accounts, other, other.gate(), info, json, stats, subscriptionRoom, tracer);
    }

    ClientOptions options() {
        return Objects.requireNonNull(inForce.get());
    }
}
