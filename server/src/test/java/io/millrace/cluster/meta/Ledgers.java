package io.millrace.cluster.meta;

import io.millrace.store.Ledger;

/** Lets the simulation see what the metadata stores. */
public final class Ledgers {
    private Ledgers() {}

    public static Ledger of(MetaGroup meta) {
        return (Ledger) meta.storage().machine();
    }
}
