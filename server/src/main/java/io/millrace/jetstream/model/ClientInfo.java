package io.millrace.jetstream.model;

import io.millrace.protocol.ClientIdentity;

/** The client that an advisory is about. */
public record ClientInfo(
        Timestamp start,
        @OmitEmpty String host,
        @OmitEmpty long id,
        @OmitEmpty String acc,
        @OmitEmpty String user,
        @OmitEmpty String name,
        @OmitEmpty String lang,
        @OmitEmpty String ver,
        @OmitEmpty long rtt,
        @OmitEmpty String server,
        @OmitEmpty String cluster,
        @OmitEmpty String kind,
        @OmitEmpty String clientType) {
    /** For a request that a part of the server made. */
    public static ClientInfo ofServer(String account, String server) {
        return new ClientInfo(Timestamp.ZERO, "", 0, account, "", "", "", "", 0, server, "", "JetStream", "");
    }

    public static ClientInfo of(ClientIdentity client, String account, String server) {
        return new ClientInfo(
                Timestamp.of(client.connectedAt()),
                client.host(),
                client.id(),
                account,
                "",
                client.name(),
                client.language(),
                client.version(),
                0,
                server,
                "",
                "Client",
                "nats");
    }

    public ClientInfo inCluster(String clusterName) {
        return new ClientInfo(start, host, id, acc, user, name, lang, ver, rtt, server, clusterName, kind, clientType);
    }
}
