package io.millrace.account;

import io.millrace.protocol.ClientIdentity;

/**
 * A connection, as a service in another account may be told of it.
 *
 * @param user never a secret; empty if unknown
 * @param rttNanos 0 if unknown
 * @param type {@code nats} or {@code websocket}
 */
public record Caller(ClientIdentity identity, String user, long rttNanos, String type) {}
