package io.millrace.protocol;

import java.time.Instant;

/** Who is at the other end of a connection. What the client did not say in CONNECT is empty. */
public record ClientIdentity(
        long id, String host, int port, Instant connectedAt, String name, String language, String version) {}
