package io.millrace.server;

import io.millrace.net.ServerInfo;

/** What this build calls itself. */
public final class Version {
    public static final String MILLRACE = "0.1.0";

    /** The nats-server release whose behaviour Millrace matches. Clients and tools choose features by it. */
    public static final String NATS_SERVER = ServerInfo.COMPATIBLE_VERSION;

    private Version() {}
}
