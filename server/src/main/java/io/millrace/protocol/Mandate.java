package io.millrace.protocol;

import io.millrace.io.ByteSink;

/** A user's permissions, for the parts of the server that publish on that user's behalf. Any thread may ask. */
public interface Mandate {
    /** The one account whose subjects it speaks of. */
    String account();

    boolean mayPublishAll(String filter);

    /** Whether a rule that denies publishing names any such subject, rather than no rule allowing it. */
    boolean deniesAny(String filter);

    boolean maySubscribe(String filter);

    /** Whether a mirror or source on the user's own server may be listening there, though it is under {@code $JS.}. */
    default boolean isMirrorInbox(String subject) {
        return false;
    }

    /** Whether another server let the client in, and may hold it to rules that are not known here. */
    default boolean isSecondHand() {
        return false;
    }

    /** For another server of the cluster. Writes nothing if that server can work these rules out itself. */
    default void writeTo(ByteSink out) {}
}
