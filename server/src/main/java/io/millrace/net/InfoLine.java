package io.millrace.net;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.config.ClientOptions;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.ServerEncoder;
import java.io.StringWriter;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** Renders INFO. Any thread may use it. */
final class InfoLine {
    private final JsonFactory json;
    private final ServerInfo server;
    private final Accounts accounts;

    private volatile ClientOptions options;
    private volatile Topology topology;

    InfoLine(JsonFactory json, ServerInfo server, ClientOptions options, Accounts accounts, Topology topology) {

        this.json = json;
        this.server = server;
        this.options = options;
        this.accounts = accounts;

        this.topology = topology;
    }

    @Nullable
    String domain() {
        return server.domain();
    }

    void reload(ClientOptions next) {
        options = next;
    }

    /** Changes the topology, and returns whether that made a difference. */
    synchronized boolean update(UnaryOperator<Topology> change) {
        Topology before = topology;
        topology = change.apply(before);
        return !topology.equals(before);
    }

    /** With an account, it is the INFO that tells a client which one it has joined. */
    String render(
            Door door,
            ClientIdentity client,
            int boundPort,
            int maxPayload,
            String nonce,
            @Nullable Account account,
            boolean lameDuck) {
        String given = door.advertise();
        Advertised address = given != null ? Advertised.parse(given) : new Advertised(door.host(), 0);
        StringWriter text = new StringWriter();
        try (JsonGenerator out = json.createGenerator(ObjectWriteContext.empty(), text)) {
            out.writeStartObject()
                    .writeStringProperty("server_id", server.id())
                    .writeStringProperty("server_name", server.name())
                    .writeStringProperty("version", ServerInfo.COMPATIBLE_VERSION)
                    .writeNumberProperty("proto", 1)
                    .writeStringProperty("go", "java" + Runtime.version().feature())
                    .writeStringProperty("host", address.host())
                    .writeNumberProperty("port", address.portOr(boundPort))
                    .writeBooleanProperty("headers", !options.noHeaderSupport())
                    .writeNumberProperty("max_payload", maxPayload);
            Tls tls = door.tls();
            if (tls != null) {
                out.writeBooleanProperty(door.allowsPlain() ? "tls_available" : "tls_required", true);
                if (tls.options().verify()) {
                    out.writeBooleanProperty("tls_verify", true);
                }
            }
            if (door.gate().authenticator().asksForCredentials()) {
                out.writeBooleanProperty("auth_required", true);
            }
            if (server.jetStream()) {
                out.writeBooleanProperty("jetstream", true);
            }
            out.writeNumberProperty("client_id", client.id()).writeStringProperty("client_ip", client.host());
            if (server.domain() != null && !server.domain().isEmpty()) {
                out.writeStringProperty("domain", server.domain());
            }
            if (!nonce.isEmpty()) {
                out.writeStringProperty("nonce", nonce);
            }
            writeTopology(out, topology, door.isWebSocket());
            if (lameDuck) {
                out.writeBooleanProperty("ldm", true);
            }
            if (account != null) {
                out.writeBooleanProperty("connect_info", true).writeStringProperty("remote_account", account.name());
                if (account == accounts.system()) {
                    out.writeBooleanProperty("acc_is_sys", true);
                }
            }
            out.writeNumberProperty("api_lvl", server.apiLevel()).writeEndObject();
        }
        return ServerEncoder.info(text.toString());
    }

    private static void writeTopology(JsonGenerator out, Topology topology, boolean webSocket) {
        if (!topology.cluster().isEmpty()) {
            out.writeStringProperty("cluster", topology.cluster());
        }
        List<String> urls = webSocket ? topology.webSocketUrls() : topology.connectUrls();
        if (!urls.isEmpty()) {
            out.writeArrayPropertyStart("connect_urls");
            urls.forEach(out::writeString);
            out.writeEndArray();
        }
    }
}
