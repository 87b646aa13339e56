package io.millrace.monitor;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.millrace.account.Account;
import io.millrace.cluster.leaf.LeafReport;
import io.millrace.io.Nuid;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.net.ClientReport;
import io.millrace.protocol.ClientIdentity;
import io.netty.util.NetUtil;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The bodies of the system account's events. */
final class Events {
    private static final String TYPE = "io.nats.server.advisory.v1.";

    private Events() {}

    record Heading(String type, String id, Timestamp timestamp, Signature server) {}

    record Heartbeat(Signature server, Statsz statsz) {}

    record Connections(
            @JsonUnwrapped Heading heading, @JsonUnwrapped Accstatz.Stat stat) {}

    record Connect(@JsonUnwrapped Heading heading, Client client) {}

    /** {@code sent} is what the client sent. */
    record Disconnect(@JsonUnwrapped Heading heading, Client client, Flow sent, Flow received, String reason) {}

    record Client(
            Timestamp start,
            String host,
            long id,
            String acc,
            @OmitEmpty String user,
            @OmitEmpty String name,
            @OmitEmpty String lang,
            @OmitEmpty String ver,
            @OmitEmpty long rtt,
            @OmitEmpty @Nullable Timestamp stop,
            @OmitEmpty String issuerKey,
            @OmitEmpty List<String> tags,
            String nameTag,
            String kind,
            @OmitEmpty String clientType) {}

    static Connections connectionsOf(MonitoredServer server, Account account) {
        return new Connections(heading(server, "account_connections"), Accstatz.of(server, account));
    }

    static Connect connect(MonitoredServer server, ClientReport client) {
        return new Connect(heading(server, "client_connect"), describe(server, client));
    }

    static Disconnect disconnect(MonitoredServer server, ClientReport client) {
        return new Disconnect(
                heading(server, "client_disconnect"),
                describe(server, client),
                Flow.in(client.traffic()),
                Flow.out(client.traffic()),
                Objects.requireNonNull(client.end()).reason());
    }

    static Object ofLeaf(MonitoredServer server, LeafReport leaf, Timestamp start, @Nullable String closeReason) {
        Client client = new Client(
                start,
                NetUtil.toAddressString(leaf.remote().getAddress()),
                leaf.id(),
                leaf.account(),
                "",
                leaf.name(),
                "",
                "",
                leaf.roundTripNanos(),
                closeReason == null ? null : server.now(),
                "",
                List.of(),
                server.nameTagOf(leaf.account()),
                "Leafnode",
                "");
        return closeReason == null
                ? new Connect(heading(server, "client_connect"), client)
                : new Disconnect(
                        heading(server, "client_disconnect"),
                        client,
                        new Flow(leaf.inMessages(), leaf.inBytes()),
                        new Flow(leaf.outMessages(), leaf.outBytes()),
                        closeReason);
    }

    private static Heading heading(MonitoredServer server, String kind) {
        return new Heading(TYPE + kind, Nuid.next(ThreadLocalRandom.current()), server.now(), Signature.next(server));
    }

    private static Client describe(MonitoredServer server, ClientReport client) {
        ClientIdentity who = client.identity();
        ClientReport.End end = client.end();
        String account = client.grant() == null ? Account.GLOBAL : client.accountName();
        return new Client(
                Timestamp.of(who.connectedAt()),
                who.host(),
                who.id(),
                account,
                client.user(),
                who.name(),
                who.language(),
                who.version(),
                client.rttNanos(),
                end == null ? null : Timestamp.of(end.time()),
                client.terms().issuer(),
                client.terms().tags(),
                server.nameTagOf(account),
                "Client",
                client.transport().clientType());
    }
}
