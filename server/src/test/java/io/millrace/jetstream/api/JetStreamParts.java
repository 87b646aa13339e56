package io.millrace.jetstream.api;

import io.millrace.store.Store;

/** Opens a JetStream to the simulations. */
public final class JetStreamParts {
    private JetStreamParts() {}

    public static Store storeOf(JetStream jetStream) {
        return jetStream.store;
    }
}
